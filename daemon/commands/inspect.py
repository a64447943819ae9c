"""Commands that show the present: the values in force, `status` and `explain`."""

import os
import time

import msgspec

from ...schemas import VERSION
from ...schemas.dates import age
from ...schemas.records import Agent
from ...schemas.settings import BUILT_IN
from ...schemas.text import Page, compact
from ...schemas.values import Values, show
from .. import systemd
from ..policy.layers import values_of
from ..policy.models import AS_ASKED
from ..sessions import OpenSession
from ..wording import describe_gauge, effort_state, tree
from .context import Context

_ALWAYS_SHOWN = list(BUILT_IN)[: list(BUILT_IN).index("pin")]


def problems(context: Context) -> list[str]:
    hub = context.hub
    aside = hub.store.set_aside and f"A corrupt store was set aside as {hub.store.set_aside}."
    return [*hub.defaults.problems, *filter(None, (hub.writer.problem, aside))]


async def show_values(context: Context) -> None:
    session, page = context.session, context.page
    if session:
        policy = session.state.policy
        defaults = BUILT_IN | context.hub.defaults.values
        notes = {name: f"* this session (default {show(defaults[name])})" for name in session.own}
        notes |= {name: "! project" for name, layer in policy.layers.items() if layer == "project"}
        page.line(f"Session {session.id[:8]}", "bold")
        page.values(values_of(policy), notes)
    else:
        page.line(f"Defaults, from {context.hub.defaults.path}", "bold")
        page.values(context.values)
    for problem in problems(context) + (session.problems if session else []):
        page.line(problem, "red")


async def status(context: Context) -> None:
    options = context.invocation.options
    render = _status_json if "json" in options else _status_text
    if "watch" not in options:
        return context.page.block(render(context))
    context.need_shell("watch")
    shown = None
    while True:
        news = context.hub.writer.news
        if (text := render(context)) != shown:
            await context.stream(shown := text)
        await news.wait()


def _listed(context: Context) -> list[OpenSession]:
    return (
        context.sessions() if context.invocation.option("session") else context.hub.sessions.live()
    )


def _unserved(session: OpenSession, now: float) -> list[str]:
    return [model for model, until in session.state.models.unserved.items() if until > now]


def _status_json(context: Context) -> str:
    hub, load = context.hub, context.hub.load()
    sessions = [
        {
            "id": session.id,
            "cwd": session.cwd,
            "values": session.state.policy.settings,
            "own": session.own,
            "problems": session.problems,
            "limits": [gauge._asdict() for gauge in session.state.gauges(load)],
            "unserved": _unserved(session, load.now),
            "responding": not any(member.link.stuck for member in session.members),
            "agents": [_agent_json(agent) for _, agent in tree(session.state)],
        }
        for session in _listed(context)
    ]
    daemon = {
        "pid": os.getpid(),
        "version": VERSION,
        "started": hub.started,
        "systemd": systemd.is_managed(),
        "problems": problems(context),
        "running": load.running,
        "tokensToday": load.tokens_today,
        "cooling": [model for model, each in load.cooling.items() if each.until > load.now],
    }
    document = {"daemon": daemon, "defaults": BUILT_IN | hub.defaults.values, "sessions": sessions}
    return msgspec.json.encode(document).decode()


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
    }


def _brief(values: Values) -> str:
    return ", ".join(f"{name} {show(value)}" for name, value in values.items())


def _status_text(context: Context) -> str:
    hub, page, load = context.hub, Page(context.command.color), context.hub.load()
    manager = ", under systemd" if systemd.is_managed() else ""
    up = age(hub.started, time.time()).replace("now", "under a minute")
    page.line(f"Daemon {VERSION}, pid {os.getpid()}, up {up}{manager}", "bold")
    for problem in problems(context):
        page.line(f"  {problem}", "red")
    for model, cooldown in load.cooling.items():
        if cooldown.until > load.now:
            page.line(f"  {model} failed a moment ago; new subagents take a fallback.", "yellow")
    page.line("Defaults", "bold")
    defaults = BUILT_IN | hub.defaults.values
    page.values({k: v for k, v in defaults.items() if k in _ALWAYS_SHOWN or v != BUILT_IN[k]})
    for session in (sessions := _listed(context)):
        page.line(f"Session {session.id[:8]}  {session.cwd}", "bold")
        policy = session.state.policy
        for layer in ("session", "project"):
            if own := {k: v for k, v in values_of(policy).items() if policy.layers.get(k) == layer}:
                page.line(f"  {layer}: {_brief(own)}")
        for gauge in session.state.gauges(load):
            page.line(f"  {describe_gauge(gauge)}", "yellow" if gauge.warns else "")
        for problem in session.problems:
            page.line(f"  {problem}", "red")
        for model in _unserved(session, load.now):
            page.line(f"  {model} is not served here, so subagents are not moved to it.", "yellow")
        if any(member.link.stuck for member in session.members):
            page.line("  Not responding: it has not taken up the last change.", "yellow")
        if rows := [_agent_row(branch, agent) for branch, agent in tree(session.state)]:
            head = ("type", "id", "asked", "model", "effort", "sent", "tokens", "")
            page.table(rows, head, indent="  ")
        else:
            page.line("  No subagent is running.", "dim")
    if not sessions:
        page.line("No live session.", "dim")
    return str(page)


def _agent_row(branch: str, agent: Agent) -> tuple[str, ...]:
    binding, state = agent.binding, effort_state(agent)
    why = "" if binding.model_reason == AS_ASKED else str(binding.model_reason)
    notes = (why, state and f"effort {state}")
    return (
        branch + binding.type,
        binding.id,
        binding.asked_model or "-",
        binding.model,
        binding.effort or "inherit",
        str(agent.sent_effort or "-"),
        compact(agent.tokens),
        "; ".join(filter(None, notes)),
    )
