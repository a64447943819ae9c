"""Reading the host's files, which may be missing, malformed or hostile."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any, cast

import msgspec

from ...machine import files
from ...schemas.errors import Refusal

Json = dict[str, Any]

MAX_ID = 512
BUDGET_SECONDS = 0.3
"""Of processor time, so that a busy machine gives the same answers."""


class TooMuch(Exception):
    """There is more to read than a spawn can wait for."""


class Budget:
    def __init__(self, seconds: float = BUDGET_SECONDS) -> None:
        self._spent_at = time.process_time() + seconds

    def check(self) -> None:
        if time.process_time() > self._spent_at:
            raise TooMuch


def read_text(path: str) -> str | None:
    try:
        data = files.read(path)
    except (Refusal, ValueError):  # ValueError: the path holds a NUL
        return None
    return None if data is None else data.decode("utf-8-sig", "replace")


def parse_json(text: str | None) -> Json:
    try:
        return table(msgspec.json.decode(text or "{}"))
    except (ValueError, RecursionError):
        return {}


def read_json(path: str) -> Json:
    return parse_json(read_text(path))


def table(value: object) -> Json:
    return cast("Json", value) if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Where the host takes a list, it often takes a single value too."""
    return cast("list[Any]", value) if isinstance(value, list) else [value]


def text(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def short(value: object) -> str | None:
    """Text short enough to be an id. A repository's settings must not make a join too long."""
    return found if (found := text(value)) and len(found) <= MAX_ID else None


def entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as found:
        yield from found


def walk(top: str, budget: Budget, *, follow_links: bool) -> Iterator[str]:
    """What lies under a folder, except folders. Each is entered once, so a loop of links ends."""
    waiting, seen = [top], set[str]()
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        for entry in entries(folder):
            budget.check()
            is_link = entry.is_symlink()
            if is_link and not follow_links:
                continue
            if os.path.isdir(entry) if is_link else entry.is_dir():
                waiting.append(entry.path)
            else:
                yield entry.path
