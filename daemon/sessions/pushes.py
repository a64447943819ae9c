"""Keeps every process and screen in step, and waits for each to say that it is."""

import trio

from ...schemas.messages import Update
from ...schemas.records import Binding
from ...schemas.scopes import defaults_of
from ...schemas.views import Picker, View
from ..history.names import Names
from ..history.recorder import Recorder
from ..policy.in_force import InForce
from ..server.link import Link
from ..views.bar import draw
from ..views.picker import pickers
from ..views.screen import Facts
from ..views.wording import config_rows
from .directory import Directory
from .load import Meter
from .process import OpenSession, Process

ACK_SECONDS = 0.5


class Pushes:
    def __init__(
        self, directory: Directory, meter: Meter, names: Names, recorder: Recorder
    ) -> None:
        self._directory, self._meter = directory, meter
        self._names, self._recorder = names, recorder
        self._waiting: set[Process] = set()

    def publish(self, processes: list[Process], toast: str = "", by: Link | None = None) -> int:
        """Pushes the settings now in force, and counts the subagents whose effort they change."""
        stacked: dict[object, InForce] = {}
        retuned = 0
        for process in processes:
            sources = (
                process.seat.host.name,
                process.profile,
                process.config,
                *(id(each) if each else 0 for each in process.sources),
            )
            stacked[sources] = stacked.get(sources) or process.stacked()
            bindings = process.session.state.follow(process.seat, stacked[sources])
            retuned += len(bindings)
            self._push(process, bindings, "" if process.link is by else toast)
        self._recorder.stir()
        return retuned

    def greet(self, process: Process) -> None:
        """Tells everything to one that has just joined, or has begun to read again."""
        state = process.session.state
        state.follow(process.seat, process.stacked())
        process.view, process.pickers = None, {}
        self._push(process, state.bindings(process.seat))

    def _reading(self, process: Process) -> Link | None:
        """Its link, unless updates would only pile up there and go stale."""
        if process.link and process.link.is_clogged:
            process.link.put_off(lambda: self.greet(process))
            return None
        return process.link

    def _push(self, process: Process, bindings: list[Binding], toast: str = "") -> None:
        if not (link := self._reading(process)):
            return
        update = process.seat.update()
        update.own, update.spawned = process.session.own, process.session.state.spawned
        update.bindings, update.teammate = bindings, process.joined.teammate
        update.lead = process.joined.teammate and process.session.id
        update.load = self._meter.read(process, count_running=False)
        if process.joined.draws:
            update.config_rows, update.toast = config_rows(process.config.values), toast or None
            update.view = self._new_view(process)
        update.pickers = self._new_pickers(process)
        link.push(update)

    def push_bindings(self, session: OpenSession) -> None:
        for process in session.processes:
            if link := self._reading(process):
                bindings = session.state.bindings(process.seat)
                view, changed = self._new_view(process), self._new_pickers(process)
                link.push(Update(bindings=bindings, view=view, pickers=changed))

    async def acknowledged(self, by: Link) -> list[OpenSession]:
        """Waits briefly for every push to be applied, and returns the sessions that are late.

        The caller's own link gets its reply after the push, so there is no need to wait for it.
        """
        asked = [p for p in self._directory.processes() if not p.joined.one_shot]
        links = [(p.session, p.link) for p in asked if p.link and p.link is not by]
        with trio.move_on_after(ACK_SECONDS) as waited:
            for _, link in links:
                await link.caught_up()
        late = [s for s, link in links if link.is_late(waited.cancelled_caught)]
        return list(dict.fromkeys([*late, *(p.session for p in asked if p.link is None)]))

    def await_slot(self, process: Process) -> None:
        self._waiting.add(process)

    def slot_freed(self) -> None:
        while self._waiting:
            if link := self._waiting.pop().link:
                link.send(Update())

    def _facts(self, process: Process) -> Facts:
        session, seat = process.session, process.seat
        defaults = defaults_of(seat.host, process.config.values)
        return Facts(
            session.state,
            seat,
            differs=[name for name, value in session.own.items() if defaults.get(name) != value],
            problems=process.config.problems + process.problems,
            teammate=process.joined.teammate,
            agents=lambda: self._names.agent_types(seat),
            skills=lambda: self._names.skills(seat),
            load=lambda: self._meter.read(process),
        )

    def _new_view(self, process: Process) -> View | None:
        """What it should draw, if that is not what it is drawing."""
        if not process.joined.draws:
            return None
        view, before = draw(process.screen, self._facts(process)), process.view
        process.view = view
        return None if view == before else view

    def _new_pickers(self, process: Process) -> dict[str, Picker] | None:
        before, pages = process.pickers, process.screen.pages
        process.pickers = pickers(process.session.id, pages, self._facts(process)) if pages else {}
        return {
            page: new for page, new in process.pickers.items() if new != before.get(page)
        } or None

    def redraw(self, process: Process) -> None:
        if link := self._reading(process):
            view, changed = self._new_view(process), self._new_pickers(process)
            if view or changed:
                link.send(Update(view=view, pickers=changed))
