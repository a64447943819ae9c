"""Commands that change settings. Each is stored, pushed and acknowledged before it returns."""

import time
from collections.abc import Callable

from ...schemas.dates import read_duration, time_left
from ...schemas.errors import Refusal, UsageError
from ...schemas.scopes import Key, as_filed, defaults_of, key_of
from ...schemas.settings import ADD, named
from ...schemas.text import brief
from ...schemas.values import Value, Values
from ..policy.layers import check_change
from ..policy.names import added_to
from ..sessions.changes import Outcome, Scope
from ..sessions.editing import Changes, changed
from ..store.database import MOST_UNDONE
from . import remarks
from .context import Context
from .naming import note_models, with_full_ids

Edit = Callable[[Values], Values]
"""From the values in a scope to those that should change. It runs under the lock."""


def key_in(context: Context, scope: Scope, key: Key, value: Value | None) -> Key:
    """As this scope has to hold it, with the spelling of a type that it has already."""
    host, narrows = context.host, context.invocation.host is not None
    is_model = key._replace(host=host.word).setting.kind.is_model
    if not scope.session and (narrows or context.session or is_model):
        key = as_filed(host, key, value, scope.values, narrows=narrows)
    held = (each for each in map(key_of, scope.values) if each.place == key.place)
    return key._replace(type=next(held, key).type)


def _over_time(written: Values, until: int, edit: Callable[[Values], dict[Key, Value]]) -> Changes:
    """A value that lapses sooner lies over this change, and so has to take it in too."""
    moments = {key_of(text).until for text in written} - {0}
    sooner = sorted((each for each in moments if not until or each < until), reverse=True)

    def at(moment: int) -> dict[Key, Value]:
        lasting = (t for t in written if not key_of(t).until or 0 < moment <= key_of(t).until)
        return edit({text: written[text] for text in lasting})

    later = at(until)
    changes: dict[str, Value | None] = {str(k._replace(until=until)): v for k, v in later.items()}
    for moment in sooner:
        if any(str(key._replace(until=moment)) in written for key in later):
            for key, value in at(moment).items():
                if (text := str(key._replace(until=moment))) in written:
                    changes[text], later[key] = None if value == later.get(key) else value, value
    return changes


async def make(context: Context, scope: Scope, edit: Callable[[Values], Changes]) -> Outcome:
    return await context.state.changer.make(scope, edit, context.by, context.link)


async def conclude(context: Context, names: list[str], retuned: int) -> None:
    await remarks.after_a_change(context, names, retuned)
    await context.acknowledged()
    await context.state.recorder.flush()  # so that no crash makes `undo` take back an earlier one


async def change(context: Context, edit: Edit, headline: str = "") -> None:
    host, scope, type, before = context.host, context.scope, context.type, context.values
    seconds = read_duration(word) if (word := context.invocation.option("for")) else 0
    until = round(time.time() + seconds) if seconds else 0
    names: list[str] = []

    def checked(written: Values) -> dict[Key, Value]:
        now = context.values_under(written)
        read = {name: named(name, host).read(value) for name, value in edit(now).items()}
        changes = {name: with_full_ids(context, name, read[name], now[name]) for name in read}
        check_change(host, now, changes, for_a_type=bool(type))
        names[:] = changes
        general = context.values_under(written, for_all_types=True) if type else {}
        for name, value in changes.items():  # a type's list of what is off follows the general one
            if isinstance(value, list) and isinstance(first := general.get(name), list):
                changes[name] = (
                    added_to(first, value) if named(name, host).project == ADD else value
                )
        return {key_in(context, scope, Key(name, type=type), v): v for name, v in changes.items()}

    def whole(written: Values) -> Changes:
        changes = _over_time(written, until, checked)
        if changes.get("paused"):  # it is meant for everyone, so no older exception may stand
            keys = ((key_of(text), text) for text, value in written.items() if value is False)
            return {t: None for k, t in keys if k.name == "paused" and not k.profile} | dict(
                changes
            )
        return changes

    async with context.changing():
        outcome = await make(context, scope, whole)
        context.state.changer.remember([scope], [outcome.change])
    after = {name: context.values[name] for name in names}
    lasting = f" for {time_left(seconds, 0)}" * bool(until)
    context.page.line(f"{headline or _said(after)}{remarks.where(context, lasting, names)}")
    note_models(context, before, after)
    await conclude(context, names, outcome.retuned)


