"""The spawns of one session that wait for a slot, in the order in which they came."""

from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from ...schemas.messages import Load, Spawn, TypeLoad

WAIT_SECONDS = 600
"""For a call. A workflow's agents wait without end, as a long one queues hours of work."""
SILENT_SECONDS = 5
"""A waiter asks every second, so by then it is gone."""


class _Waiter(NamedTuple):
    since: float
    asked: float
    parent: str | None
    type: str
    for_its_type: bool
    """It waits under its type's own limit, and so keeps no other type waiting."""
    is_dismissed: bool = False


class Queue:
    def __init__(self) -> None:
        self._waiters: dict[str, _Waiter] = {}

    def __len__(self) -> int:
        return len(self._waiters)

    @property
    def parents(self) -> set[str]:
        return {each.parent for each in self._waiters.values() if each.parent}

    def with_those_ahead(self, ticket: str, load: Load) -> Load:
        """As if each that came before this one were running."""
        ahead = [w for _, w in takewhile(lambda each: each[0] != ticket, self._waiters.items())]
        if not ahead:
            return load
        by_type = dict(load.by_type)
        for type, count in Counter(each.type for each in ahead).items():
            own = by_type.get(type, TypeLoad())
            by_type[type] = replace(own, running=own.running + count)
        running = load.running + sum(not each.for_its_type for each in ahead)
        return replace(load, running=running, by_type=by_type)

    def expire(self, now: float) -> None:
        self._waiters = {t: w for t, w in self._waiters.items() if now < w.asked + SILENT_SECONDS}

    def wait(self, spawn: Spawn, now: float, *, for_its_type: bool) -> bool:
        """Says whether it has any patience left."""
        since = self._waiters[spawn.ticket].since if spawn.ticket in self._waiters else now
        self._waiters[spawn.ticket] = _Waiter(since, now, spawn.parent, spawn.type, for_its_type)
        return spawn.workflow or now < since + WAIT_SECONDS

    def dismiss(self) -> None:
        self._waiters = {t: w._replace(is_dismissed=True) for t, w in self._waiters.items()}

    def is_dismissed(self, ticket: str) -> bool:
        return ticket in self._waiters and self._waiters[ticket].is_dismissed

    def leave(self, ticket: str) -> None:
        self._waiters.pop(ticket, None)
