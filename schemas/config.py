"""A settings file as bytes, checked into values. Unknown keys are errors here."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, cast

from .dates import iso, read_moment
from .errors import Refusal, nearest
from .scopes import Key, check_types, profiles_in
from .settings import find_anywhere
from .values import PROFILE, Values, fold, host_named, read_name, read_profile

MAX_PROBLEMS = 10
_TABLES = {"types": "type", "profiles": "profile", "until": "until"}
"""Those that hold a table for each heading, and the part of a key that it gives."""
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
    places: dict[Key, list[str]] = {}

    def complain(path: list[str], error: object) -> None:
        if len(problems) < MAX_PROBLEMS:
            problems.append(f"line {_line_of(path, text)}: {error}")

    for key, path, raw in _entries(document, Key(""), []):
        if len(problems) >= MAX_PROBLEMS and not find_anywhere(key.name):
            continue
        try:
            if isinstance(raw, Refusal):
                raise raw
            key = key._replace(name=key.setting.name)
            if places.setdefault(key.place._replace(until=key.until), path) is not path:
                raise Refusal(f"{key.name} is set twice.")
            values[str(key)] = key.setting.read(raw)
        except Refusal as error:
            complain(path, error)
    known = *PROFILE.words, *profiles_in(values)
    for key, path in places.items():
        if key.name == "profile" and (name := values.get(str(key), "off")) not in known:
            complain(path, f"There is no profile {name}.{nearest(str(name), known)}")
            del values[str(key)]
    check_types(values)
    return values, problems


def _entries(table: object, key: Key, path: list[str]) -> Iterator[tuple[Key, list[str], object]]:
    """Each value, with what the tables around it narrow it to. A bad heading comes as a refusal."""
    if not isinstance(table, dict):
        yield key, path, Refusal(f"{path[-1][:80]} has to be a table of settings.")
        return
    for word, raw in cast("dict[str, Any]", table).items():
        field = _TABLES.get(fold(word))
        if isinstance(raw, dict) and not key.host and (host := host_named(word)):
            yield from _entries(cast("object", raw), key._replace(host=host.word), [*path, word])
        elif isinstance(raw, dict) and field and not getattr(key, field):
            for heading, inner in cast("dict[str, Any]", raw).items():
                try:
                    narrowed = key._replace(**{field: _read_heading(field, heading)})
                except Refusal as error:
                    yield key, [*path, word, heading], error
                else:
                    yield from _entries(inner, narrowed, [*path, word, heading])
        else:
            yield key._replace(name=word), [*path, word], cast("object", raw)


def _read_heading(field: str, heading: str) -> str | int:
    if field == "profile" and read_profile(heading) in PROFILE.words:
        raise Refusal(f"{heading} is built in. Give your profile another name.")
    if field == "until":
        return int(read_moment(heading))
    return read_name(heading) if field == "type" else read_profile(heading)


def path_in(table: Any, key: Key) -> list[str]:
    """The tables that lead to a key, each as this file spells it, if it has it."""
    path: list[str] = []

    def enter(word: str, is_it: Callable[[str], bool]) -> None:
        nonlocal table
        path.append(next((str(each) for each in table if is_it(each)), word))
        table = table.get(path[-1], {})

    def under(title: str, heading: str) -> None:
        field, wanted = _TABLES[title], str(getattr(key, _TABLES[title])).lower()
        enter(title, lambda word: fold(word) == title)
        enter(heading, lambda word: str(_read_heading(field, word)).lower() == wanted)

    if key.until:
        under("until", iso(key.until, "seconds"))
    if key.profile:
        under("profiles", key.profile)
    if key.host:
        enter(key.host, lambda word: host_named(word) is host_named(key.host))
    if key.type:
        under("types", key.type)
    enter(key.name, lambda word: fold(word) == fold(key.name))
    return path


def _line_of(path: list[str], text: str) -> int:
    at = 0
    for depth, key in enumerate(path):
        start = r"""(?:^|[.{,])""" if depth else "^"
        pattern = re.compile(rf"""(?m){start}[ \t\["']*+({re.escape(key[:80])})["' \t]*+[=.\]]""")
        at = found.end(1) if (found := pattern.search(text, at)) else at
    return _line_at(at, text)


def _line_at(index: int, text: str) -> int:
    return text.count("\n", 0, index) + 1
