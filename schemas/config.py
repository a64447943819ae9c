"""A settings file as bytes, checked into values. Unknown keys are errors here."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, cast

from . import settings
from .errors import Refusal
from .hosts import MAIN, Host
from .scopes import Key
from .values import Values, fold, host_named

MAX_PROBLEMS = 10
# The parser takes time in the square of a key's depth.
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_DEEP_KEY = rf"(?:^|[\n{{,\[])[ \t]*+(?:{_PART}){{16}}"


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"line {line}: Not UTF-8 text; save the file as UTF-8.") from None


def parse(data: bytes) -> tuple[Values, list[str]]:
    """The good values, and a problem for each bad key. Broken syntax raises."""
    text = decode(data)
    if deep := re.search(_DEEP_KEY, text):
        raise Refusal(f"line {_line_at(deep.end(), text)}: A key is nested too deeply.")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else len(text.splitlines())
        cause = str(error).partition(" (at ")[0].partition(";")[0][:200]
        raise Refusal(f'line {line}: {cause}. Lines read like effort = "low".') from None
    values: Values = {}
    problems: list[str] = []
    for host, path, raw in _entries(document):
        if len(problems) >= MAX_PROBLEMS and not settings.find(path[-1], host or MAIN):
            continue
        try:
            setting = settings.named(path[-1], host or MAIN)
            if (key := str(Key(setting.name, host.word if host else ""))) in values:
                raise Refusal(f"{setting.name} is set twice.")
            values[key] = setting.read(raw)
        except Refusal as error:
            if len(problems) < MAX_PROBLEMS:
                problems.append(f"line {_line_of(path, text)}: {error}")
    return values, problems


def _entries(document: dict[str, Any]) -> Iterator[tuple[Host | None, list[str], object]]:
    for key, raw in document.items():
        if isinstance(raw, dict) and (host := host_named(key)):
            narrowed = cast("dict[str, object]", raw).items()
            yield from ((host, [key, name], value) for name, value in narrowed)
        else:
            yield None, [key], raw


def _line_of(path: list[str], text: str) -> int:
    at = 0
    for depth, key in enumerate(path):
        start = r"""(?:^|[.{,])""" if depth else "^"
        pattern = re.compile(rf"""(?m){start}[ \t\["']*+({re.escape(key[:80])})["' \t]*+[=.\]]""")
        at = found.end(1) if (found := pattern.search(text, at)) else at
    return _line_at(at, text)


def _line_at(index: int, text: str) -> int:
    return text.count("\n", 0, index) + 1


def spelling_in(keys: list[str], name: str) -> str:
    """How a file already spells a setting or a host, or else its proper name."""
    host = host_named(name)
    alike = (key for key in keys if fold(key) == fold(name) or (host and host_named(key) is host))
    return next(alike, name)
