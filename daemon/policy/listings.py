"""A host's listing of skills or of agent types, cut down to what a model should be shown."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...schemas.values import Value
from .names import IsOff, Naming


class Entry(NamedTuple):
    name: str
    alias: str | None
    text: str


class Listing(NamedTuple):
    head: str
    entries: list[Entry]
    tail: str

    def only(self, naming: Naming, shown: Value, is_off: IsOff | None, noun: str) -> str:
        """`shown` is on, off, or a list that is read as one of turned-off names is."""
        entries = shown if isinstance(shown, list) else []
        is_named = naming.off(["*", *entries] if entries and entries[0][0] == "!" else entries)
        kept = (each for each in self.entries if shown == "on" or is_named(each.name))
        texts = [each.text for each in kept if not (is_off and is_off(each.name))]
        if shown != "on" and len(texts) < len(self.entries):
            texts.append(
                f"(Not all {noun} are listed. One that you are told to use may still run.)\n"
            )
        return (self.head + "".join(texts)).removesuffix("\n") + self.tail


def _split(text: str, starts: list[re.Match[str]], end: int, alias: int | None = None) -> Listing:
    body = text[:end] + "\n"
    ends = [*(each.start() for each in starts), len(body)]
    entries = [
        Entry(each[1], each[alias] if alias else None, body[each.start() : to])
        for each, to in zip(starts, ends[1:], strict=True)
    ]
    return Listing(body[: ends[0]], entries, text[end:])


# Every subagent of a session brings the same text.
@lru_cache(maxsize=2)
def of_skills(entry: str, ending: str, text: str) -> Listing:
    end = found.start() if (found := re.search(ending, text)) else len(text)
    return _split(text, list(re.finditer(entry, text[:end] + "\n")), end, alias=2)


@lru_cache(maxsize=2)
def of_types(entry: str, text: str) -> Listing:
    found = list(re.finditer(entry, text))
    return _split(text, found, found[-1].end() if found else len(text))
