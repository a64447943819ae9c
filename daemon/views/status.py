"""`status`, as text and as JSON, and the values in force."""

from typing import NamedTuple

import msgspec

from ...schemas.dates import age
from ...schemas.hosts import MAIN, Host
from ...schemas.messages import Load
from ...schemas.records import Agent, known_cost
from ...schemas.settings import built_in
from ...schemas.text import Page, compact, count, short_id
from ...schemas.values import Values, show
from ..policy.layers import InForce
from ..policy.limits import Gauge, daily_gauges
from ..policy.models import AS_ASKED
from .wording import describe_cost, describe_gauge, effort_state, task

_ALWAYS_SHOWN = list(built_in(MAIN))[: list(built_in(MAIN)).index("pin")]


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


def session_values(page: Page, id: str, in_force: InForce, own: Values, defaults: Values) -> None:
    notes = {name: f"* this session (default {show(defaults[name])})" for name in own}
    notes |= {name: "! project" for name, layer in in_force.layers.items() if layer == "project"}
    page.line(f"Session {short_id(id)}", "bold")
    page.values(in_force.values, notes)


def as_json(status: Status) -> str:
    sessions = [
        {
            "id": session.id,
            "host": session.in_force.host.word,
            "cwd": session.cwd,
            "values": session.in_force.values,
            "own": session.own,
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
    more = {"hosts": hosts, "budgets": gauges_as_json(status.budgets)}
    return msgspec.json.encode({**document, **more}).decode()


def gauges_as_json(gauges: list[Gauge]) -> list[dict[str, object]]:
    return [{"name": limit.name, "used": used, "limit": most} for limit, used, most in gauges]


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


def as_text(status: Status, color: bool) -> str:
    page, manager = Page(color), ", under systemd" if status.is_managed else ""
    up = age(status.started, status.now).replace("now", "under a minute")
    page.line(f"Daemon {status.version}, pid {status.pid}, up {up}{manager}", "bold")
    for problem in status.problems:
        page.line(f"  {problem}", "red")
    for model in status.cooling:
        page.line(f"  {model} failed a moment ago; new subagents take a fallback.", "yellow")
    gauge_lines(page, status.budgets)
    for host, values in status.hosts.items():
        page.line("Defaults" if host is MAIN else f"Defaults in {host.title}", "bold")
        usual = built_in(host)
        page.values({k: v for k, v in values.items() if k in _ALWAYS_SHOWN or v != usual[k]})
    for session in status.sessions:
        _session_text(page, session)
    if not status.sessions:
        page.line("No live session.", "dim")
    return str(page)


def _session_text(page: Page, session: SessionStatus) -> None:
    host = "" if (host := session.in_force.host) is MAIN else f"  in {host.title}"
    page.line(f"Session {short_id(session.id)}  {session.cwd}{host}", "bold")
    values, layers = session.in_force.values, session.in_force.layers
    for layer in ("session", "project"):
        if names := [name for name in values if layers.get(name) == layer]:
            page.line(f"  {layer}: {', '.join(f'{name} {show(values[name])}' for name in names)}")
    gauge_lines(page, session.gauges)
    if session.waiting:
        page.line(f"  {count(session.waiting, 'subagent')} waiting for a slot.")
    for problem in session.problems:
        page.line(f"  {problem}", "red")
    for model in session.unserved:
        page.line(f"  {model} is not served here, so subagents are not moved to it.", "yellow")
    if not session.is_responding:
        page.line("  Not responding: it has not taken up the last change.", "yellow")
    if rows := [_agent_row(branch, agent) for branch, agent in session.agents]:
        head = ("type", "id", "task", "asked", "model", "effort", "sent", "tokens", "est. cost", "")
        page.table(rows, head, indent="  ")
    else:
        page.line("  No subagent is running.", "dim")


def _agent_row(branch: str, agent: Agent) -> tuple[str, ...]:
    binding, state = agent.binding, effort_state(agent)
    why = "" if binding.model_reason == AS_ASKED else str(binding.model_reason)
    notes = (
        why,
        state and f"effort {state}",
        binding.finish and f"finishing: {binding.finish.reason}",
    )
    return (
        branch + binding.type,
        binding.id,
        task(binding) or "-",
        binding.asked_model or "-",
        binding.model,
        binding.effort or "inherit",
        str(agent.sent_effort or "-"),
        compact(agent.tokens),
        describe_cost(agent.cost, agent.unpriced),
        "; ".join(filter(None, notes)),
    )
