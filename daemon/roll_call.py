"""After a restart, a change must wait for the last daemon's relays, or they would miss it."""

import os
from collections.abc import Iterable

import trio

REJOIN_SECONDS = 1.5


class RollCall:
    def __init__(self, relays: Iterable[int]) -> None:
        self._absent = set(filter(_is_alive, relays))
        self._complete = trio.Event()
        self._deadline = trio.current_time() + REJOIN_SECONDS

    def arrived(self, pid: int | None) -> None:
        self._absent.discard(pid or 0)
        if not self._absent:
            self._complete.set()

    async def wait(self) -> None:
        if self._absent:
            with trio.move_on_at(self._deadline):
                await self._complete.wait()


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
