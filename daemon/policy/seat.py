"""One process's place in a session: the settings that govern it, and what it has told of itself."""

from collections.abc import Mapping
from copy import copy
from functools import partial

from ...schemas.environment import Environment
from ...schemas.hosts import Host
from ...schemas.messages import Load, TypeLoad, Update, Window
from .agent_types import Types
from .in_force import InForce
from .limits import SPAWNS, Gauge, Totals, Use, gauges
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
        self.skills, self.types = Skills(host), Types(host)
        self.windows: list[Window] = []

    @property
    def in_force(self) -> InForce:
        return self.models.in_force

    def models_for(self, type: str | None) -> Models:
        in_force = self.in_force.for_type(type)
        return self.models if in_force is self.in_force else self.models._replace(in_force=in_force)

    @property
    def observed(self) -> "Seat | None":
        """The same seat under the settings that are only being observed."""
        if self.in_force.observed is None:
            return None
        twin = copy(self)
        twin.models = self.models._replace(in_force=self.in_force.observed)
        return twin

    def follow(self, in_force: InForce) -> None:
        self.as_written = in_force
        in_force, self.unlisted = resolve(in_force, self.models.catalogue)
        self.models = self.models._replace(in_force=in_force)

    def enter(self, environment: Environment | None) -> None:
        self.models = self.models._replace(catalogue=catalogue_of(self.host, environment))
        self.types.learn(self.models.catalogue.environment.types)
        self.follow(self.as_written)

    def note_unserved(self, key: str, until: float) -> None:
        self.models = self.models._replace(unserved=self.models.unserved | {key: until})

    def forget_unserved(self, now: float) -> None:
        if unserved := self.models.unserved:
            left = {key: until for key, until in unserved.items() if until > now}
            self.models = self.models._replace(unserved=left)

    def gauges(self, totals: Mapping[str, Totals], load: Load, type: str | None) -> list[Gauge]:
        """Those that bind this type, or all. `totals` is by type, with the session's under ""."""
        in_force = self.in_force
        percents = (
            w.percent for w in self.windows if w.resets_at is None or w.resets_at > load.now
        )
        plan = int(max(percents, default=0))

        def use(owns: list[Totals], loads: list[Load] | list[TypeLoad]) -> Use:
            spawned, cost = sum(each.spawned for each in owns), sum(each.cost for each in owns)
            running, tokens = sum(n.running for n in loads), sum(n.tokens_today for n in loads)
            return Use(spawned, running, tokens, sum(n.cost_today for n in loads), cost, plan)

        found = gauges(in_force.limits, use([totals[""]], [load]))
        for pattern, limits in in_force.typed_limits.items():
            is_meant = partial(in_force.matching, patterns=(pattern,))
            if type is None or is_meant(type):
                owns = [each for name, each in totals.items() if name and is_meant(name)]
                loads = [each for name, each in load.by_type.items() if is_meant(name)]
                found += gauges(limits, use(owns, loads), pattern)
        return [gauge for gauge in found if gauge.limit is SPAWNS or not self.one_shot]

    def update(self) -> Update:
        """What its plugin needs to know of the settings."""
        in_force = self.in_force
        hidden = filter(
            in_force.is_agent_off, self.types.known if in_force.flags.hides_agents else ()
        )
        return Update(policy=in_force.policy, flags=in_force.flags, hidden_agents=list(hidden))
