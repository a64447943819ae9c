"""How many subagents each relay is running, so that a limit holds where no daemon has heard.

A count is the length of a file that its relay keeps locked, so writing it is one system call.
"""

import contextlib
import os

from .held_files import HeldFiles
from .trust import Untrusted

FILES = HeldFiles("slots-")


class SlotCount:
    def __init__(self, name: str) -> None:
        self._file = FILES.hold(name)
        self._count: int | None = None

    def set(self, count: int) -> None:
        if count != self._count or not self._file.is_open:
            with contextlib.suppress(OSError, Untrusted):
                os.ftruncate(self._file.open(), count + 1)  # an empty file is about to be locked
                self._count = count

    def close(self) -> None:
        self._file.close()


def by_relay() -> dict[str, int]:
    """Of those that are alive."""
    sizes = FILES.sizes().items()
    return {name: size - 1 for name, size in sizes if size and not FILES.is_abandoned(name)}
