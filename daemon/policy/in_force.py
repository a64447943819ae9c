"""The settings in force for one process, or for one type of its subagents."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache

import msgspec

from ...schemas.hosts import Host
from ...schemas.messages import Flags, Policy
from ...schemas.records import Reason
from ...schemas.scopes import key_of
from ...schemas.settings import FIRST_RELEASE, Settings
from ...schemas.values import OBSERVE, Rule, Values, amount_of, read_rule, show
from . import limits, names
from .sharing import shared

_SHARED = {limit.name: limit for limit in limits.SHARED}


def is_overlaid(name: str) -> bool:
    """For a type, most settings take the general one's place. A count or a budget is one more."""
    return name not in _SHARED


class InForce:
    """A value for every setting, and the layer that it came from. It never changes once stacked."""

    def __init__(
        self,
        host: Host,
        values: Values,
        layers: dict[str, str],
        narrow: "Callable[[tuple[str, ...]], InForce] | None" = None,
    ) -> None:
        """`narrow` stacks them again for a type that matches these patterns."""
        self.host, self.layers = host, layers
        self.values = {key: value for key, value in values.items() if ":" not in key}
        self.typed = {key: value for key, value in values.items() if ":" in key}
        self.narrow = narrow and lru_cache(maxsize=256)(narrow)
        self.patterns = tuple({key_of(key).type: None for key in self.typed})
        self.set_for: dict[str, str] = {}
        """In a type's settings: the pattern that each of its own values came by."""
        self.ignored: list[str] = []
        """A note on each of the project's keys that does not apply."""
        self.problems: list[str] = []
        self.wishes: Values = {}
        """A project's pin, rules and effort, which hold where they make a subagent cheaper."""
        self.observed: InForce | None = None
        """What would be in force, if we were not only observing."""
        self.refusal: str | None = None
        """Why no subagent may start."""
        self._reasons: dict[tuple[str, str], Reason] = {}
        self.settings = msgspec.convert(self.values, Settings)
        self.limits = limits.set_in(values, limits.SHARED)
        self.run_limits = limits.set_in(values, limits.OF_A_RUN)
        self.typed_limits: dict[str, limits.Limits] = {}
        for text, value in self.typed.items():
            if not is_overlaid((key := key_of(text)).name) and (most := amount_of(value)):
                self.typed_limits.setdefault(key.type, {})[_SHARED[key.name]] = most
        every = {*self.limits, *(limit for each in self.typed_limits.values() for limit in each)}
        self.has_budget = any(limit.is_budget for limit in every)
        self.counts_running, self.reads_plan = limits.RUNNING in every, limits.PLAN in every
        self.limits_cost = any(limit.unit == "$" for limit in (*every, *self.run_limits))

    def for_type(self, type: str | None) -> "InForce":
        found = self.matching(type, self.patterns) if type and self.patterns else None
        return self.narrow(tuple(found)) if found and self.narrow else self

    def matching(self, type: str, patterns: tuple[str, ...]) -> list[str]:
        return names.matching_patterns(self.agent_naming, type, patterns)

    def because(self, setting: str, rule: str) -> Reason:
        pattern = self.set_for.get(setting) or key_of(setting).type
        rule += f" for {pattern}" if pattern else ""
        return shared(Reason(rule[:1024], self.layers.get(setting, "built-in")))

    def reached(self, gauge: limits.Gauge) -> Reason:
        key = gauge.limit.name, gauge.type
        if key not in self._reasons:  # a spent budget asks for each running subagent
            value = (self.typed if gauge.type else self.values)[gauge.key]
            self._reasons[key] = self.because(gauge.key, f"{key[0]} {show(value)} is reached")
        return self._reasons[key]

    def is_on(self, family: str) -> bool:
        return family == self.settings.default_model or bool(self.values[family])

    @property
    def is_observing(self) -> bool:
        return self.settings.profile == OBSERVE

    def _rules_in(self, values: Values) -> dict[str, Rule]:
        written = msgspec.convert(values.get("rules", {}), dict[str, str])
        return {pattern: read_rule(rule, self.host) for pattern, rule in written.items()}

    @cached_property
    def rules(self) -> dict[str, Rule]:
        return self._rules_in(self.values)

    @cached_property
    def wished_rules(self) -> dict[str, Rule]:
        return self._rules_in(self.wishes)

    def rule_for(
        self, role: str, part: Callable[[Rule], str | None], rules: Mapping[str, Rule] | None = None
    ) -> tuple[str, str] | None:
        return names.rule_for(self.agent_naming, role, self.rules if rules is None else rules, part)

    @cached_property
    def agent_naming(self) -> names.Naming:
        return names.AGENTS._replace(separator=self.host.type_parts)

    @cached_property
    def is_model_off(self) -> names.IsOff:
        """For a host that lists its models."""
        return names.MODELS.off(self.settings.disabled_models)

    @cached_property
    def prices(self) -> dict[str, str]:
        return msgspec.convert(self.values["prices"], dict[str, str])

    @cached_property
    def is_agent_off(self) -> names.IsOff:
        return self.agent_naming.off(self.settings.disabled_agents)

    @cached_property
    def policy(self) -> Policy:
        added = {name: value for name, value in self.values.items() if name not in FIRST_RELEASE}
        first = {name: value for name, value in self.values.items() if name not in added}
        return Policy(first, self.layers, added | self.typed)

    def _is_set(self, name: str, *unless: object) -> bool:
        """For all types or for any."""
        typed = (value for key, value in self.typed.items() if key_of(key).name == name)
        return any(value not in unless for value in (self.values.get(name, unless[0]), *typed))

    @cached_property
    def flags(self) -> Flags:
        settings, watched = self.settings, self.observed or self
        has_run_limit = any(watched._is_set(limit.name, "off") for limit in limits.OF_A_RUN)
        hides_for_types = self._is_set("hideOffSkills", False) and bool(self.typed)
        trims = self._is_set("skillListing", "on") or self._is_set("agentListing", "on")
        return Flags(
            hides_agents=bool(settings.disabled_agents),
            refuses_skills=self._is_set("disabledSkills", []),
            hidden_skills=",".join(settings.disabled_skills) if settings.hide_off_skills else "",
            reads_plan=watched.reads_plan,
            checks_steps=watched.has_budget or has_run_limit,
            counts_repeats=watched._is_set("maxRepeats", "off"),
            trims_listings=trims or hides_for_types,
        )
