"""Processes joining, moving to another session or folder, dropping out and coming back."""

import time

import trio
from msgspec.structs import replace

from ...machine.processes import is_alive
from ...machine.whereabouts import config_of, of_process
from ...schemas.errors import UsageError
from ...schemas.hosts import HOSTS
from ...schemas.messages import Join
from ..history.recorder import Recorder
from ..history.usage import Usage
from ..policy.spend import Sum
from ..server.link import Link
from ..store.reader import Reader
from ..views.wording import PROJECT_CHANGED
from .catching_up import CatchingUp
from .directory import Directory
from .load import Meter
from .process import OpenSession, Process
from .pushes import Pushes
from .roll_call import RollCall
from .settings_file import SettingsFiles
from .traffic import Traffic

AWAY_SECONDS = 30
UNSEEN_AWAY_SECONDS = 3
"""For a host whose life we cannot see, being in another pid namespace."""
FILES_FRESH_SECONDS = 0.05
"""Looking at the settings files costs as much as a verdict, so a burst of questions looks once."""


class Attendance:
    def __init__(
        self,
        directory: Directory,
        files: SettingsFiles,
        meter: Meter,
        pushes: Pushes,
        traffic: Traffic,
        catching_up: CatchingUp,
        usage: Usage,
        recorder: Recorder,
        roll_call: RollCall,
        reader: Reader,
    ) -> None:
        self._directory, self._files, self._meter, self._pushes = directory, files, meter, pushes
        self._traffic, self._usage, self._recorder = traffic, usage, recorder
        self._away: list[Process] = []
        self._bar_is_open = bool(reader.note("bar", bool))
        self._roll_call, self._catching_up = roll_call, catching_up

    def remember_bar(self, is_open: bool) -> None:
        """New sessions start as the user last left it."""
        self._bar_is_open = self._recorder.batch.notes["bar"] = is_open

    async def visit(self, joined: Join, session: OpenSession) -> Process:
        """What a process started now would be, without joining."""
        process = Process(joined, session, self._files.at(config_of(joined.where)))
        await process.config.refresh()
        await process.find_project(self._files, joined.cwd)
        process.seat.enter(joined.environment)
        process.seat.follow(process.stacked())
        return process

    async def join(self, link: Link, joined: Join, known: Process | None) -> Process:
        """`known` is the process that has joined on this link before."""
        if joined.host not in HOSTS:
            raise UsageError(f"This release does not know the host {joined.host}.")
        if known and joined.teammate:  # it stays with its lead, whose id may have changed
            joined = replace(joined, session=known.session.id)
        joined.where = joined.where or of_process(link.peer_pid)
        process = known or self._returning(joined) or await self._newcomer(joined)
        await process.config.refresh()
        await process.find_project(self._files, joined.cwd)

        session = self._session_for(joined)
        is_same_relay = joined.spool is not None and joined.spool == process.joined.spool
        self._seat(process, session, joined)
        if known:
            process.seat.enter(joined.environment)
        else:
            self._connect(process, link, joined, is_same_relay)
        for lead in self._directory.processes() if joined.teammate else [process]:
            self._bring_panes(self._directory.get(lead.joined.previous), lead)
        self._pushes.greet(process)
        self._traffic.carry_out(session)
        self._recorder.stir()
        return process

    def _returning(self, joined: Join) -> Process | None:
        processes = self._directory.processes() if joined.process else ()
        return next((each for each in processes if each.joined.process == joined.process), None)

    async def _newcomer(self, joined: Join) -> Process:
        process = await self.visit(joined, self._session_for(joined))
        process.screen.is_open = self._bar_is_open
        return process

    def _session_for(self, joined: Join) -> OpenSession:
        for session in self._directory.live() if joined.teammate else ():
            if any(agent.binding.id == joined.teammate for agent in session.state.running()):
                return session  # its lead may have a new id by now
        return self._directory.open(joined)

    def _seat(self, process: Process, session: OpenSession, joined: Join) -> None:
        old = process.session
        _move(process, session)
        self._bring_panes(old, process)
        process.joined = replace(joined, bindings=[], running=[], offered=[], starting=[], own=None)
        if session.lead is process:
            session.cwd = joined.cwd

    def _bring_panes(self, old: OpenSession | None, lead: Process) -> None:
        """A lead takes its teammates' panes along to another session, and nobody else."""
        left = old.processes if old and old is not lead.session else []
        if all(each.joined.teammate or each.joined.one_shot for each in left):
            for pane in [each for each in left if each.joined.teammate]:
                _move(pane, lead.session)
                self._pushes.publish([pane])

    def _connect(self, process: Process, link: Link, joined: Join, is_same_relay: bool) -> None:
        if process.link:
            process.link.close()
        process.link = link
        process.host_pid = joined.host_pid if joined.pid == link.peer_pid else None
        self._away = [each for each in self._away if each is not process]
        if joined.spool:
            self._catching_up.on(joined.spool)
        if joined.load:
            self._catching_up.on_all()
            today = Sum(joined.load.tokens_today, joined.load.cost_today)
            self._usage.raise_to(today, joined.load.now, process.zone)
        state = process.session.state
        state.follow(process.seat, process.stacked())
        state.restore(process.seat, joined, self._meter.read(process), is_same_relay)
        self._roll_call.arrived(joined.spool)

    def drop(self, process: Process, link: Link) -> None:
        """Its link has closed. If it may come back, its subagents keep their slots."""
        if process.link is not link:
            return
        process.link = None
        patience = AWAY_SECONDS if process.host_pid else UNSEEN_AWAY_SECONDS
        process.away_until = trio.current_time() + (patience if process.joined.process else 0)
        self._away.append(process)
        self.release_departed()

    def release_departed(self) -> None:
        for process in list(self._away):
            session, pid = process.session, process.host_pid
            may_return = trio.current_time() < process.away_until and (not pid or is_alive(pid))
            if not (may_return and session.state.holds_slots(process.seat)):
                self._away.remove(process)
                session.processes.remove(process)
                session.state.release(process.seat)
                self._traffic.carry_out(session)
                self._recorder.stir()

    async def look_at_files(self, process: Process, *, unless_fresh: bool = False) -> None:
        now = time.monotonic()
        if unless_fresh and now - process.files_read_at < FILES_FRESH_SECONDS:
            return
        await process.config.refresh()
        await self.look_at_project(process)
        process.files_read_at = now

    async def look_at_project(self, process: Process) -> None:
        if await process.find_project(self._files, process.joined.cwd):
            self._pushes.publish([process], PROJECT_CHANGED)


def _move(process: Process, session: OpenSession) -> None:
    if (old := process.session) is not session:
        old.state.hand_over(process.seat, session.state)
        old.processes = [each for each in old.processes if each is not process]
        process.session = session
    if process not in session.processes:
        session.processes.append(process)
