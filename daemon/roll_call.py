"""After a restart, changes and slots wait for the last daemon's relays to come back."""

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

    @property
    def absent(self) -> set[int]:
        return self._absent if trio.current_time() < self._deadline else set()

    async def wait(self, most: float = REJOIN_SECONDS) -> None:
        if self.absent:
            with trio.move_on_at(min(self._deadline, trio.current_time() + most)):
                await self._complete.wait()


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
