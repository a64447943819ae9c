"""Stacks the layers of settings: built-in, defaults, session, then the project's restrictions."""

from collections.abc import Callable
from functools import cached_property

import msgspec

from ...schemas.environment import Environment
from ...schemas.errors import Refusal
from ...schemas.hosts import Host
from ...schemas.messages import Flags, Policy
from ...schemas.records import Reason
from ...schemas.scopes import for_host
from ...schemas.settings import ADD, FIRST_RELEASE, LOWER, Settings, built_in, named
from ...schemas.values import Rule, Value, Values, amount_of, read_rule, show
from . import limits, names
from .catalogue import OTHER, Catalogue
from .sharing import shared


class InForce:
    """A value for every setting, and the layer that it came from. It never changes."""

    def __init__(
        self, host: Host, values: Values, layers: dict[str, str], ignored: list[str]
    ) -> None:
        self.host, self.values, self.layers = host, values, layers
        self.ignored = ignored
        """A note on each of the project's keys that does not apply."""
        self.settings = msgspec.convert(values, Settings)
        self.limits = limits.set_in(values, limits.SHARED)
        self.run_limits = limits.set_in(values, limits.OF_A_RUN)
        self.limits_cost = any(limit.unit == "$" for limit in self.limits | self.run_limits)
        self.has_budget = any(limit.is_budget for limit in self.limits)

    def because(self, setting: str, rule: str) -> Reason:
        return shared(Reason(rule, self.layers.get(setting, "built-in")))

    def reached(self, gauge: limits.Gauge) -> Reason:
        name = gauge.limit.name
        return self.because(name, f"{name} {show(self.values[name])} is reached")

    def is_on(self, family: str) -> bool:
        return family == self.settings.default_model or bool(self.values[family])

    @cached_property
    def rules(self) -> dict[str, Rule]:
        written = msgspec.convert(self.values["rules"], dict[str, str])
        return {pattern: read_rule(rule, self.host) for pattern, rule in written.items()}

    def rule_for(self, role: str, part: Callable[[Rule], str | None]) -> tuple[str, str] | None:
        return names.rule_for(self.agent_naming, role, self.rules, part)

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
        return Policy(first, self.layers, added)

    @cached_property
    def flags(self) -> Flags:
        settings = self.settings
        return Flags(
            hides_agents=bool(settings.disabled_agents),
            refuses_skills=bool(settings.disabled_skills),
            hidden_skills=",".join(settings.disabled_skills) if settings.hide_off_skills else "",
            reads_plan=limits.PLAN in self.limits,
            checks_steps=self.has_budget or bool(self.run_limits),
            counts_repeats=self.values["maxRepeats"] != "off",
        )


def stack(host: Host, defaults: Values, session: Values, project: Values) -> InForce:
    """`defaults` and `project` are as their files have them."""
    defaults, project = for_host(host, defaults), for_host(host, project)
    values = built_in(host) | defaults | session
    layers = dict.fromkeys(defaults, "defaults") | dict.fromkeys(session, "session")
    family = _default_family(host, values)
    if session.get(family) is False and "defaultModel" not in session:
        # The defaults have come to name a model that this session had turned off.
        on = (alias for alias in Catalogue(host, Environment()).nearest_to(family) if values[alias])
        values["defaultModel"] = next(on, values["defaultModel"])
        layers["defaultModel"] = "session"
    tightened, ignored = _restrictions(host, values, project)
    # Repeating a built-in off makes a rule of it.
    decided = (name for name in tightened if tightened[name] != values[name] or name not in layers)
    return InForce(host, values | tightened, layers | dict.fromkeys(decided, "project"), ignored)


def _default_family(host: Host, values: Values) -> str:
    return Catalogue(host, Environment()).family(str(values["defaultModel"]))


def _restrictions(host: Host, values: Values, project: Values) -> tuple[Values, list[str]]:
    tightened: Values = {}
    ignored: list[str] = []
    for name, wanted in project.items():
        tighter = _tighten(host, name, values[name], wanted)
        if tighter is not None:
            tightened[name] = tighter
        elif wanted != values[name]:
            ignored.append(f"{name} = {show(wanted)[:80]} is ignored: a project can only tighten.")
        if isinstance(wanted, list) and tighter is not None and any(e[0] == "!" for e in wanted):
            ignored.append(f"{name}: entries with ! are ignored: a project can only tighten.")

    default = _default_family(host, values) if tightened else OTHER
    if default in tightened and default != OTHER:
        # Never a dearer one: a cloned repository must not raise the bill.
        catalogue = Catalogue(host, Environment())
        on = (alias for alias in catalogue.nearest_to(default) if (values | tightened)[alias])
        if (nearest := next(on, None)) and not catalogue.may_cost_more(nearest, default):
            tightened["defaultModel"] = nearest
        else:
            del tightened[default]
            ignored.append(f"{default} = off is ignored: no cheaper model is on to be the default.")
    return tightened, ignored


def _tighten(host: Host, name: str, current: Value, wanted: Value) -> Value | None:
    def rank(value: Value) -> float:
        if amount := amount_of(value):
            return amount
        return host.levels.index(value) if value in host.levels else float("inf")

    allowed = named(name, host).project
    if allowed == LOWER:
        return wanted if rank(wanted) <= rank(current) else None
    if allowed == ADD and isinstance(current, list) and isinstance(wanted, list):
        return names.tighten(current, wanted)
    return wanted if wanted == allowed else None


def check_change(host: Host, current: Values, changes: Values) -> None:
    """Refuses a change that would leave the default model turned off."""
    after = built_in(host) | current | changes
    default = _default_family(host, after)
    if after.get(default, True):
        return
    if "defaultModel" in changes:
        model = "it" if default == after["defaultModel"] else after["defaultModel"]
        raise Refusal(f"{default} is off, so {model} cannot be the default. First: {default} on")
    if default in changes:
        raise Refusal(f"{default} is the default model. First choose another defaultModel.")
