"""The sessions in memory, and the Claude Code processes that take part in each."""

from dataclasses import dataclass, field

from ..machine.saved import ProjectFile
from ..schemas.environment import Environment
from ..schemas.errors import Refusal
from ..schemas.messages import Join
from ..schemas.records import Policy
from ..schemas.values import Values
from ..schemas.views import View
from .link import Link
from .policy.layers import stack
from .policy.session import MAX_FINISHED, Session
from .store.database import Batch, Store, StoredSession
from .views.screen import Screen


@dataclass(eq=False)
class Member:
    """A connection that has joined a session: its root conversation, a pane or a settings hook."""

    link: Link
    joined: Join
    session: "OpenSession"
    screen: Screen
    held: set[str] = field(default_factory=set[str])
    """The tickets and subagents whose slots come back if it goes."""
    view: View | None = None


class OpenSession:
    def __init__(self, stored: StoredSession, defaults: Values) -> None:
        self.id, self.cwd, self.own = stored.id, stored.cwd, stored.own
        self.project = ProjectFile(self.cwd)
        self.members: list[Member] = []
        self.files_read_at = 0.0
        self.offered: set[str] = set()
        self.warned: dict[str, bool] = {}
        """Budgets that the user was told of, and whether as reached."""
        self._ignored: list[str] = []
        self.state = Session(self.stacked(defaults), Environment())
        self.state.spawned = stored.spawned

    def stacked(self, defaults: Values) -> Policy:
        policy, self._ignored = stack(defaults, self.own, self.project.values)
        return policy

    @property
    def problems(self) -> list[str]:
        return [f"{self.project.path}: {note}" for note in self.project.problems + self._ignored]

    @property
    def is_live(self) -> bool:
        return any(not member.joined.one_shot for member in self.members)

    def stored(self) -> StoredSession:
        return StoredSession(self.id, self.cwd, self.own, self.state.spawned)

    def collect(self, batch: Batch) -> None:
        """Moves what has changed into a batch."""
        agents, changed = self.state.agents, self.state.changed
        if self.own or self.state.spawned:
            batch.sessions.append(self.stored())
        batch.agents += ((self.id, agents[id]) for id in changed if id in agents)
        changed.clear()


class Sessions:
    """A session stays here until its last member has left and its last change is stored."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.open: dict[str, OpenSession] = {}

    def live(self) -> list[OpenSession]:
        return [session for session in self.open.values() if session.is_live]

    def members(self) -> list[Member]:
        return [member for session in self.open.values() for member in session.members]

    def load(self, id: str, cwd: str, defaults: Values, previous: str | None = None) -> OpenSession:
        if id not in self.open:
            stored = self._store.session(id) or StoredSession(id, cwd, self._own(previous), 0)
            session = self.open[id] = OpenSession(stored._replace(cwd=cwd or stored.cwd), defaults)
            agents = self._store.agents(id, MAX_FINISHED)
            session.state.agents = {agent.binding.id: agent for agent in agents}
        session = self.open[id]
        if cwd and cwd != session.cwd and not session.members:
            session.cwd, session.project = cwd, ProjectFile(cwd)
        return session

    def _own(self, id: str | None) -> Values:
        session = id and (self.open.get(id) or self._store.session(id))
        return dict(session.own) if session else {}

    def find(self, prefix: str, defaults: Values) -> OpenSession:
        """By a unique prefix: among live sessions first, then among those that ended."""
        prefix = prefix.strip().lower()
        live = [session.id for session in self.live()]
        ids = [id for id in live if id.lower().startswith(prefix)]
        ids = ids or self._store.session_ids(prefix)
        if prefix in ids or len(ids) == 1:
            return self.load(prefix if prefix in ids else ids[0], "", defaults)
        if ids:
            raise Refusal(f"{prefix!r} matches several sessions: {', '.join(ids[:5])}.")
        raise Refusal(f"No session starts with {prefix!r}. Live: {', '.join(live[:10]) or 'none'}.")

    def forget_ended(self, but: set[OpenSession]) -> None:
        self.open = {id: each for id, each in self.open.items() if each.members or each in but}


def carry_over(old: OpenSession, new: OpenSession) -> None:
    """Background subagents live on through /clear and /resume, under the new session's id."""
    new.offered |= old.offered
    new.state.skills, new.state.windows = old.state.skills, old.state.windows
    new.state.tickets |= old.state.tickets
    new.state.agents |= {id: old.state.agents[id] for id in old.state.running}
    new.state.running |= old.state.running
    new.state.changed |= old.state.running
    old.state.tickets, old.state.running = {}, set()
    for member in old.members:
        member.session = new
    new.members += old.members
    old.members = []
