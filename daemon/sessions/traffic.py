"""Hands a process's questions and reports to its session, and carries out what comes of them."""

import time

from ...machine import slot_counts, spool
from ...machine.held_files import HeldFiles
from ...machine.whereabouts import zone_of
from ...schemas import messages as m
from ...schemas.dates import Zone
from ...schemas.hosts import MAIN
from ...schemas.scopes import still_valid
from ..history.names import Names
from ..history.recorder import Recorder
from ..history.spools import LONG, Spools
from ..history.usage import Usage
from ..policy.layers import stack
from ..policy.seat import Seat
from .directory import Directory
from .load import Meter
from .process import OpenSession, Process
from .pushes import Pushes


class Traffic:
    def __init__(
        self,
        directory: Directory,
        meter: Meter,
        pushes: Pushes,
        recorder: Recorder,
        usage: Usage,
        names: Names,
        spools: Spools,
    ) -> None:
        self._directory, self._meter, self._pushes = directory, meter, pushes
        self._recorder, self._usage, self._names, self._spools = recorder, usage, names, spools

    def answer(self, process: Process, query: m.Question) -> m.Verdict:
        session, seat = process.session, process.seat
        if seat.one_shot and session.is_live:  # the mod is there, and it will ask
            return m.Verdict(query.id)
        load = self._meter.read(process, (seat.in_force.observed or seat.in_force).counts_running)
        verdict = session.state.answer(seat, query, load)
        if verdict.wait:
            self._pushes.await_slot(process)
        self._carry_out(session, process.joined.cwd, load.now, process.zone)
        return verdict

    def take(self, process: Process, report: m.Report | m.Missed) -> None:
        session, now = process.session, time.time()
        serial = report.serial if isinstance(report, m.Counted) else 0
        # An end may have been read from the spool ahead of a join that still lists its subagent.
        if not (self._spools.is_new(process.joined.spool, serial) or isinstance(report, m.Done)):
            return
        if not isinstance(report, m.Missed):
            session.state.take(process.seat, report, now)
        elif not (process.seat.one_shot and session.is_live):  # or else the mod logs it
            self._recorder.log(report.entry, session.id)
        self._carry_out(session, process.joined.cwd, now, process.zone)
        counts = isinstance(report, m.Served | m.Cost | m.Plan)
        if counts and self._pushes.warn_of_budgets(process, logs=True):
            self.enforce(self._directory.processes(), getattr(report, "agent", None))

    def enforce(self, processes: list[Process], crossed_by: str | None = None) -> None:
        """Tells the running subagents that are past a limit, without waiting for them to ask."""
        for process in processes:
            session, seat = process.session, process.seat
            if seat.in_force.flags.checks_steps and session.state.slots:
                load = self._meter.read(process, count_running=False)
                if session.state.enforce(seat, load, crossed_by):
                    self._pushes.push_bindings(session)
                    self.carry_out(session)

    def carry_out(self, session: OpenSession) -> None:
        """After a change that spends nothing."""
        self._carry_out(session, session.cwd, time.time(), None)

    def _carry_out(self, session: OpenSession, project: str, now: float, zone: Zone) -> None:
        if (effects := session.state.drain()) is None:
            return
        for entry in effects.entries:
            entry.time = now
            self._recorder.log(entry, session.id)
        for id, agent in effects.changed.items():
            self._recorder.batch.agents[session.id, id] = agent
        if effects.changed or (effects.entries and session.host is not MAIN):
            self._directory.note(session, has_history=True)  # its row tells the log its host
        for spent in effects.spent:
            self._usage.count(spent, session.id, project, now, zone)
        for kind, name, is_used in effects.seen:
            self._names.saw(kind, name, now * is_used)
        if effects.aliases:
            self._names.saw_aliases(effects.aliases)
        if effects.cooling:
            self._meter.cool(effects.cooling)
        if effects.freed_slot:
            self._pushes.slot_freed()
            self._recorder.stir()

    def catch_up(self, name: str) -> None:
        """Counts what a relay reported, or decided, while no daemon heard."""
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
            self._carry_out(session, spooled.cwd, spooled.time, zone_of(spooled.where))

    def _absent(self, files: HeldFiles) -> set[str]:
        present = {p.joined.spool for p in self._directory.processes() if p.link}
        return files.sizes().keys() - present

    def catch_up_on_all(self) -> list[str]:
        """Of the relays that are not here to report. Returns the spools of those that are gone."""
        absent = self._absent(spool.FILES)
        abandoned = list(filter(spool.FILES.is_abandoned, absent))
        for name in absent:
            self.catch_up(name)
        return abandoned

    async def tidy_spools(self) -> None:
        for name in filter(slot_counts.FILES.is_abandoned, self._absent(slot_counts.FILES)):
            slot_counts.FILES.remove(name)
        abandoned = self.catch_up_on_all()
        long = {name for name, size in spool.FILES.sizes().items() if size > LONG}
        if not (abandoned or long) or (marks := await self._spools.stored_marks()) is None:
            return
        for name in abandoned:
            self._spools.remove(name)
        for process in self._directory.processes():
            if process.link and process.joined.spool in long:
                process.link.send(m.Update(stored=marks.get(process.joined.spool or "")))
