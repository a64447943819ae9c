"""One process's place in a session: the settings that govern it, and what it has told of itself."""

from ...schemas.environment import Environment
from ...schemas.hosts import Host
from ...schemas.messages import Load, Update, Window
from ...schemas.values import MAX_ITEMS
from .layers import InForce
from .limits import SPAWNS, Gauge, Use, gauges
from .listed import catalogue_of, resolve
from .models import Models
from .skills import Skills


class Seat:
    """Others read it. It is changed through its session, and moves with its process to the next."""

    def __init__(self, host: Host, in_force: InForce, *, one_shot: bool = False) -> None:
        self.host, self.one_shot = host, one_shot
        self.models = Models(in_force, catalogue_of(host, None), {})
        self.as_written = in_force
        self.unlisted: list[str] = []
        """A note on each model in the settings that its host does not list."""
        self.skills = Skills(host)
        self.offered: set[str] = set()
        self.windows: list[Window] = []

    @property
    def in_force(self) -> InForce:
        return self.models.in_force

    def follow(self, in_force: InForce) -> None:
        self.as_written = in_force
        in_force, self.unlisted = resolve(in_force, self.models.catalogue)
        self.models = self.models._replace(in_force=in_force)

    def enter(self, environment: Environment | None) -> None:
        self.models = self.models._replace(catalogue=catalogue_of(self.host, environment))
        self.offered.update(self.models.catalogue.environment.types)
        self.follow(self.as_written)

    def offer(self, type: str) -> bool:
        """Says whether there was room to note it."""
        if has_room := len(self.offered) < MAX_ITEMS:
            self.offered.add(type)
        return has_room

    def note_unserved(self, key: str, until: float) -> None:
        self.models = self.models._replace(unserved=self.models.unserved | {key: until})

    def forget_unserved(self, now: float) -> None:
        if unserved := self.models.unserved:
            left = {key: until for key, until in unserved.items() if until > now}
            self.models = self.models._replace(unserved=left)

    def gauges(self, spawned: int, cost: float, load: Load) -> list[Gauge]:
        percents = (
            w.percent for w in self.windows if w.resets_at is None or w.resets_at > load.now
        )
        plan = int(max(percents, default=0))
        use = Use(spawned, load.running, load.tokens_today, load.cost_today, cost, plan)
        found = gauges(self.in_force.limits, use)
        return [gauge for gauge in found if gauge.limit is SPAWNS or not self.one_shot]

    def update(self) -> Update:
        """What its plugin needs to know of the settings."""
        in_force = self.in_force
        hidden = filter(in_force.is_agent_off, self.offered if in_force.flags.hides_agents else ())
        return Update(policy=in_force.policy, flags=in_force.flags, hidden_agents=list(hidden))