def _said(values: Values) -> str:
    return "; ".join(f"{name} is {brief(value, 200)}" for name, value in values.items())


async def pause(context: Context) -> None:
    paused = context.invocation.verb.name == "pause"
    headline = "New subagents are " + ("refused" if paused else "allowed")
    await change(context, lambda _: {"paused": paused}, headline)


async def save(context: Context) -> None:
    session, defaults = context.need_session(), Scope(context.config, None)

    def filed(written: Values) -> Changes:
        pairs = ((key_in(context, defaults, key_of(text), v), v) for text, v in own.items())
        changes: Changes = {str(key): value for key, value in pairs}
        lasting = {key_of(text).place for text in changes if not key_of(text).until}
        return {text: None for text in written if key_of(text).place in lasting} | dict(changes)

    async with context.changing():
        if not (own := session.own):
            return context.page.line("This session has no values of its own to save.")
        plain = {name: value for name, value in own.items() if key_of(name) == Key(name)}
        check_change(context.host, defaults_of(context.host, context.config.values), plain)
        outcomes = [await make(context, defaults, filed)]
        if context.here.config is context.config:  # or else it would lose them
            outcomes.append(await make(context, context.scope, dict.fromkeys))
        context.state.changer.remember([defaults, context.scope], [o.change for o in outcomes])
    # What a key was before may be another host's.
    said, retuned = (_said(own), 0) if context.is_confined else outcomes[0][1:]
    context.page.line(f"Saved as the defaults, in {context.config.path}: {said or 'no change'}.")
    await conclude(context, [], retuned)


async def reset(context: Context) -> None:
    host, scope, type = context.host, context.scope, context.type
    names = [named(word, host).name for word in context.arguments]
    if not (names or type or scope.session):
        raise Refusal("Name a setting to drop from the defaults, or give --session ID or --type T.")

    def is_meant(key: Key) -> bool:
        if names:
            meant = (key_in(context, scope, Key(name, type=type), None) for name in names)
            return key.place in [each.place for each in meant]
        is_of_host = scope.session or context.invocation.host is None or key.host == host.word
        return not type or bool(key.type.lower() == type.lower() and is_of_host and not key.profile)

    def dropped(written: Values) -> Changes:
        changes = {text: None for text in written if is_meant(key_of(text))}
        after = context.values_under(changed(written, changes))
        check_change(host, after, {name: after[name] for name in names}, for_a_type=bool(type))
        return changes

    async with context.changing():
        outcome = await make(context, scope, dropped)
        context.state.changer.remember([scope], [outcome.change])
    if names or type:
        said = _said({name: context.values[name] for name in names}) or "Nothing is set"
        context.page.line(
            f"{said}{remarks.where(context)}"
            if outcome.change.after
            else f"There was nothing to drop. {said}."
        )
    else:
        context.page.line("This session follows the defaults again.")
    await conclude(context, names, outcome.retuned)


async def undo(context: Context) -> None:
    async with context.changing():
        outcomes = await context.state.changer.undo(context.scope, context.by, context.link)
    if not outcomes:
        what = "this session's own values" if context.session else "the defaults"
        raise Refusal(
            f"There is nothing to undo in {what}. The last {MOST_UNDONE} changes are kept."
        )
    for outcome in outcomes:
        where = "in the session" if outcome.change.session else f"in {context.config.path}"
        is_others = context.is_confined and not outcome.change.session
        text = f": {outcome.text}" if outcome.text and not is_others else ""
        context.page.line(f"Undone {where}{text}.")
    await conclude(context, [], 0 if context.is_confined else sum(o.retuned for o in outcomes))


def refuse_without_change(context: Context) -> None:
    if "for" in context.invocation.options:
        raise UsageError("--for goes with a change, as in `pause --for 1h`.")
