"""One process's agent types: their names, and which of them a model is told of."""

import re
from collections.abc import Iterable

from ...schemas import messages as m
from ...schemas.hosts import Host
from ...schemas.values import MAX_ITEMS, Value
from . import admission, listings
from .effects import Effects
from .in_force import InForce

MAX_TOLD = 80_000
"""Characters. A host keeps little more with a conversation."""

_NOW_OFF = "The user has turned off these agent types, so do not call them: "
_NOW_ON = "These agent types are now available:"


class Types:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.known: set[str] = set()

    def learn(self, types: Iterable[str], effects: Effects | None = None) -> None:
        for type in types:
            if len(self.known) < MAX_ITEMS:
                self.known.add(type)
                if effects:
                    effects.seen.append(("agent", type, False))

    def answer(self, query: m.OfTypes, in_force: InForce, effects: Effects) -> m.Verdict:
        if isinstance(query, m.Offer):
            self.learn([query.type], effects)
            denial = admission.refuse_type(in_force, query.type)
            return m.Verdict(deny=denial.message if denial else None)
        listing = listings.of_types(self._host.type_entry, query.text)
        lines = "".join(re.findall(self._host.types_gone, listing.tail or query.text))
        gone = set[str](lines.split("\n- ")[1:])
        if isinstance(query, m.Listing) and query.agent:
            return m.Verdict(text=_cut(listing, gone, in_force, in_force.values["agentListing"]))

        entries = {entry.name: entry.text.rstrip() for entry in listing.entries}
        self.known -= gone
        self.learn(entries, effects)
        told = query.told or m.Told()
        shown = [name for name in dict.fromkeys([*told.shown, *entries]) if name not in gone]
        withheld = {k: v for k, v in told.withheld.items() if k not in entries and k not in gone}
        if isinstance(query, m.Relist):
            return _switched(shown, withheld, in_force)
        withheld |= {name: text for name, text in entries.items() if in_force.is_agent_off(name)}
        return m.Verdict(text=_cut(listing, gone, in_force, "on"), told=_told(shown, withheld))


def _cut(listing: listings.Listing, gone: set[str], in_force: InForce, shown: Value) -> str:
    """With no entry left, its heading would announce nothing."""
    if listing.entries and all(in_force.is_agent_off(each.name) for each in listing.entries):
        return listing.head.rstrip().rpartition("\n")[0] + listing.tail if gone else ""
    return listing.only(in_force.agent_naming, shown, in_force.is_agent_off, "types")


def _switched(shown: list[str], withheld: dict[str, str], in_force: InForce) -> m.Verdict:
    """The host lists a type once, and knows nothing of what we cut."""
    off = [name for name in shown if in_force.is_agent_off(name)]
    on = {name: text for name, text in withheld.items() if not in_force.is_agent_off(name)}
    notes = [_NOW_OFF + ", ".join(off)] if off else []
    if on:
        notes.append("\n".join([_NOW_ON, *(text or f"- {name}" for name, text in on.items())]))
    still = {name: text for name, text in withheld.items() if name not in on}
    told = _told([*shown, *on], still | dict.fromkeys(off, ""))
    return m.Verdict(text="\n\n".join(notes) or None, told=told)


def _told(names: list[str], withheld: dict[str, str]) -> m.Told:
    room = MAX_TOLD - sum(len(name) + 6 for name in {*names, *withheld})
    each = room // (len(withheld) or 1)
    entries = {k: v[:each] if each > len(k) + 4 else "" for k, v in withheld.items()}
    return m.Told([name for name in names if name not in withheld], entries)
