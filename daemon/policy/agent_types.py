"""One process's agent types: their names, and which of them a model is told of."""

from collections.abc import Iterable

from ...schemas import messages as m
from ...schemas.hosts import Host
from ...schemas.values import MAX_ITEMS, Value
from . import admission, listings
from .effects import Effects
from .in_force import InForce

_NOW_OFF = "The user has turned off these agent types, so do not call them: "
_NOW_ON = "These agent types are now available for the Agent tool:\n"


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
        if isinstance(query, m.Listing) and query.agent:
            return m.Verdict(text=_cut(listing, in_force, in_force.values["agentListing"]))

        entries = {entry.name: entry.text for entry in listing.entries}
        self.learn(entries, effects)
        told = query.told or m.Told()
        shown = list(dict.fromkeys([*told.shown, *entries]))
        withheld = {name: text for name, text in told.withheld.items() if name not in entries}
        if isinstance(query, m.Relist):
            return _switched(shown, withheld, in_force)
        withheld |= {name: text for name, text in entries.items() if in_force.is_agent_off(name)}
        told = m.Told([name for name in shown if name not in withheld], withheld)
        return m.Verdict(text=_cut(listing, in_force, "on"), told=told)


def _cut(listing: listings.Listing, in_force: InForce, shown: Value) -> str:
    return listing.only(in_force.agent_naming, shown, in_force.is_agent_off, "types")


def _switched(shown: list[str], withheld: dict[str, str], in_force: InForce) -> m.Verdict:
    """The host lists a type once, and knows nothing of what we cut."""
    gone = [name for name in shown if in_force.is_agent_off(name)]
    back = {name: text for name, text in withheld.items() if not in_force.is_agent_off(name)}
    notes = [_NOW_OFF + ", ".join(gone)] * bool(gone)
    notes += [_NOW_ON + "".join(text or f"- {name}\n" for name, text in back.items())] * bool(back)
    still = {name: text for name, text in withheld.items() if name not in back}
    withheld = still | dict.fromkeys(gone, "")
    told = m.Told([name for name in (*shown, *back) if name not in withheld], withheld)
    return m.Verdict(text="\n\n".join(notes) or None, told=told)
