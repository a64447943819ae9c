"""Phrases that replies, toasts, panels and the log share."""

import re
from collections.abc import Iterator

from ...schemas.dates import age, time_left
from ...schemas.hosts import MAIN, Host
from ...schemas.messages import Load
from ...schemas.records import Agent, Binding, known_cost
from ...schemas.scopes import Key, defaults_of, for_host, key_of, of_session
from ...schemas.settings import built_in
from ...schemas.text import brief, compact, count, dollars, safe, shorten
from ...schemas.values import Value, Values, host_named, show
from ..policy.in_force import InForce
from ..policy.limits import Gauge

PROJECT_CHANGED = "The project's restrictions changed (from its file)"
MAX_INDENT = 40
LONGEST_TASK = 32


def narrowing(key: Key) -> str:
    host = host_named(key.host)
    parts = ("for", key.type), ("in", host and host.title), ("in profile", key.profile)
    return "".join(f" {word} {what}" for word, what in parts if what)


def describe_values(written: Values, usual: Values, now: float) -> list[str]:
    """Those that say anything: a plain one that is as in `usual` does not."""
    said: list[str] = []
    for text, value in written.items():
        if not (key := key_of(text)).profile and usual.get(text) != value:
            left = f", {time_left(key.until, now)} left" * bool(key.until)
            said.append(f"{key.name} {brief(value)}{narrowing(key)}{left}")
    return said


def describe_changes(before: Values, after: Values, host: Host | None, defaults: Values) -> str:
    """Of the own values of a session in this host, or else of the defaults."""

    def value(text: str, values: Values) -> Value:
        """For a key that is not there, the one that holds without it."""
        if text in values:
            return values[text]
        key = key_of(text)
        its = host or host_named(key.host) or MAIN
        held = for_host(its, defaults) | of_session(its, values) if host else for_host(its, values)
        return held.get(str(Key(key.name, type=key.type)), (built_in(its) | held)[key.name])

    said = (
        _describe(key_of(text), value(text, before), value(text, after))
        + " for a while" * (text in after and bool(key_of(text).until))
        for text in before | after
        if before.get(text) != after.get(text) and value(text, before) != value(text, after)
    )
    return "; ".join(dict.fromkeys(said))


def _describe(key: Key, before: Value, after: Value) -> str:
    if key.name.startswith("disabled") and isinstance(before, list) and isinstance(after, list):
        old, new = set(before), set(after)
        steps = [f"+{item}" for item in after if item not in old]
        steps += (f"-{item}" for item in before if item not in new)
        return f"{key.name} {shorten(' '.join(steps), 200)}{narrowing(key)}"
    change = f"{shorten(show(before), 100)} → {shorten(show(after), 100)}"
    return f"{key.name} {change}{narrowing(key)}"


def short_model(model: str, prefix: str = "") -> str:
    """Without its provider, and without what all of its maker's ids start with."""
    return safe(model).rpartition("/")[2].removeprefix(prefix)


def moved_from(host: Host, binding: Binding) -> str:
    return f"moved from {short_model(binding.asked_model or binding.host_model, host.id_prefix)}"


def short_agent(id: str) -> str:
    """Enough of a random id to name it in a command."""
    return id[:8] if re.fullmatch(r"[0-9a-f-]{12,}", id) else id


def describe_cost(cost: float | None, unpriced: int, label: str = "") -> str:
    if (known := known_cost(cost, unpriced)) is None:
        return "no price"
    return f"{label}{dollars(known)}{'+?' * bool(unpriced)}"


def describe_gauge(gauge: Gauge) -> str:
    def amount(number: float) -> str:
        return dollars(number) if unit == "$" else f"{compact(int(number))}{unit}"

    name, unit = gauge.limit.name + narrowing(key_of(gauge.key)), gauge.limit.unit
    state = ", reached" if gauge.reached else ", nearly reached" if gauge.warns else ""
    return f"{name} {'est. ' * (unit == '$')}{amount(gauge.used)} of {amount(gauge.most)}{state}"


def task(binding: Binding) -> str:
    text = safe(" ".join((binding.name or binding.description or "").split()))
    return shorten(text, LONGEST_TASK)


def who(binding: Binding) -> str:
    return f"{binding.type} {short_agent(binding.id)}" + (
        f" ({task(binding)})" if task(binding) else ""
    )


def describe_today(running: int, load: Load) -> str:
    cost = f", est. {dollars(load.cost_today)}" * bool(load.cost_today)
    return f"{count(running, 'subagent')} running · today {compact(load.tokens_today)} tokens{cost}"


def describe_pick(in_force: InForce) -> str:
    """In a few letters, for a pill or a prompt."""
    settings, host = in_force.settings, in_force.host
    if in_force.is_observing:
        return "observing"
    usual = "inherit" if host.lists_models else settings.default_model
    model = shorten(
        short_model(usual if settings.pin == "off" else settings.pin, host.id_prefix), 24
    )
    profile = f" {settings.profile}" * (settings.profile != "off")
    return f"{model}/{settings.effort}{profile}{' paused' * settings.paused}"


def describe_warning(gauges: list[Gauge]) -> str:
    """Of the budget that is nearest its end, from 80% on."""
    if not (
        gauge := max((g for g in gauges if g.warns), key=lambda g: g.used / g.most, default=None)
    ):
        return ""
    share = "spent" if gauge.reached else f"{int(round(100 * gauge.used / gauge.most, 6))}%"
    return f" ⚠ {gauge.limit.name} {share}"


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
