"""What a reply says after a change: where it landed, and wherever it will not be felt."""

from collections.abc import Sequence

from ...schemas.errors import nearest
from ...schemas.hosts import HOSTS
from ...schemas.scopes import Key, defaults_of, key_of
from ...schemas.settings import ADD, named
from ...schemas.text import count, short_id
from ..policy.bindings import is_on_off_model
from ..policy.in_force import is_overlaid
from ..sessions.process import Process
from ..views.wording import narrowing
from . import agent_types
from .context import Context


def where(context: Context, lasting: str = "", names: Sequence[str] = ()) -> str:
    """The end of a sentence."""
    is_one_hosts = any(named(name, context.host).kind.is_model for name in names)
    has_others = bool(context.state.names.listing_hosts)
    host = context.host if is_one_hosts and has_others else context.invocation.host
    narrowed = narrowing(Key("", type=context.type))
    if session := context.session:
        is_own = context.caller and context.caller.session is session
        which = "this session" if is_own else f"session {short_id(session.id)}"
        return f"{narrowed} in {which}{lasting}."
    sessions = f"all sessions of {host.title}" if host else "all sessions"
    return f"{narrowed} in {sessions}{lasting}. Saved in {context.config.path}."


def _reached(context: Context) -> list[Process]:
    return [p for p in context.processes() if context.invocation.host in (None, p.seat.host)]


def overrides(context: Context, name: str) -> None:
    page, is_model = context.page, named(name, context.host).kind.is_model
    processes = (p for p in _reached(context) if p.seat.host is context.host or not is_model)
    key = str(Key(name, type=context.type))
    layers = list({p.session: p.seat.in_force.layers.get(key) for p in processes}.values())
    if own := 0 if context.session else layers.count("session") + layers.count("environment"):
        page.line(f"{name} stays as set in {count(own, 'session')}.")
    if restricted := layers.count("project"):
        page.line(f"A project file restricts {name} in {count(restricted, 'session')}.")
    in_force = context.here.stacked()
    is_unfelt = in_force.for_type(context.type).values[name] != context.values[name]
    if (
        is_unfelt
        and (layer := in_force.layers.get(key, "")).startswith("profile")
        and not in_force.is_observing
    ):
        page.line(f"{name} stays as set by the {layer}; `profile off` ends that.", "yellow")
    types = [each.type for each in map(key_of, in_force.typed) if each.name == name]
    if (
        types
        and not context.type
        and is_overlaid(name)
        and named(name, context.host).project != ADD
    ):
        page.line(f"{name} stays as set for {', '.join(types[:5])}{', …' * (len(types) > 5)}.")
    for host in () if context.session or context.invocation.host or is_model else HOSTS.values():
        narrowed = Key(name, host.word, context.type.lower())
        if narrowed in (key_of(text).place for text in context.config.values):
            undo = f"`reset {name} --host {host.word}` drops that"
            page.line(f"{name} stays as set for {host.title}; {undo}.")


def _unpriced(context: Context, name: str) -> None:
    is_one = context.session or context.invocation.host
    for host in [context.host] if is_one else context.state.names.listing_hosts:
        values = context.values if is_one else defaults_of(host, context.config.values)
        if host.lists_models and context.values[name] != "off" and not values["prices"]:
            how = "prices MODEL=IN/OUT" + f" --host {host.word}" * (context.session is None)
            text = f"{host.title} gives no costs, so none counts there until you set `{how}`."
            context.page.line(text, "yellow")


async def _unseen(context: Context, name: str, entries: list[str]) -> None:
    if name == "agentListing":
        return await agent_types.hint(context, entries)
    unseen_skills(context, entries)


def unseen_skills(context: Context, entries: list[str]) -> None:
    known, naming = context.skills(), context.state.names.skill_naming(context.here.seat)
    for each in naming.unmatched(entries, known)[:5] if known else ():
        context.page.line(f"No skill named {each} has been seen.{nearest(each, known)}", "yellow")


def _on_off_models(process: Process) -> int:
    bindings, seat = process.session.state.bindings(process.seat), process.seat
    return sum(is_on_off_model(seat.models_for(each.subject), each) for each in bindings)


async def after_a_change(context: Context, names: list[str], retuned: int) -> None:
    page = context.page
    if context.type:
        await agent_types.hint(context, [context.type])
    for name in names:
        overrides(context, name)
        if name.endswith("Listing") and isinstance(entries := context.values[name], list):
            await _unseen(context, name, entries)
        if name.endswith("Cost"):
            _unpriced(context, name)
    if context.here.stacked().is_observing:
        page.line("The profile is observe, so nothing is changed or refused; see `log`.", "yellow")
    if retuned:
        page.line(f"{count(retuned, 'running subagent')} will change at the next request.")
    if stranded := sum(map(_on_off_models, _reached(context))):
        subagents = count(stranded, "running subagent")
        page.line(f"{subagents} still on a turned-off model; `apply` moves them now.")
