"""A session in memory, and each process of a host that takes part in it."""

from dataclasses import dataclass, field

from ...machine import settings_files
from ...machine.whereabouts import zone_of
from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.messages import Join
from ...schemas.values import Values
from ...schemas.views import Picker, View
from ..policy.in_force import InForce
from ..policy.layers import stack
from ..policy.seat import Seat
from ..policy.session import Session
from ..server.link import Link
from ..views.screen import Screen
from .settings_file import SettingsFile, SettingsFiles


@dataclass(eq=False)
class OpenSession:
    id: str
    cwd: str
    own: Values
    state: Session
    host: Host = MAIN
    processes: list["Process"] = field(default_factory=list["Process"])

    @property
    def is_live(self) -> bool:
        return any(not process.joined.one_shot for process in self.processes)

    @property
    def lead(self) -> "Process | None":
        """The one that speaks for it: the latest to join that is no pane and no hook."""
        ranked = reversed(self.processes)
        return min(ranked, key=lambda p: (p.joined.one_shot, bool(p.joined.teammate)), default=None)


class Process:
    """A root conversation, a teammate's pane or a settings hook. A shell is one without a link."""

    def __init__(self, joined: Join, session: OpenSession, config: SettingsFile) -> None:
        self.joined, self.session, self.config = joined, session, config
        self.project: SettingsFile | None = None
        self.link: Link | None = None
        host = HOSTS[joined.host]
        self.seat = Seat(host, stack(host, {}, {}, {}), one_shot=joined.one_shot)
        self.zone = zone_of(joined.where)
        self.screen = Screen()
        self.view: View | None = None
        self.pickers: dict[str, Picker] = {}
        self.warned: dict[str, bool] = {}
        """Budgets that its user was told of, and whether as reached."""
        self.files_read_at = 0.0
        self.host_pid: int | None = None
        """Known only where the relay sees the same pids as we do."""
        self.away_until = 0.0
        """Without a link, how long its slots are kept for its return."""

    @property
    def sources(self) -> tuple[Values, Values, Values]:
        return self.config.values, self.session.own, self.project.values if self.project else {}

    @property
    def profile(self) -> str | None:
        """The one that was picked for its run. A teammate's pane has its lead's."""
        return ((self.joined.teammate and self.session.lead) or self).joined.profile

    def stacked(self) -> InForce:
        return stack(self.seat.host, *self.sources, self.profile, self.config.problems)

    @property
    def problems(self) -> list[str]:
        """With its project's file, and with the models that its settings name."""
        place = f"{self.project.path}: " if self.project else ""
        ignored = (place + note for note in self.seat.in_force.ignored)
        own = self.project.problems if self.project else []
        return [*own, *ignored, *self.seat.in_force.problems, *self.seat.unlisted]

    async def find_project(self, files: SettingsFiles, cwd: str) -> bool:
        """Follows the file of the folder that it is in, and says whether that is another now."""
        old = self.project
        if old:
            await old.refresh()
        path = settings_files.nearest(self.seat.host.project_files, cwd)
        is_being_saved = old and old.is_settling and cwd == self.joined.cwd
        if path == (old and old.path) or is_being_saved:
            return False
        new = files.at(path, is_project=True) if path else None
        if new:
            await new.refresh()
        self.project = new
        return True
