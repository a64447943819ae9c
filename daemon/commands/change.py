"""Commands that change settings. Each is stored, pushed and acknowledged before it returns."""

from collections.abc import Callable
from dataclasses import replace

from ...schemas.errors import UsageError
from ...schemas.hosts import HOSTS
from ...schemas.scopes import Key, defaults_of, key_for
from ...schemas.settings import named
from ...schemas.text import count, shorten
from ...schemas.values import Values, show
from ..policy.bindings import is_on_off_model
from ..policy.layers import check_change
from ..sessions.editing import Changes, changed
from ..sessions.process import Process
from ..views.wording import describe_changes
from . import running
from .context import Context
from .naming import note_models, with_full_ids

Edit = Callable[[Values], Values]
"""From the values in a scope to those that should change. It runs under the lock."""


async def change(context: Context, edit: Edit, headline: str = "") -> None:
    session, host, before = context.session, context.host, context.values
    changes: Values = {}

    def checked(written: Values) -> Values:
        nonlocal before, changes
        before = context.values_under(written)
        read = {name: named(name, host).read(value) for name, value in edit(before).items()}
        changes = {name: with_full_ids(context, name, read[name], before[name]) for name in read}
        check_change(host, before, changes)
        return changes

    async with context.changing():
        if session:
            own = session.own | checked(context.here.config.values)
            await context.state.directory.set_own(session, own)
            retuned = _announce(context, describe_changes(before, before | changes))
        else:
            retuned, _ = await _save(
                context, lambda written: _keyed(context, checked(written), written)
            )
    said = "; ".join(f"{name} is {shorten(show(value), 200)}" for name, value in changes.items())
    context.page.line(f"{headline or said} {_where(context)}.")
    note_models(context, before, changes)
    _note_overrides(context, list(changes))
    await _conclude(context, retuned)


def _where(context: Context) -> str:
    if context.session:
        return "in this session"
    return f"by default in {context.host.title}" if context.invocation.host else "by default"


def _keyed(context: Context, changes: Changes, written: Values) -> Changes:
    """As config.toml has to hold them."""
    host, narrows = context.host, context.invocation.host is not None

    def key(name: str) -> str:
        is_for_all = not (narrows or context.session or named(name, host).kind.is_model)
        return name if is_for_all else key_for(host, name, changes[name], written, narrows=narrows)

    return {key(name): value for name, value in changes.items()}


async def _save(context: Context, edit: Callable[[Values], Changes]) -> tuple[int, str]:
    """Changes the defaults. Returns how many subagents that retunes, and what has changed."""
    before: Values = {}

    def noting(written: Values) -> Changes:
        nonlocal before
        before = written
        return edit(written)

    changes = await context.config.save(noting)
    said = describe_changes(before, changed(before, changes))
    return _announce(replace(context, session=None), said), said


def _announce(context: Context, text: str) -> int:
    if text:
        context.state.recorder.log_change(text, context.by, context.session and context.session.id)
    toast = text and f"{text} (from {context.by})"
    retuned = context.state.pushes.publish(context.processes(), toast, context.link)
    context.state.traffic.enforce(context.processes())
    return retuned


def _reached(context: Context) -> list[Process]:
    return [p for p in context.processes() if context.invocation.host in (None, p.seat.host)]


def _note_overrides(context: Context, names: list[str]) -> None:
    for name in names:
        is_model = named(name, context.host).kind.is_model
        processes = (p for p in _reached(context) if p.seat.host is context.host or not is_model)
        layers = list({p.session: p.seat.in_force.layers.get(name) for p in processes}.values())
        if own := 0 if context.session else layers.count("session"):
            context.page.line(f"{name} stays as set in {count(own, 'session')}.")
        if restricted := layers.count("project"):
            context.page.line(f"A project file restricts {name} in {count(restricted, 'session')}.")
        for host in (
            () if context.session or context.invocation.host or is_model else HOSTS.values()
        ):
            if str(Key(name, host.word)) in context.config.values:
                undo = f"`reset {name} --host {host.word}` drops that"
                context.page.line(f"{name} stays as set for {host.title}; {undo}.")
    if {"dailyCost", "sessionCost", "maxAgentCost"}.intersection(names):
        _note_unpriced(context)


