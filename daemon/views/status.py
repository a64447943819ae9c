"""`status`, as text and as JSON, and the values in force."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from ...schemas.dates import age, time_left
from ...schemas.hosts import MAIN, Host
from ...schemas.messages import Load
from ...schemas.records import Agent, known_cost
from ...schemas.scopes import Key, defaults_of, key_of
from ...schemas.settings import built_in
from ...schemas.text import Page, brief, compact, count, dollars, short_id, shorten
from ...schemas.values import Values
from ..policy.in_force import InForce
from ..policy.limits import Gauge, daily_gauges
from .wording import (
    describe_cost,
    describe_gauge,
    describe_pick,
    describe_today,
    describe_values,
    describe_warning,
    effort_state,
    moved_from,
    short_agent,
    short_model,
    task,
)

_MARKS = {"session": "* this session", "project": "! project", "defaults": ""}


class SessionStatus(NamedTuple):
    id: str
    cwd: str
    in_force: InForce
    own: Values
    problems: list[str]
    gauges: list[Gauge]
    cost: float
    waiting: int
    unserved: list[str]
    is_responding: bool
    agents: list[tuple[str, Agent]]


class Status(NamedTuple):
    pid: int
    version: str
    started: float
    is_managed: bool
    problems: list[str]
    load: Load | None
    """None where nothing of other sessions may be shown."""
    now: float
    path: str
    written: Values
    """What is in that file."""
    hosts: dict[Host, Values]
    """The defaults of each."""
    sessions: list[SessionStatus]

    @property
    def defaults(self) -> Values:
        return next(iter(self.hosts.values()))

    @property
    def budgets(self) -> list[Gauge]:
        each = (daily_gauges(values, self.load) for values in self.hosts.values() if self.load)
        return list(dict.fromkeys(gauge for gauges in each for gauge in gauges))

    @property
    def cooling(self) -> list[str]:
        cooling = self.load.cooling if self.load else {}
        return [model for model, each in cooling.items() if each.until > self.now]


def values(page: Page, in_force: InForce, defaults: Values, own: Values, now: float) -> None:
    """Every value, with the layer that it comes from."""
    left = {
        k.name: time_left(k.until, now)
        for k in map(key_of, defaults | own)
        if k.until and not k.type
    }
    notes = {name: _MARKS.get(layer, layer) for name, layer in in_force.layers.items()}
    usual = defaults_of(in_force.host, defaults)
    notes |= {
        k: f"{notes[k]} (default {brief(usual[k], 16)})" for k in own if k in usual and k in notes
    }
    notes |= {name: f"{notes.get(name, '')} {time} left".strip() for name, time in left.items()}
    page.values(in_force.values, notes)
    for text in describe_values(in_force.typed, {}, now):
        page.line(f"  {text}")
    for text in describe_values(in_force.wishes, {}, now):
        page.line(f"  {text}, from the project, where that is cheaper")


def as_json(status: Status) -> str:
    sessions = [
        {
            "id": session.id,
            "host": session.in_force.host.word,
            "cwd": session.cwd,
            "values": session.in_force.values,
            "own": _plain(session.own),
            "narrowed": _narrowed(session.own),
            "wishes": session.in_force.wishes,
            "problems": session.problems,
            "limits": gauges_as_json(session.gauges),
            "cost": session.cost,
            "waiting": session.waiting,
            "unserved": session.unserved,
            "responding": session.is_responding,
            "agents": [_agent_json(agent) for _, agent in session.agents],
        }
        for session in status.sessions
    ]
    daemon = {
        "pid": status.pid,
        "version": status.version,
        "started": status.started,
        "systemd": status.is_managed,
        "problems": status.problems,
        "running": status.load and status.load.running,
        "tokensToday": status.load and status.load.tokens_today,
        "costToday": status.load and status.load.cost_today,
        "cooling": status.cooling,
    }
    document = {"daemon": daemon, "defaults": status.defaults, "sessions": sessions}
    hosts = {host.word: values for host, values in status.hosts.items()}
    more = {
        "hosts": hosts,
        "narrowed": _narrowed(status.written),
        "budgets": gauges_as_json(status.budgets),
    }
    return msgspec.json.encode({**document, **more}).decode()


def _plain(own: Values) -> Values:
    return {key: value for key, value in own.items() if key_of(key) == Key(key)}


def _narrowed(written: Values) -> list[dict[str, object]]:
    keys = ((key_of(text), value) for text, value in written.items())
    narrowed = ((key._asdict().items(), value) for key, value in keys if any(key[1:]))
    return [{**{k: v for k, v in parts if v}, "value": value} for parts, value in narrowed]


def gauges_as_json(gauges: list[Gauge]) -> list[dict[str, object]]:
    return [
        {"name": limit.name, "used": used, "limit": most, **({"type": type} if type else {})}
        for limit, used, most, type in gauges
    ]


def gauge_lines(page: Page, gauges: list[Gauge]) -> None:
    for gauge in gauges:
        page.line(f"  {describe_gauge(gauge)}", "yellow" if gauge.warns else "")


def _agent_json(agent: Agent) -> dict[str, object]:
    binding = agent.binding
    return {
        "id": binding.id,
        "type": binding.type,
        "parent": binding.parent,
        "askedModel": binding.asked_model,
        "model": binding.model,
        "sentModel": agent.sent_model,
        "effort": binding.effort,
        "sentEffort": agent.sent_effort,
        "effortState": effort_state(agent) or "ok",
        "moved": binding.moved,
        "modelReason": binding.model_reason,
        "effortReason": binding.effort_reason,
        "requests": agent.requests,
        "tokens": agent.tokens,
        "cost": known_cost(agent.cost, agent.unpriced),
        "unpriced": agent.unpriced,
        "name": binding.name,
        "description": binding.description,
        "workflow": binding.workflow,
        "finishing": binding.finish and binding.finish.reason,
    }


def as_line(running: int, load: Load | None, in_force: InForce, gauges: list[Gauge]) -> str:
    spent = load and (
        dollars(load.cost_today) if load.cost_today else f"{compact(load.tokens_today)} tokens"
    )
    parts = f"◈ {running:,} running", spent and f"{spent} today", describe_pick(in_force)
    return " · ".join(filter(None, parts)) + describe_warning(gauges)


def settings_lines(page: Page, path: str, written: Values, now: float) -> None:
    said = describe_values(written, built_in(MAIN), now)
    page.line(f"Your settings, in {path}" if said else "Every setting is as built in.", "bold")
    for text in said:
        page.line(f"  {text}")


def as_text(status: Status, page: Page) -> str:
    running = sum(len(session.agents) for session in status.sessions)
    alone = f"{count(running, 'subagent')} running"
    page.line(describe_today(running, status.load) if status.load else alone, "bold")
    gauge_lines(page, status.budgets)
    for problem in status.problems:
        page.line(f"  {problem}", "red")
    for model in status.cooling:
        page.line(f"  {model} failed a moment ago; new subagents take a fallback.", "yellow")
    for session in sorted(status.sessions, key=lambda each: not each.agents):
        _session_text(page, session, status)
    if not status.sessions:
        page.line("No live session.", "dim")
    settings_lines(page, status.path, status.written, status.now)
    up = age(status.started, status.now).replace("now", "under a minute")
    manager = ", under systemd" * status.is_managed
    page.line(f"Daemon {status.version}, pid {status.pid}, up {up}{manager}", "dim")
    return str(page)


def _session_text(page: Page, session: SessionStatus, status: Status) -> None:
    in_force = session.in_force
    host = "" if in_force.host is MAIN else f"  in {in_force.host.title}"
    page.line(f"Session {short_id(session.id)}  {session.cwd}{host}", "bold")
    every = in_force.values | in_force.typed
    layers = {"session": session.own} | {
        layer: {key: every[key] for key, its in in_force.layers.items() if its == layer}
        for layer in ("environment", "project")
    }
    layers["project, where cheaper"] = in_force.wishes
    for layer, own in layers.items():
        if said := describe_values(own, {}, status.now):
            page.line(f"  {layer}: {'; '.join(said)}")
    gauge_lines(page, [each for each in session.gauges if each not in status.budgets])
    if session.waiting:
        page.line(f"  {count(session.waiting, 'subagent')} waiting for a slot.")
    for problem in session.problems:
        page.line(f"  {problem}", "red")
    for model in session.unserved:
        page.line(f"  {model} is not served here, so subagents are not moved to it.", "yellow")
    if not session.is_responding:
        page.line("  Not responding: it has not taken up the last change.", "yellow")
    if rows := [row for each in session.agents for row in _agent_rows(in_force.host, *each)]:
        head = "id", "subagent", "model", "effort", "tokens", "est. cost"
        page.table(rows, head, indent="  ", elastic=1)


def _agent_rows(host: Host, branch: str, agent: Agent) -> Iterator[tuple[str, ...] | str]:
    binding, state = agent.binding, effort_state(agent)
    effort = (binding.is_fitted and binding.effective) or binding.effort or agent.sent_effort
    yield (
        shorten(short_agent(binding.id), 16),
        branch + ": ".join(filter(None, (binding.type, task(binding)))),
        shorten(short_model(binding.model, host.id_prefix), 18),
        str(effort or "inherit"),
        compact(agent.tokens),
        describe_cost(agent.cost, agent.unpriced),
    )
    notes = (
        f"{moved_from(host, binding)}: {binding.model_reason}" * binding.moved,
        state and f"effort {state}" + f", {agent.sent_effort} was sent" * bool(agent.sent_effort),
        binding.finish and f"finishing: {binding.finish.reason}",
    )
    if any(notes):
        yield "; ".join(filter(None, notes))
