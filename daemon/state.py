"""The daemon's parts, each the owner of its own facts, and the chores that keep them current."""

import time
from collections.abc import Awaitable, Callable

import structlog
import trio

from .history.names import Names
from .history.recorder import Recorder
from .history.spools import Spools
from .history.usage import Usage
from .sessions.attendance import Attendance
from .sessions.budgets import Budgets
from .sessions.catching_up import CatchingUp
from .sessions.changes import Changer
from .sessions.directory import Directory
from .sessions.load import Meter
from .sessions.pushes import Pushes
from .sessions.roll_call import RollCall
from .sessions.settings_file import SettingsFiles
from .sessions.traffic import Traffic
from .store.database import Store

WRITE_DELAY_SECONDS = 0.1
POLL_SECONDS = 0.8
TIDY_SECONDS = 8 * POLL_SECONDS
PRUNE_SECONDS = 3600

_log = structlog.get_logger()


async def keep_doing(chore: Callable[[], Awaitable[None]], pause: float) -> None:
    """A chore that fails is tried again, and takes nothing else with it."""
    while True:
        try:
            await chore()
        except Exception:
            _log.exception("chore failed", chore=chore.__name__)
            await trio.sleep(POLL_SECONDS)
        await trio.sleep(pause and pause - trio.current_time() % pause)  # so all wake together


class State:
    def __init__(self, store: Store) -> None:
        reader = store.reader
        self.store, self.started = store, time.time()
        self.changing = trio.Lock()
        self.recorder = recorder = Recorder(store)
        self.names, usage = Names(store, recorder), Usage(reader, recorder)
        self.directory = directory = Directory(store, recorder)
        self.roll_call = RollCall()
        self.meter = meter = Meter(directory, usage, self.roll_call)
        self.pushes = pushes = Pushes(directory, meter, self.names, recorder)
        spools = Spools(reader, recorder)
        self.budgets = Budgets(meter, recorder)
        self.traffic = Traffic(
            directory, meter, pushes, self.budgets, recorder, usage, self.names, spools
        )
        self.catching_up = CatchingUp(directory, self.traffic, recorder, spools)
        self.changer = Changer(directory, pushes, self.traffic, recorder, store)
        self.files, self.usage = SettingsFiles(self.changer.on_edit), usage
        self.attendance = Attendance(
            directory,
            self.files,
            meter,
            pushes,
            self.traffic,
            self.catching_up,
            usage,
            recorder,
            self.roll_call,
            reader,
        )
        self.catching_up.on_all()  # before any verdict leans on the totals

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(keep_doing, self._show_and_store, 0)
            nursery.start_soon(keep_doing, self._prune, PRUNE_SECONDS)
            nursery.start_soon(keep_doing, self.catching_up.tidy_spools, TIDY_SECONDS)
            nursery.start_soon(keep_doing, self._keep_time, POLL_SECONDS)
            nursery.start_soon(keep_doing, self.look_at_files, POLL_SECONDS)

    async def _show_and_store(self) -> None:
        await self.recorder.wait_until_stirred(WRITE_DELAY_SECONDS)
        await self.recorder.flush()
        self.directory.forget_ended()
        self.recorder.announce()
        for process in self.directory.processes():
            self.budgets.watch(process, logs=False)
            if process.screen.is_open or process.screen.pages or process.seat.in_force.has_budget:
                self.pushes.redraw(process)

    async def _prune(self) -> None:
        for session in self.directory.live():  # a live session never expires
            self.directory.note(session)
        self.recorder.prune_soon()

    async def _keep_time(self) -> None:
        self.attendance.release_departed()
        await self.changer.drop_lapsed()
        for session in self.directory.live():
            if session.state.slots or session.state.waiting:
                session.state.expire(time.time())
                self.traffic.carry_out(session)
        self.traffic.enforce(self.directory.processes())
        for process in self.directory.processes():
            if process.warned:  # midnight ends a budget's warning
                self.pushes.redraw(process)
        if self.recorder.problem:
            self.recorder.stir()

    async def look_at_files(self) -> None:
        for file in self.files.configs():
            await file.refresh()
        for process in self.directory.processes():
            if process.session.state.slots or process.problems:  # others look at their next spawn
                await self.attendance.look_at_project(process)
