"""The models, agent types and skills that sessions have had, and when each skill was last used."""

import msgspec

from ...schemas.environment import Environment
from ...schemas.errors import Refusal
from ...schemas.hosts import HOSTS, Host
from ..policy.names import Naming, short, skill_naming
from ..policy.seat import Seat
from ..store import shapes
from ..store.database import MAX_ROWS, Batch, Store
from .recorder import Recorder

_MOST = MAX_ROWS["names"]


class Names:
    def __init__(self, store: Store, recorder: Recorder) -> None:
        self._store, self._recorder = store, recorder
        self._known = {kind: store.reader.names(kind) for kind in ("agent", "skill")}
        """Each with its last use, which is zero if it was only seen."""
        self._aliases = store.reader.note("aliases", dict[str, str]) or {}
        self._hosts = store.reader.note("hosts", dict[str, shapes.Environment]) or {}

    def saw_host(self, seat: Seat) -> None:
        """Keeps its models for commands from a shell. A check's scratch run knows fewer."""
        environment, name = seat.models.catalogue.environment, seat.host.name
        if environment.models and not (seat.one_shot and name in self._hosts):
            seen = msgspec.convert(environment, shapes.Environment, from_attributes=True)
            if seen != self._hosts.get(name):
                self._hosts = self._recorder.batch.notes["hosts"] = self._hosts | {name: seen}

    def last_of(self, host: Host) -> Environment | None:
        seen = self._hosts.get(host.name)
        return seen and msgspec.convert(seen, Environment, from_attributes=True)

    @property
    def listing_hosts(self) -> list[Host]:
        """Those that have run here."""
        return [host for host in HOSTS.values() if host.name in self._hosts]

    def saw(self, kind: str, name: str, used: float = 0) -> None:
        known = self._known[kind]
        if name in known or len(known) < _MOST:
            known[name] = self._recorder.batch.names[kind, name] = max(used, known.get(name, 0))

    def saw_aliases(self, aliases: dict[str, str]) -> None:
        if len(self._aliases) < _MOST and not aliases.items() <= self._aliases.items():
            self._aliases = self._recorder.batch.notes["aliases"] = self._aliases | aliases

    async def seed(self, dates: dict[str, float]) -> int:
        """Stores those that are newer, and counts them."""
        known = self._known["skill"]
        newer = {name: used for name, used in dates.items() if used > known.get(name, 0)}
        if len(known.keys() | newer.keys()) > _MOST:
            raise Refusal(f"The store holds at most {_MOST:,} skills.")
        await self._store.write(Batch(names={("skill", n): used for n, used in newer.items()}))
        for name, used in newer.items():
            self.saw("skill", name, used)
        return len(newer)

    def agent_types(self, seat: Seat) -> list[str]:
        return list(seat.types.known or (() if seat.host.lists_models else self._known["agent"]))

    def skill_naming(self, seat: Seat) -> Naming:
        return seat.skills.naming if seat.skills.known else skill_naming(self._aliases)

    def skills(self, seat: Seat | None) -> dict[str, float]:
        """That process's skills, or else all that any has had, each with its last use.

        A transcript may name a skill by its folder or without its plugin. Those dates count too,
        as taking a skill for unused is the worse mistake.
        """
        used, own = dict(self._known["skill"]), seat.skills.known if seat else set[str]()
        for folder, alias in self._aliases.items():
            used[folder] = used[alias] = max(used.get(folder, 0), used.get(alias, 0))
        return {
            name: max(used.get(name, 0), 0 if short(name) in own else used.get(short(name), 0))
            for name in own or self._known["skill"]
        }
