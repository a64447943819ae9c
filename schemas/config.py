"""A settings file as bytes, checked into values. Unknown keys are errors here."""

import re
import tomllib

from . import settings
from .errors import Refusal
from .values import Values, fold


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"line {line}: Not UTF-8 text; save the file as UTF-8.") from None


def parse(data: bytes) -> tuple[Values, list[str]]:
    """The good values, and a problem for each bad key. Broken syntax raises."""
    text = decode(data)
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else len(text.splitlines())
        cause = str(error).partition(" (at ")[0]
        raise Refusal(f'line {line}: {cause}. Lines read like effort = "low".') from None
    values: Values = {}
    problems: list[str] = []
    for key, raw in document.items():
        try:
            setting = settings.named(key)
            if setting.name in values:
                raise Refusal(f"{setting.name} is set twice.")
            values[setting.name] = setting.read(raw)
        except Refusal as error:
            problems.append(f"line {_line_of(key, text)}: {error}")
    return values, problems


def _line_of(key: str, text: str) -> int:
    starts = re.compile(rf"""[\s\["']*{re.escape(key)}["'\s]*[=.\]]""").match
    return next((n for n, line in enumerate(text.split("\n"), 1) if starts(line)), 1)


def spelling_in(keys: list[str], name: str) -> str:
    """How a file already spells a setting, or else its proper name."""
    return next((key for key in keys if fold(key) == fold(name)), name)
