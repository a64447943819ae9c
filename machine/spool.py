"""A relay's reports on disk until they are stored, so that no crash or outage loses what was spent.

A relay appends numbered lines. The store notes the last number that it has of each spool, and the
daemon deletes those that are stored and abandoned.
"""

import contextlib
import os
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ..schemas.messages import Spooled
from .held_files import HeldFiles
from .trust import Untrusted

FILES = HeldFiles("spool-")
_decode = msgspec.json.Decoder(Spooled).decode


class Spool:
    def __init__(self, name: str) -> None:
        self._file = FILES.hold(name)
        self._last = 0
        self._session: str | None = None

    def append(self, spooled: Spooled) -> bool:
        """Numbers the report, and says whether it is on disk."""
        spooled.report.serial = self._last = self._last + 1
        if spooled.session == self._session and self._file.is_open:
            spooled.own = None
        if spooled.binding:
            spooled.binding = replace(spooled.binding, name=None, description=None)
        line = b"\n" + msgspec.json.encode(spooled)  # a torn line before it stays apart
        try:
            is_written = os.write(self._file.open(), line) == len(line)
        except (OSError, Untrusted):
            return False
        self._session = spooled.session
        return is_written

    def forget(self, stored: int) -> None:
        if self._file.is_open and stored >= self._last:
            os.ftruncate(self._file.open(), 1)

    def close(self) -> None:
        self._file.close()


def read(name: str, after: int, offset: int = 0) -> Iterator[Spooled]:
    with contextlib.suppress(OSError, ValueError), open(FILES.path(name), "rb") as file:
        file.seek(offset)
        for line in file:
            with contextlib.suppress(ValueError):
                if (spooled := _decode(line)).report.serial > after:
                    yield spooled


class Tail:
    """Follows every spool from these marks on."""

    def __init__(self, marks: dict[str, int]) -> None:
        self._marks = marks
        self._offsets: dict[str, int] = {}

    def news(self, but: str | None = None) -> Iterator[Spooled]:
        for name, size in FILES.sizes().items():
            if name != but and size != (offset := self._offsets.get(name, 0)):
                self._offsets[name] = size
                for spooled in read(name, self._marks.get(name, 0), offset * (offset < size)):
                    self._marks[name] = spooled.report.serial
                    yield spooled
