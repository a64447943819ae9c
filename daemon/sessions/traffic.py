"""Hands a process's questions and reports to its session, and carries out what comes of them."""

import time

from ...schemas import messages as m
from ...schemas.dates import Zone
from ...schemas.hosts import MAIN
from ..history.names import Names
from ..history.recorder import Recorder
from ..history.spools import Spools
from ..history.usage import Usage
from .budgets import Budgets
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
        budgets: Budgets,
        recorder: Recorder,
        usage: Usage,
        names: Names,
        spools: Spools,
    ) -> None:
        self._directory, self._meter, self._pushes = directory, meter, pushes
        self._budgets = budgets
        self._recorder, self._usage, self._names, self._spools = recorder, usage, names, spools

    def answer(self, process: Process, query: m.Question) -> m.Verdict:
        session, seat = process.session, process.seat
        if seat.one_shot and session.is_live:  # the mod is there, and it will ask
            return m.Verdict(query.id)
        load = self._meter.read(process, (seat.in_force.observed or seat.in_force).counts_running)
        verdict = session.state.answer(seat, query, load)
        if verdict.wait:
            self._pushes.await_slot(process)
        self.record(session, process.joined.cwd, load.now, process.zone)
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
        self.record(session, process.joined.cwd, now, process.zone)
        counts = isinstance(report, m.Served | m.Cost | m.Plan)
        if counts and self._budgets.watch(process, logs=True):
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
        self.record(session, session.cwd, time.time(), None)

    def record(self, session: OpenSession, project: str, now: float, zone: Zone) -> None:
        """Carries out its effects, with any spending put down to this project and time."""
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
