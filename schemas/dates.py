"""Moments as people and programs write them, as seconds since the epoch."""

import contextlib
import re
from datetime import datetime, timedelta, tzinfo

import msgspec

from .errors import Refusal, UsageError

DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_WITH_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MILLISECONDS_FROM = 1e11  # in seconds the year 5138, in milliseconds 1973
_EARLIEST = 1e8  # rules out years and day counts that were taken for epoch numbers


Zone = tzinfo | None
"""None is this machine's own."""


def read_moment(raw: object, zone: Zone = None) -> float:
    """An epoch number, or a date in one of the forms that cannot be misread. Local by default."""
    text = str(raw)[:80].strip().upper()
    for spelling in _WITH_MONTH_NAMES if re.search("[A-Z]{3}", text) else ():
        with contextlib.suppress(ValueError):
            text = datetime.strptime(text.replace(",", ""), spelling).isoformat()
    if year_first := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        text = "{}-{:0>2}-{:0>2}".format(*year_first.groups()) + text[year_first.end() :]
    try:
        if re.fullmatch(r"\d{9,}(\.\d*)?", text):
            moment = float(text) / (1000 if float(text) >= _MILLISECONDS_FROM else 1)
        else:
            written = datetime.fromisoformat(text.replace(" UTC", "Z"))
            moment = written.replace(tzinfo=written.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        moment = 0
    if not _EARLIEST <= moment < _MILLISECONDS_FROM:
        raise UsageError(f"{str(raw)[:40]!r} is not a date such as 2027-01-31 or an epoch number.")
    return moment


def read_since(text: str, now: float, zone: Zone) -> float:
    """A date, `today`, or an age such as `2h`."""
    word = text.strip().lower()
    if age := re.fullmatch(r"(\d{1,6}) ?([smhdw])", word):
        return max(0, now - int(age[1]) * _UNITS[age[2]])
    try:
        return read_moment(day_of(now, zone) if word == "today" else text, zone)
    except UsageError as error:
        raise UsageError(f"{error} An age such as 30m, 2h or 7d works too.") from None


def read_duration(text: str) -> float:
    """In seconds, from such as `90s`, `1.5h` or `1h 30min`."""
    units = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
    part, word = rf"([0-9]{{1,9}}(?:\.[0-9]{{1,3}})?) ?({units}) ?", text.strip().lower()[:80]
    parts = re.findall(part, word) if re.fullmatch(f"(?:{part})+", word) else []
    if not 1 <= (seconds := sum(float(n) * _UNITS[unit[0]] for n, unit in parts)) <= 366 * DAY:
        raise UsageError(f"{text[:40]!r} is not a time from 1s to a year, such as 90s, 30m or 1h.")
    return seconds


def time_left(until: float, now: float) -> str:
    seconds = max(0, round(until - now))
    if seconds < 120:
        return f"{seconds}s"
    days, minutes = divmod(round(seconds / 60), DAY // 60)
    parts = (days, "d"), (minutes // 60, "h"), (0 if days else minutes % 60, "m")
    return " ".join(f"{number}{unit}" for number, unit in parts if number)


def read_seed(data: bytes, now: float, zone: Zone = None) -> dict[str, float]:
    """A JSON object of skill name to date. One bad entry refuses it all."""
    try:
        entries = msgspec.json.decode(data.decode("utf-8-sig"), type=dict[str, object])
    except (ValueError, RecursionError) as error:
        raise Refusal(f"Expected a UTF-8 JSON object of skill name to date: {error}") from None
    dates: dict[str, float] = {}
    for name, raw in entries.items():
        try:
            moment = read_moment(raw, zone)
        except UsageError as error:
            raise Refusal(f"{name[:80]}: {error}") from None
        if moment > now + DAY:  # it would outrank every real use
            raise Refusal(f"{name[:80]}: {raw} is in the future.")
        dates[name.strip()] = max(moment, dates.get(name.strip(), 0))
    return dates


def day_of(moment: float, zone: Zone) -> str:
    return datetime.fromtimestamp(moment, zone).date().isoformat()


def midnights_around(moment: float, zone: Zone) -> tuple[float, float]:
    start = datetime.fromtimestamp(moment, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    return start.timestamp(), (start + timedelta(days=1)).timestamp()


def iso(moment: float, precision: str = "milliseconds") -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec=precision)


def age(moment: float, now: float) -> str:
    seconds = max(0, now - moment)
    unit = next((unit for unit in "dhm" if seconds >= _UNITS[unit]), None)
    return f"{int(seconds // _UNITS[unit])}{unit}" if unit else "now"
