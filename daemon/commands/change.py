"""Commands that change settings. Each is stored, pushed and acknowledged before it returns."""

from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

import trio

from ...schemas.errors import Refusal, UsageError, nearest
from ...schemas.settings import BUILT_IN, named
from ...schemas.text import count, shorten
from ...schemas.values import EFFORTS, FAMILIES, Value, Values, pick, show
from ..policy.layers import check_change, values_of
from ..sessions import OpenSession
from ..wording import describe_changes
from .context import Context

Edit = Callable[[Values], Values]
"""From the values in a scope to those that should change. It runs under the lock."""

_WHEN_OFF = {
    "pin": "but a pin holds all the same",
    "rules": "so these subagents run on the default model",
    "fallback": "so it is passed over",
    "overBudget": "so spawns past a budget are refused",
}


@asynccontextmanager
async def _exclusively(context: Context) -> AsyncGenerator[None]:
    """One change at a time, carried through even if its client goes away."""
    context.need_root()
    await context.hub.roll_call.wait()
    async with context.hub.changing:
        with trio.CancelScope(shield=True):
            context.hub.refresh_files(context.session)
            yield


async def change(context: Context, edit: Edit, headline: str = "") -> None:
    session = context.session
    async with _exclusively(context):
        before = context.values
        changes = {name: named(name).read(value) for name, value in edit(before).items()}
        check_change(before, changes)
        if session:
            await _save_own(context, session, session.own | changes)
        else:
            await context.hub.defaults.save(changes)
        retuned = _announce(context, before, before | changes, session)
    said = "; ".join(f"{name} is {shorten(show(value), 200)}" for name, value in changes.items())
    context.page.line(f"{headline or said} {'in this session' if session else 'by default'}.")
    _note_models(context, before, changes)
    _note_overrides(context, changes)
    await _conclude(context, retuned)


async def _save_own(context: Context, session: OpenSession, own: Values) -> None:
    await context.hub.store.save_own_values(session.stored()._replace(own=own))
    # A session that had ended may have been let go, or loaded afresh, in the meantime.
    session.own = context.hub.sessions.open.get(session.id, session).own = own


def _announce(context: Context, before: Values, after: Values, session: OpenSession | None) -> int:
    hub, text = context.hub, describe_changes(before, after)
    if text:
        hub.record_change(text, context.by, session)
    sessions = [session] if session else list(hub.sessions.open.values())
    return hub.publish(sessions, text and f"{text} (from {context.by})", context.link)


def _models_in(value: Value) -> list[str]:
    items = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list)
        else [str(value)]
    )
    return [word for word in " ".join(items).split() if word not in (*EFFORTS, "off", "deny")]


def _note_models(context: Context, before: Values, changes: Values) -> None:
    """Says so when a newly named model will not do what it seems to."""
    for name in changes.keys() & {*_WHEN_OFF, "defaultModel"}:
        old = _models_in(before[name])
        for model in dict.fromkeys(new for new in _models_in(changes[name]) if new not in old):
            if model.partition("[")[0] not in FAMILIES and "claude-" not in model:
                guess = nearest(model, FAMILIES)
                context.page.line(f"{model} is sent as it stands, as a full id.{guess}", "yellow")
            if name in _WHEN_OFF and not context.here().state.models.allows(model):
                context.page.line(f"{model} is off, {_WHEN_OFF[name]}.", "yellow")


def _note_overrides(context: Context, changes: Values) -> None:
    for name in changes:
        layers = [session.state.policy.layers.get(name) for session in context.sessions()]
        if own := 0 if context.session else layers.count("session"):
            context.page.line(f"{name} stays as set in {count(own, 'session')}.")
        if restricted := layers.count("project"):
            context.page.line(f"A project file restricts {name} in {count(restricted, 'session')}.")


async def _conclude(context: Context, retuned: int) -> None:
    page = context.page
    if retuned:
        page.line(f"{count(retuned, 'running subagent')} will change at the next request.")
    if stranded := sum(session.state.on_off_models() for session in context.sessions()):
        subagents = count(stranded, "running subagent")
        page.line(f"{subagents} still on a turned-off model; `apply` moves them now.")
    if late := await context.hub.acknowledged(context.link):
        ids = ", ".join(session.id[:8] for session in late[:10])
        page.line(f"No answer from session {ids}; it takes this up when it responds.", "yellow")


async def setting(context: Context) -> None:
    name, *words = context.arguments
    if (agent := context.invocation.option("agent")) is not None:
        if name != "effort" or len(words) != 1:
            raise UsageError("Usage: subagent-models effort LEVEL --agent ID")
        await _set_own_effort(context, agent, pick(words[0], EFFORTS, "an effort"))
    elif words:
        await change(context, lambda _: {name: " ".join(words)})
    else:
        values = values_of(context.session.state.policy) if context.session else context.values
        context.page.line(f"{name} is {show(values[name])}.")


async def _set_own_effort(context: Context, prefix: str, level: str) -> None:
    context.need_root()
    await context.hub.roll_call.wait()
    running = [(session, id) for session in context.sessions() for id in session.state.running]
    matches = [match for match in running if match[1] == prefix] or [
        match for match in running if match[1].lower().startswith(prefix.strip().lower())
    ]
    if len(matches) != 1:
        found = count(len(matches), "running subagent")
        raise Refusal(f"{prefix!r} matches {found}. `status` shows their ids.")
    session, id = matches[0]
    binding = session.state.set_own_effort(id, level)
    context.hub.record_change(f"effort of {id} → {level}", context.by, session)
    context.hub.push_bindings(session, [binding])
    effort = binding.effort or "its parent's effort"
    context.page.line(f"{binding.type} {id} runs at {effort} from its next request.")
    await _store_bindings(context)


async def apply(context: Context) -> None:
    context.need_root()
    await context.hub.roll_call.wait()
    changed = 0
    for session in context.sessions():
        changed += len(session.state.apply())
        context.hub.push_bindings(session, session.state.bindings())
    context.page.line(f"Applied: {count(changed, 'running subagent')} changed.")
    await _store_bindings(context)


async def _store_bindings(context: Context) -> None:
    await context.hub.writer.flush()
    if context.hub.writer.problem:
        context.page.line("This is in force but could not be stored; see `status`.", "yellow")
    await _conclude(context, 0)


async def pause(context: Context) -> None:
    paused = context.invocation.verb.name == "pause"
    headline = "New subagents are " + ("refused" if paused else "allowed")
    await change(context, lambda _: {"paused": paused}, headline)


async def save(context: Context) -> None:
    defaults, session = context.hub.defaults, context.need_session()
    async with _exclusively(context):
        own, before = session.own, BUILT_IN | defaults.values
        if not own:
            return context.page.line("This session has no values of its own to save.")
        check_change(before, own)
        await defaults.save(own)
        try:
            await _save_own(context, session, {})
        finally:
            retuned = _announce(context, before, before | own, None)
    context.page.line(
        f"Saved as the defaults: {describe_changes(before, before | own) or 'no change'}."
    )
    await _conclude(context, retuned)


async def reset(context: Context) -> None:
    session = context.need_session()
    async with _exclusively(context):
        before = context.values
        await _save_own(context, session, {})
        retuned = _announce(context, before, context.values, session)
    context.page.line("This session follows the defaults again.")
    await _conclude(context, retuned)
