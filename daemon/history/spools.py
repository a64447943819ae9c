"""How far each relay's spool has been counted, so that each report is counted once."""

from collections.abc import Iterator

from ...machine import spool
from ...schemas.messages import Spooled
from ..store.reader import Reader
from .recorder import Recorder

LONG = 1 << 16


class Spools:
    def __init__(self, reader: Reader, recorder: Recorder) -> None:
        self._recorder = recorder
        self._marks = reader.spool_marks()

    def is_new(self, name: str | None, serial: int) -> bool:
        """Notes it as counted. The note is stored together with the count."""
        if not (name and serial):
            return True
        if serial <= self._marks.get(name, 0):
            return False
        self._marks[name] = serial
        self._recorder.batch.notes["spools"] = self._marks
        return True

    def uncounted(self, name: str) -> Iterator[Spooled]:
        unread = spool.read(name, self._marks.get(name, 0))
        return (each for each in unread if self.is_new(name, each.report.serial))

    async def stored_marks(self) -> dict[str, int] | None:
        marks = dict(self._marks)
        return marks if await self._recorder.flush() else None

    def remove(self, name: str) -> None:
        spool.FILES.remove(name)
        self._marks.pop(name, None)
        self._recorder.batch.notes["spools"] = self._marks
