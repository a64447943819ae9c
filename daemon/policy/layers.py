"""Stacks the layers of settings: built-in, defaults, session, then the project's restrictions."""

import msgspec

from ...schemas.environment import Environment
from ...schemas.errors import Refusal
from ...schemas.records import Policy, Reason
from ...schemas.settings import BUILT_IN, Settings
from ...schemas.values import FAMILIES, LEVELS, Value, Values, show
from .families import CHEAPEST_FIRST, OTHER, families_of
from .names import tighten

# The value of each that a project may set.
_TIGHTEST: Values = {
    **dict.fromkeys((*FAMILIES, OTHER), False),
    "offAction": "deny",
    "forks": "deny",
    "overBudget": "deny",
    "hideOffSkills": True,
    "paused": True,
}
_LIMITS = ("maxRunning", "maxSpawns", "dailyTokens", "planPercent")


def stack(defaults: Values, session: Values, project: Values) -> tuple[Policy, list[str]]:
    """The policy in force, and a note on each of the project's keys that was ignored."""
    values = BUILT_IN | defaults | session
    layers = dict.fromkeys(defaults, "defaults") | dict.fromkeys(session, "session")
    ignored: list[str] = []
    tightened: Values = {}
    for name, wanted in project.items():
        tighter = _tighten(name, values[name], wanted)
        if tighter is not None:
            tightened[name] = tighter
        if tighter is None and wanted != values[name]:
            ignored.append(f"{name} = {show(wanted)} is ignored: a project can only tighten.")
        if isinstance(wanted, list) and tighter is not None and any(e[0] == "!" for e in wanted):
            ignored.append(f"{name}: entries with ! are ignored: a project can only tighten.")

    default = _default_family(values)
    if default in tightened and default != OTHER:
        # Never a dearer one: a cloned repository must not raise the bill.
        cheaper = CHEAPEST_FIRST[: CHEAPEST_FIRST.index(default)]
        if allowed := [family for family in cheaper if (values | tightened)[family]]:
            tightened["defaultModel"] = allowed[-1]
        else:
            del tightened[default]
            ignored.append(f"{default} = off is ignored: no cheaper model is on to be the default.")
    # Repeating a built-in off makes a rule of it.
    decided = (name for name in tightened if tightened[name] != values[name] or name not in layers)
    layers |= dict.fromkeys(decided, "project")
    return Policy(msgspec.convert(values | tightened, Settings), layers), ignored


def _default_family(values: Values) -> str:
    return families_of(str(values["defaultModel"]), Environment())[0]


def _tighten(name: str, current: Value, wanted: Value) -> Value | None:
    if name in _TIGHTEST:
        return wanted if wanted == _TIGHTEST[name] else None
    if name in _LIMITS and isinstance(wanted, int):
        return wanted if not isinstance(current, int) or wanted <= current else None
    if name == "maxEffort":
        order = (*LEVELS, "off")
        return wanted if order.index(wanted) <= order.index(current) else None
    if name.startswith("disabled") and isinstance(current, list) and isinstance(wanted, list):
        return tighten(current, wanted)
    return None


def check_change(current: Values, changes: Values) -> None:
    """Refuses a change that would leave the default model turned off."""
    after = BUILT_IN | current | changes
    default = _default_family(after)
    if after[default]:
        return
    if "defaultModel" in changes:
        model = "it" if default == after["defaultModel"] else after["defaultModel"]
        raise Refusal(f"{default} is off, so {model} cannot be the default. First: {default} on")
    if default in changes:
        raise Refusal(f"{default} is the default model. First choose another defaultModel.")


def because(policy: Policy, setting: str, rule: str) -> Reason:
    return Reason(rule, policy.layers.get(setting, "built-in"))


def values_of(policy: Policy) -> Values:
    return msgspec.to_builtins(policy.settings)
