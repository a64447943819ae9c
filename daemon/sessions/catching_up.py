"""Takes in, from the spools, what relays reported while no daemon heard."""

from ...machine import slot_counts, spool
from ...machine.held_files import HeldFiles
from ...machine.whereabouts import zone_of
from ...schemas import messages as m
from ...schemas.scopes import still_valid
from ..history.recorder import Recorder
from ..history.spools import LONG, Spools
from ..policy.layers import stack
from ..policy.seat import Seat
from .directory import Directory
from .traffic import Traffic


class CatchingUp:
    def __init__(
        self, directory: Directory, traffic: Traffic, recorder: Recorder, spools: Spools
    ) -> None:
        self._directory, self._traffic = directory, traffic
        self._recorder, self._spools = recorder, spools

    def on(self, name: str) -> None:
        seat: Seat | None = None
        for spooled in self._spools.uncounted(name):
            session = self._directory.open(spooled)
            if seat is None or spooled.prices not in ({}, seat.in_force.prices):
                prices = still_valid({"prices": spooled.prices}, session.host)
                seat = Seat(session.host, stack(session.host, {}, prices, {}))
            if spooled.binding:
                session.state.recall(spooled.binding)
            if isinstance(spooled.report, m.Missed):
                self._recorder.log(spooled.report.entry, session.id)
            else:
                session.state.take(seat, spooled.report, spooled.time)
            self._traffic.record(session, spooled.cwd, spooled.time, zone_of(spooled.where))

    def _absent(self, files: HeldFiles) -> set[str]:
        present = {p.joined.spool for p in self._directory.processes() if p.link}
        return files.sizes().keys() - present

    def on_all(self) -> list[str]:
        """Of the relays that are not here to report. Returns the spools of those that are gone."""
        absent = self._absent(spool.FILES)
        abandoned = list(filter(spool.FILES.is_abandoned, absent))
        for name in absent:
            self.on(name)
        return abandoned

    async def tidy_spools(self) -> None:
        for name in filter(slot_counts.FILES.is_abandoned, self._absent(slot_counts.FILES)):
            slot_counts.FILES.remove(name)
        abandoned = self.on_all()
        long = {name for name, size in spool.FILES.sizes().items() if size > LONG}
        if not (abandoned or long) or (marks := await self._spools.stored_marks()) is None:
            return
        for name in abandoned:
            self._spools.remove(name)
        for process in self._directory.processes():
            if process.link and process.joined.spool in long:
                process.link.send(m.Update(stored=marks.get(process.joined.spool or "")))
