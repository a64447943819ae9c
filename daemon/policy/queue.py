"""The spawns of one session that wait for a slot, in the order in which they came."""

from typing import NamedTuple

from ...schemas.messages import Spawn

WAIT_SECONDS = 600
"""For a call. A workflow's agents wait without end, as a long one queues hours of work."""
SILENT_SECONDS = 5
"""A waiter asks every second, so by then it is gone."""


class _Waiter(NamedTuple):
    since: float
    asked: float
    parent: str | None
    is_dismissed: bool = False


class Queue:
    def __init__(self) -> None:
        self._waiters: dict[str, _Waiter] = {}

    def __len__(self) -> int:
        return len(self._waiters)

    @property
    def parents(self) -> set[str]:
        return {each.parent for each in self._waiters.values() if each.parent}

    def ahead_of(self, ticket: str) -> int:
        waiters = list(self._waiters)
        return waiters.index(ticket) if ticket in self._waiters else len(waiters)

    def expire(self, now: float) -> None:
        self._waiters = {t: w for t, w in self._waiters.items() if now < w.asked + SILENT_SECONDS}

    def wait(self, spawn: Spawn, now: float) -> bool:
        """Says whether it has any patience left."""
        since = self._waiters[spawn.ticket].since if spawn.ticket in self._waiters else now
        self._waiters[spawn.ticket] = _Waiter(since, now, spawn.parent)
        return spawn.workflow or now < since + WAIT_SECONDS

    def dismiss(self) -> None:
        self._waiters = {t: w._replace(is_dismissed=True) for t, w in self._waiters.items()}

    def is_dismissed(self, ticket: str) -> bool:
        return ticket in self._waiters and self._waiters[ticket].is_dismissed

    def leave(self, ticket: str) -> None:
        self._waiters.pop(ticket, None)
