"""Commands that change settings. Each is stored, pushed and acknowledged before it returns."""

from collections.abc import Callable
from dataclasses import replace

from ...schemas.errors import UsageError, nearest
from ...schemas.settings import BUILT_IN, named
from ...schemas.text import count, shorten
from ...schemas.values import EFFORTS, Value, Values, pick, read_rule, show
from ..policy.bindings import is_on_off_model
from ..policy.layers import check_change
from ..sessions.process import Process
from ..views.wording import describe_changes
from . import running
from .context import Context

Edit = Callable[[Values], Values]
"""From the values in a scope to those that should change. It runs under the lock."""

_WHEN_OFF = {
    "pin": "but a pin holds all the same",
    "rules": "so these subagents run on the default model",
    "fallback": "so it is passed over",
    "overBudget": "so past a budget subagents are refused and finished",
}


async def change(context: Context, edit: Edit, headline: str = "") -> None:
    session, before = context.session, context.values

    def checked(defaults: Values) -> Values:
        nonlocal before
        before = BUILT_IN | defaults | context.here.session.own
        changes = {name: named(name).read(value) for name, value in edit(before).items()}
        check_change(context.here.seat.host, before, changes)
        return changes

    async with context.changing():
        if session:
            changes = checked(context.here.config.values)
            await context.state.directory.set_own(session, session.own | changes)
        else:
            changes = await context.config.save(checked)
        retuned = _announce(context, before, before | changes)
    said = "; ".join(f"{name} is {shorten(show(value), 200)}" for name, value in changes.items())
    context.page.line(f"{headline or said} {'in this session' if session else 'by default'}.")
    _note_models(context, before, changes)
    _note_overrides(context, changes)
    await _conclude(context, retuned)


def _announce(context: Context, before: Values, after: Values) -> int:
    if text := describe_changes(before, after):
        context.state.recorder.log_change(text, context.by, context.session and context.session.id)
    toast = text and f"{text} (from {context.by})"
    retuned = context.state.pushes.publish(context.processes(), toast, context.link)
    context.state.traffic.enforce(context.processes())
    return retuned


def _models_in(value: Value) -> list[str]:
    if isinstance(value, dict):
        return [model for rule in value.values() if (model := read_rule(rule).model)]
    return value if isinstance(value, list) else [str(value)] * (value not in ("off", "deny"))


def _note_models(context: Context, before: Values, changes: Values) -> None:
    """Says so when a newly named model will not do what it seems to."""
    models = context.here.seat.models._replace(in_force=context.here.stacked())
    aliases = models.catalogue.host.aliases
    for name in changes.keys() & {*_WHEN_OFF, "defaultModel"}:
        old = set(_models_in(before[name]))
        for model in list(dict.fromkeys(m for m in _models_in(changes[name]) if m not in old))[:10]:
            if (
                model.partition("[")[0] not in aliases
                and models.catalogue.host.id_prefix not in model
            ):
                guess = nearest(model, aliases)
                context.page.line(f"{model} is sent as it stands, as a full id.{guess}", "yellow")
            if name in _WHEN_OFF and not models.allows(model):
                context.page.line(f"{model} is off, {_WHEN_OFF[name]}.", "yellow")


def _note_overrides(context: Context, changes: Values) -> None:
    for name in changes:
        by_session = {p.session: p.seat.in_force.layers.get(name) for p in context.processes()}
        layers = list(by_session.values())
        if own := 0 if context.session else layers.count("session"):
            context.page.line(f"{name} stays as set in {count(own, 'session')}.")
        if restricted := layers.count("project"):
            context.page.line(f"A project file restricts {name} in {count(restricted, 'session')}.")


def _on_off_models(process: Process) -> int:
    bindings = process.session.state.bindings(process.seat)
    return sum(is_on_off_model(process.seat.models, binding) for binding in bindings)


async def _conclude(context: Context, retuned: int) -> None:
    page = context.page
    if retuned:
        page.line(f"{count(retuned, 'running subagent')} will change at the next request.")
    if stranded := sum(map(_on_off_models, context.processes())):
        subagents = count(stranded, "running subagent")
        page.line(f"{subagents} still on a turned-off model; `apply` moves them now.")
    await context.acknowledged()


async def setting(context: Context) -> None:
    name, *words = context.arguments
    if (agent := context.invocation.option("agent")) is not None:
        if name != "effort" or len(words) != 1:
            raise UsageError("Usage: subagent-models effort LEVEL --agent ID")
        await running.set_effort(context, agent, pick(words[0], EFFORTS, "an effort"))
    elif words:
        await change(context, lambda _: {name: " ".join(words)})
    else:
        values = context.here.seat.in_force.values if context.session else context.values
        context.page.line(f"{name} is {show(values[name])}.")


async def pause(context: Context) -> None:
    paused = context.invocation.verb.name == "pause"
    headline = "New subagents are " + ("refused" if paused else "allowed")
    await change(context, lambda _: {"paused": paused}, headline)


async def save(context: Context) -> None:
    session = context.need_session()
    async with context.changing():
        own, before = session.own, BUILT_IN | context.config.values
        if not own:
            return context.page.line("This session has no values of its own to save.")
        check_change(context.here.seat.host, before, own)
        await context.config.save(lambda _: own)
        try:
            if context.here.config is context.config:  # or else it would lose them
                await context.state.directory.set_own(session, {})
        finally:
            retuned = _announce(replace(context, session=None), before, before | own)
    said = describe_changes(before, before | own) or "no change"
    context.page.line(f"Saved as the defaults: {said}.")
    await _conclude(context, retuned)


async def reset(context: Context) -> None:
    session = context.need_session()
    async with context.changing():
        before = context.values
        await context.state.directory.set_own(session, {})
        retuned = _announce(context, before, context.values)
    context.page.line("This session follows the defaults again.")
    await _conclude(context, retuned)
