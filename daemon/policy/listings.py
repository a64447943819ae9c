"""A host's listing of skills or of agent types, cut down to what a model should be shown."""

import re
from typing import NamedTuple

from ...schemas.hosts import Host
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


def read(host: Host, text: str) -> Listing:
    end = re.search(host.listing_end, text)
    body = text[: end.start() if end else None] + "\n"
    starts = list(re.finditer(host.listing_entry, body))
    ends = [*(each.start() for each in starts), len(body)]
    entries = [
        Entry(s[1], s[2], body[s.start() : to]) for s, to in zip(starts, ends[1:], strict=True)
    ]
    return Listing(body[: ends[0]], entries, text[len(body) - 1 :])