def _note_unpriced(context: Context) -> None:
    is_one = context.session or context.invocation.host
    for host in [context.host] if is_one else context.state.names.listing_hosts:
        values = context.values if is_one else defaults_of(host, context.config.values)
        has_limit = any(values[name] != "off" for name in values if name.endswith("Cost"))
        if host.lists_models and has_limit and not values["prices"]:
            how = "prices MODEL=IN/OUT" + f" --host {host.word}" * (context.session is None)
            text = f"{host.title} gives no costs, so none counts there until you set `{how}`."
            context.page.line(text, "yellow")


def _on_off_models(process: Process) -> int:
    bindings = process.session.state.bindings(process.seat)
    return sum(is_on_off_model(process.seat.models, binding) for binding in bindings)


async def _conclude(context: Context, retuned: int) -> None:
    page = context.page
    if retuned:
        page.line(f"{count(retuned, 'running subagent')} will change at the next request.")
    if stranded := sum(map(_on_off_models, _reached(context))):
        subagents = count(stranded, "running subagent")
        page.line(f"{subagents} still on a turned-off model; `apply` moves them now.")
    await context.acknowledged()


async def setting(context: Context) -> None:
    name, *words = context.arguments
    if (agent := context.invocation.option("agent")) is not None:
        if name != "effort" or len(words) != 1:
            raise UsageError("Usage: subagent-models effort LEVEL --agent ID")
        await running.set_effort(context, agent, words[0])
    elif words:
        await change(context, lambda _: {name: " ".join(words)})
    else:
        values = context.here.seat.in_force.values if context.session else context.values
        context.page.line(f"{name} is {show(values[named(name, context.host).name])}.")
        if not context.session:
            _note_overrides(context, [name])


async def pause(context: Context) -> None:
    paused = context.invocation.verb.name == "pause"
    headline = "New subagents are " + ("refused" if paused else "allowed")
    await change(context, lambda _: {"paused": paused}, headline)


async def save(context: Context) -> None:
    session = context.need_session()
    async with context.changing():
        if not (own := session.own):
            return context.page.line("This session has no values of its own to save.")
        check_change(context.host, defaults_of(context.host, context.config.values), own)
        retuned, said = await _save(context, lambda written: _keyed(context, own, written))
        if context.here.config is context.config:  # or else it would lose them
            await context.state.directory.set_own(session, {})
            _announce(context, "")
    if context.is_confined:  # what a key was before may be another host's
        retuned, said = 0, "; ".join(f"{k} is {shorten(show(v), 200)}" for k, v in own.items())
    context.page.line(f"Saved as the defaults: {said or 'no change'}.")
    await _conclude(context, retuned)


async def reset(context: Context) -> None:
    host = context.host
    names = [named(word, host).name for word in context.arguments]

    def dropped(written: Values) -> Changes:
        changes = _keyed(context, dict.fromkeys(names), written)
        after = defaults_of(host, changed(written, changes))
        check_change(host, after, {name: after[name] for name in names})
        return changes

    session = context.session if names else context.need_session()
    async with context.changing():
        if session:
            before, kept = context.values, [k for k in session.own if names and k not in names]
            await context.state.directory.set_own(session, {k: session.own[k] for k in kept})
            retuned = _announce(context, describe_changes(before, context.values))
        else:
            retuned, _ = await _save(context, dropped)
    said = "; ".join(f"{name} is {shorten(show(context.values[name]), 200)}" for name in names)
    again = (
        f"{said} again {_where(context)}." if names else "This session follows the defaults again."
    )
    context.page.line(again)
    await _conclude(context, retuned)
