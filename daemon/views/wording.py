"""Phrases that replies, toasts, panels and the log share."""

from collections.abc import Iterator

from ...schemas.dates import age
from ...schemas.hosts import MAIN
from ...schemas.records import Agent, Binding, known_cost
from ...schemas.scopes import defaults_of, key_of
from ...schemas.text import compact, safe, shorten
from ...schemas.values import Value, Values, host_named, show
from ..policy.limits import Gauge

PROJECT_CHANGED = "The project's restrictions changed (from its file)"
MAX_INDENT = 40
LONGEST_TASK = 32


def describe_changes(before: Values, after: Values) -> str:
    """A key that one side lacks has there the value that would hold without it."""

    def value(key: str, values: Values) -> Value:
        name, word = key_of(key)
        return values[key] if key in values else defaults_of(host_named(word) or MAIN, values)[name]

    pairs = ((key, value(key, before), value(key, after)) for key in before | after)
    return "; ".join(_describe(*pair) for pair in pairs if pair[1] != pair[2])


def _describe(name: str, before: Value, after: Value) -> str:
    if "disabled" in name and isinstance(before, list) and isinstance(after, list):
        old, new = set(before), set(after)
        steps = [f"+{item}" for item in after if item not in old]
        steps += (f"-{item}" for item in before if item not in new)
        return f"{name} {shorten(' '.join(steps), 200)}"
    return f"{name} {shorten(show(before), 100)} → {shorten(show(after), 100)}"


def dollars(amount: float) -> str:
    """Never zero for something."""
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    return (
        "$" + f"{amount:.4f}".removesuffix("0").removesuffix("0") if amount >= 1e-4 else "<$0.0001"
    )


def describe_cost(cost: float | None, unpriced: int, label: str = "") -> str:
    if (known := known_cost(cost, unpriced)) is None:
        return "no price"
    return f"{label}{dollars(known)}{'+?' * bool(unpriced)}"


def describe_gauge(gauge: Gauge) -> str:
    def amount(number: float) -> str:
        return dollars(number) if unit == "$" else f"{compact(int(number))}{unit}"

    name, unit = gauge.limit.name, gauge.limit.unit
    state = ", reached" if gauge.reached else ", nearly reached" if gauge.warns else ""
    return f"{name} {'est. ' * (unit == '$')}{amount(gauge.used)} of {amount(gauge.most)}{state}"


def task(binding: Binding) -> str:
    text = safe(" ".join((binding.name or binding.description or "").split()))
    return shorten(text, LONGEST_TASK)


def who(binding: Binding) -> str:
    return f"{binding.type} {binding.id}" + (f" ({task(binding)})" if task(binding) else "")


def describe_use(used: float, now: float) -> str:
    return age(used, now) if used else "never"


def effort_state(agent: Agent) -> str:
    """Empty when the wanted effort is what was last sent."""
    wanted = agent.binding.effort
    if wanted is None or wanted == agent.sent_effort:
        return ""
    if wanted != agent.tried_effort:
        return "pending"
    is_the_nearest = agent.binding.is_fitted and agent.sent_effort == agent.binding.effective
    return "not applied" if agent.sent_effort and not is_the_nearest else ""  # some take no effort


def config_rows(defaults: Values) -> dict[str, bool | str]:
    """The defaults as a host's own settings menu holds them."""
    values = defaults_of(MAIN, defaults).items()
    return {name: value if isinstance(value, bool) else show(value) for name, value in values}


def tree(running: list[Agent]) -> Iterator[tuple[str, Agent]]:
    """Each under its parent, with the prefix that draws the branches."""
    ids = {agent.binding.id for agent in running}
    children: dict[str | None, list[Agent]] = {}
    for agent in running:
        parent = agent.binding.parent
        children.setdefault(parent if parent in ids else None, []).append(agent)
    waiting = [("", "", agent) for agent in reversed(children.get(None, []))]
    while waiting:
        prefix, indent, agent = waiting.pop()
        yield prefix, agent
        for place, child in enumerate(reversed(children.get(agent.binding.id, []))):
            branch, stem = ("├ ", "│ ") if place else ("└ ", "  ")
            waiting.append((indent + branch, (indent + stem)[:MAX_INDENT], child))
