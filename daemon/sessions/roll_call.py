"""After a restart: the relays that are alive, and have yet to come back."""

import trio

from ...machine import slot_counts

REJOIN_SECONDS = 1.5


class RollCall:
    def __init__(self) -> None:
        self._absent = set(slot_counts.by_relay())
        self._complete = trio.Event()
        self._deadline = trio.current_time() + REJOIN_SECONDS

    def arrived(self, relay: str | None) -> None:
        self._absent.discard(relay or "")
        if not self._absent:
            self._complete.set()

    @property
    def slots(self) -> int:
        """That the absent ones hold."""
        counts = slot_counts.by_relay() if self._absent else {}
        self._absent &= counts.keys()
        return sum(counts[relay] for relay in self._absent)

    async def wait(self) -> None:
        """So that a change is pushed to them, and acknowledged."""
        if self._absent:
            with trio.move_on_at(self._deadline):
                await self._complete.wait()
