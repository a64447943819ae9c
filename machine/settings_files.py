"""Reading config.toml and a project's file, so that no accident in one lifts a restriction."""

import contextlib
import os
import time
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from ..schemas import config
from ..schemas.errors import Refusal
from ..schemas.scopes import next_expiry, unexpired
from ..schemas.values import Values
from . import files, paths

SETTLE_SECONDS = 1.0
"""An editor empties or removes a file before it writes it, so a key counts as gone only then."""


class Reading(NamedTuple):
    path: str
    values: Values
    problems: list[str]
    data: bytes
    stamp: files.Stamp
    settles_at: float | None = None
    """Until then, `values` holds keys that the file has only just lost."""
    expires_at: int | None = None
    """The next of `values` lapses then."""

    @property
    def is_stale(self) -> bool:
        is_due = self.settles_at is not None and not _is_soon(self.settles_at)
        is_due |= self.expires_at is not None and self.expires_at <= time.time()
        return is_due or files.stamp(self.path) != self.stamp


def _is_soon(moment: float) -> bool:
    return 0 < moment - time.time() <= 2 * SETTLE_SECONDS  # or else the clock has jumped


def _usual_config() -> str:
    return paths.config_file({})


def last_good_file(path: str) -> str:
    suffix = "" if path == _usual_config() else f"-{crc32(os.fsencode(path)):08x}"
    return paths.last_good_file(suffix)


def _last_good(path: str) -> Values | None:
    with contextlib.suppress(Refusal):
        data = files.read(last_good_file(path))
        return None if data is None else config.parse(data)[0]
    return None


def _changed_at(path: str) -> float:
    """For a file that is missing, that of the folder which has lost it."""
    stamps = map(files.stamp, paths.ancestors(os.path.realpath(path)))
    return next((stamp[2] / 1e9 for stamp in stamps if stamp), 0)


def _over(before: Values, now: Values) -> Values:
    merged = before | now
    for name, value in now.items():
        if isinstance(value, dict) and isinstance(old := before.get(name), dict):
            merged[name] = old | value
    return merged


def read(path: str, old: Reading | None = None, *, is_project: bool = False) -> Reading:
    """With a problem, config.toml stays as it last was, and a project's good keys still apply."""
    return as_of_now(_read(path, old, is_project))


def as_of_now(reading: Reading) -> Reading:
    values = unexpired(reading.values, time.time())
    return reading._replace(values=values, expires_at=next_expiry(values))


def _read(path: str, old: Reading | None, is_project: bool) -> Reading:
    stamp, data, before = files.stamp(path), b"", old and old.values
    try:
        data = files.read(path) or b""
        values, problems = config.parse(data) if data else ({}, [])
    except Refusal as error:
        values, problems = {}, [str(error)]
    if problems:
        before = _last_good(path) if before is None else before
        if before is None and not is_project:  # it may have been kept under the plain name
            values = (_last_good(_usual_config()) or {}) | values
        values = (before or {}) | values if is_project or before is None else before
        return Reading(path, values, [f"{path}: {each}" for each in problems], data, stamp)
    is_unchanged = old is not None and old.stamp == stamp  # its folder may never be at rest
    settles_at = (
        (old.settles_at or 0) if old and is_unchanged else _changed_at(path) + SETTLE_SECONDS
    )
    if _is_soon(settles_at):
        held = _over((_last_good(path) or {}) if before is None else before, values)
        if held != values:
            return Reading(path, held, [], data, stamp, settles_at)
    return Reading(path, values, [], data, stamp)


def nearest(names: tuple[str, ...], folder: str) -> str | None:
    """The first file of one of these names, in the folder or above it."""
    return next((place for place in _places(names, folder) if os.access(place, os.F_OK)), None)


@lru_cache(maxsize=256)
def _places(names: tuple[str, ...], folder: str) -> list[str]:
    return [f"{up.rstrip('/')}/{name}" for up in paths.ancestors(folder) for name in names]
