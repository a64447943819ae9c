"""The daemon's state, and keeping every session and screen in step with it."""

import time

import structlog
import trio

from ..schemas.messages import Load, Update
from ..schemas.records import Binding, Entry
from ..schemas.settings import BUILT_IN, TABLE
from ..schemas.values import SWITCH, Values, show
from . import views
from .defaults import Defaults
from .ledger import Ledger
from .link import Link
from .policy.layers import stack
from .policy.names import Naming, off_agents, skill_naming
from .roll_call import RollCall
from .sessions import Member, OpenSession, Sessions
from .store.database import Store
from .views.screen import Facts
from .wording import describe_changes
from .writer import Writer

ACK_SECONDS = 0.5
POLL_SECONDS = 1.0

_log = structlog.get_logger()


class Hub:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.defaults = Defaults()
        self.sessions = Sessions(store)
        self.ledger = Ledger(store)
        self.started = time.time()
        self.bar_open = bool(store.note("bar", bool))
        self.changing = trio.Lock()
        self.waiting: set[Member] = set()
        """Members with a spawn that waits for a slot."""
        self.writer = Writer(store, self.sessions, self.ledger)
        self.touch = self.writer.touch
        self.roll_call = RollCall(store.note("relays", list[int]) or ())
        self.stopping = trio.Event()
        self._load = Load()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.writer.keep_writing, self._redraw_open_bars)
            nursery.start_soon(self.writer.keep_pruning)
            while True:
                await trio.sleep(POLL_SECONDS)
                self.refresh_files()
                for session in self.sessions.live():
                    if session.state.running:  # the others look at their next spawn
                        self._refresh_project(session)

    def load(self, count_running: bool = True) -> Load:
        load = self._load
        load.now = time.time()
        load.tokens_today = self.ledger.tokens_today(load.now)
        if count_running:
            load.running = sum(session.state.slots for session in self.sessions.open.values())
        return load

    def note_relays(self) -> None:
        """For the next daemon's roll call, which must include those that leave because we stop."""
        if self.stopping.is_set():
            return
        joins = (member.joined for member in self.sessions.members())
        present = (joined.pid for joined in joins if joined.pid and not joined.one_shot)
        self.ledger.batch.notes["relays"] = [*present, *self.roll_call.absent]

    def refresh_files(self, session: OpenSession | None = None) -> None:
        before = self.defaults.values
        if self.defaults.refresh():
            changes = describe_changes(BUILT_IN | before, BUILT_IN | self.defaults.values)
            for problem in self.defaults.problems:
                _log.error("config is broken; the last good settings stay", problem=problem)
            if changes:
                self.record_change(changes, "config.toml", None)
            toast = next(iter(self.defaults.problems), changes and f"{changes} (from config.toml)")
            self.publish(list(self.sessions.open.values()), toast)
        if session:
            self._refresh_project(session)

    def _refresh_project(self, session: OpenSession) -> None:
        if session.project.refresh():
            self.publish([session], "The project's restrictions changed (from its file)")

    def record_change(self, text: str, by: str, session: OpenSession | None) -> None:
        _log.info("changed", change=text[:200], by=by)
        self.ledger.record(Entry("change", by=by, text=text), session and session.id)
        self.touch(session)

    def publish(self, sessions: list[OpenSession], toast: str = "", by: Link | None = None) -> int:
        """Pushes the settings now in force, and counts the subagents whose effort they change."""
        defaults = self.defaults.values
        plain, _ = stack(defaults, {}, {})
        rows = config_rows(defaults)
        retuned = 0
        for session in sessions:
            policy = session.stacked(defaults) if session.own or session.project.path else plain
            bindings = session.state.follow(policy)
            retuned += len(bindings)
            for member in session.members:
                update = self.full_update(member, bindings, rows)
                if member.joined.draws and member.link is not by:
                    update.toast = toast or None
                member.link.push(update)
        self.touch()
        return retuned

    def full_update(
        self, member: Member, bindings: list[Binding], rows: dict[str, bool | str]
    ) -> Update:
        session = member.session
        policy = session.state.policy
        return Update(
            policy=policy,
            hidden_agents=list(
                filter(off_agents(policy.settings.disabled_agents), session.offered)
            ),
            config_rows=rows if member.joined.draws else None,
            bindings=bindings,
            view=self.new_view(member),
            spawned=session.state.spawned,
            load=self.load(count_running=False),
        )

    def push_bindings(self, session: OpenSession, bindings: list[Binding]) -> None:
        for member in session.members:
            member.link.push(Update(bindings=bindings, view=self.new_view(member)))
        self.touch(session)

    async def acknowledged(self, by: Link) -> list[OpenSession]:
        """Waits briefly for every push to be applied, and returns the sessions that are late.

        The caller's own link gets its reply after the push, so there is no need to wait for it.
        """
        members = [m for m in self.sessions.members() if m.link is not by and not m.joined.one_shot]
        with trio.move_on_after(ACK_SECONDS) as waited:
            for member in members:
                await member.link.caught_up()
        late = [m for m in members if m.link.behind and (waited.cancelled_caught or m.link.stuck)]
        for member in late:
            member.link.stuck = True
        return list(dict.fromkeys(member.session for member in late))

    def slot_freed(self) -> None:
        while self.waiting:
            self.waiting.pop().link.send(Update())

    def known_skills(self, session: OpenSession | None) -> dict[str, float]:
        return self.ledger.dated(session.state.skills.known if session else set())

    def skill_naming(self, session: OpenSession | None) -> Naming:
        skills = session and session.state.skills
        return skills.naming if skills and skills.known else skill_naming(self.ledger.aliases)

    def known_agents(self, session: OpenSession | None) -> list[str]:
        return list((session and session.offered) or self.ledger.agent_types)

    def new_view(self, member: Member) -> views.View | None:
        """What the member should draw, if that is not what it is drawing."""
        if not member.joined.draws:
            return None
        session = member.session
        facts = Facts(
            session.state,
            differs=any((BUILT_IN | self.defaults.values)[k] != v for k, v in session.own.items()),
            problems=self.defaults.problems + session.problems,
            teammate=member.joined.teammate,
            agents=lambda: self.known_agents(session),
            skills=lambda: self.known_skills(session),
            load=self.load,
        )
        view = views.draw(member.screen, facts)
        if view == member.view:
            return None
        member.view = view
        return view

    def redraw(self, member: Member) -> None:
        if view := self.new_view(member):
            member.link.send(Update(view=view))

    def _redraw_open_bars(self) -> None:
        for member in self.sessions.members():
            if member.screen.is_open:
                self.redraw(member)


def config_rows(defaults: Values) -> dict[str, bool | str]:
    """The defaults as Claude Code's /config holds them."""
    values = BUILT_IN | defaults
    return {
        s.name: bool(values[s.name]) if s.kind is SWITCH else show(values[s.name]) for s in TABLE
    }
