"""Phrases that replies, toasts, panels and the log share."""

from collections.abc import Iterator

from ..schemas.dates import age
from ..schemas.records import Agent
from ..schemas.text import compact, shorten
from ..schemas.values import Value, Values, show
from .policy.limits import Gauge
from .policy.session import Session


def describe_changes(before: Values, after: Values) -> str:
    changed = (name for name in after if after[name] != before[name])
    return "; ".join(_describe(name, before[name], after[name]) for name in changed)


def _describe(name: str, before: Value, after: Value) -> str:
    if name.startswith("disabled") and isinstance(before, list) and isinstance(after, list):
        old, new = set(before), set(after)
        steps = [f"+{item}" for item in after if item not in old]
        steps += (f"-{item}" for item in before if item not in new)
        return f"{name} {shorten(' '.join(steps), 200)}"
    return f"{name} {shorten(show(before), 100)} → {shorten(show(after), 100)}"


def describe_gauge(gauge: Gauge) -> str:
    unit = "%" if gauge.name == "planPercent" else ""
    state = ", reached" if gauge.reached else ", nearly reached" if gauge.warns else ""
    return f"{gauge.name} {compact(gauge.used)}{unit} of {compact(gauge.limit)}{unit}{state}"


def describe_use(used: float, now: float) -> str:
    return age(used, now) if used else "never"


def effort_state(agent: Agent) -> str:
    """Empty when the wanted effort is what was last sent."""
    wanted = agent.binding.effort
    if wanted is None or wanted == agent.sent_effort:
        return ""
    if wanted != agent.tried_effort:
        return "pending"
    return "not applied" if agent.sent_effort else ""  # some models take no effort


def tree(state: Session) -> Iterator[tuple[str, Agent]]:
    """The running subagents, each under its parent, with the prefix that draws the branches."""
    children: dict[str | None, list[Agent]] = {}
    for id, agent in state.agents.items():
        if id in state.running:
            parent = agent.binding.parent
            children.setdefault(parent if parent in state.running else None, []).append(agent)

    def walk(parent: str | None, indent: str) -> Iterator[tuple[str, Agent]]:
        siblings = children.get(parent, [])
        for agent in siblings:
            branch, stem = ("└ ", "  ") if agent is siblings[-1] else ("├ ", "│ ")
            yield indent + branch if parent else "", agent
            yield from walk(agent.binding.id, indent + stem if parent else "")

    return walk(None, "")
