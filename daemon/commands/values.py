"""`NAME [VALUE]`, and the profiles, which are one setting with a few words more."""

import time

from ...schemas.dates import time_left
from ...schemas.errors import Refusal, UsageError, nearest
from ...schemas.scopes import Key, key_of, profiles_in
from ...schemas.text import count
from ...schemas.values import OBSERVE, PROFILE, THRIFTY, Values, fold, read_profile, show
from ..policy.layers import stack
from ..sessions.changes import Scope
from ..sessions.editing import Changes
from ..views.wording import describe_values, narrowing
from . import remarks, running
from .change import change, conclude, key_in, make, refuse_without_change
from .context import Context

_BUILT_IN = {
    THRIFTY: "never makes a subagent dearer, and caps its effort",
    OBSERVE: "changes and refuses nothing, and logs what your settings would have done",
}


async def setting(context: Context) -> None:
    name, *words = context.arguments
    Key(name, context.host.word, context.type).setting  # noqa: B018 (it refuses one that cannot be)
    if (agent := context.invocation.option("agent")) is not None:
        if (
            name != "effort"
            or len(words) != 1
            or {"for", "type"} & context.invocation.options.keys()
        ):
            raise UsageError("Usage: subagent-models effort LEVEL --agent ID")
        await running.set_effort(context, agent, words[0])
    elif name == "profile" and words:
        await _profile(context, *words)
    elif words:
        await change(context, lambda _: {name: " ".join(words)})
    else:
        _show(context, name)


def _show(context: Context, name: str) -> None:
    refuse_without_change(context)
    in_force, key = context.here.seat.in_force, Key(name, type=context.type)
    restricted = in_force.for_type(context.type)
    is_projects = context.session and restricted.layers.get(name) == "project"
    is_in_force = is_projects or (name == "profile" and context.here.profile)
    value = restricted.values[name] if is_in_force else context.values[name]
    place = key_in(context, context.scope, key, None).place
    ends = [
        each.until
        for each in map(key_of, context.scope.values)
        if each.place == place and each.until
    ]
    left = f", for {time_left(min(ends), time.time())} more" if ends else ""
    context.page.line(f"{name} is {show(value)}{narrowing(key)}{left}.")
    remarks.overrides(context, name)


async def _profile(context: Context, first: str, *rest: str) -> None:
    action, known = fold(first), [*PROFILE.words, *profiles_in(context.scope.config.values)]
    if len(rest) != (action in ("save", "delete")):
        raise UsageError("Usage: subagent-models profile NAME|off, or profile save|delete NAME")
    name = read_profile(rest[0] if rest else first)
    if rest and name in PROFILE.words:
        raise Refusal(f"{name} is built in. Give your profile another name.")
    if action != "save" and name not in known:
        raise Refusal(f"There is no profile {name}.{nearest(name, known)} `profiles` lists them.")
    if not rest:
        return await change(context, lambda _: {"profile": name})
    refuse_without_change(context)
    scope = Scope(context.scope.config, None)
    new = _to_save(context, scope, name) if action == "save" else {}

    def replaced(written: Values) -> Changes:
        if not new and name in (v for text, v in written.items() if key_of(text).name == "profile"):
            raise Refusal(f"The profile {name} is in use. First: profile off")
        return {text: None for text in written if key_of(text).profile == name} | new

    async with context.changing():
        outcome = await make(context, scope, replaced)
        context.state.changer.remember(
            list({scope.id: scope, context.scope.id: context.scope}.values()), [outcome.change]
        )
    done = f"has {count(len(new), 'value')} now, in" if new else "is deleted from"
    context.page.line(f"The profile {name} {done} {scope.config.path}.")
    await conclude(context, [], 0 if context.is_confined else outcome.retuned)


def _to_save(context: Context, scope: Scope, name: str) -> Values:
    """What a session has on top of the defaults, or else the defaults. Either with its profile."""
    written = scope.config.values
    if context.session:
        in_force = stack(context.host, written, context.session.own, {}, context.here.profile)
        in_force = in_force.observed or in_force
        every = in_force.values | in_force.typed
        own = ((key_of(k), every[k]) for k, layer in in_force.layers.items() if layer != "defaults")
        pairs = [
            (key_in(context, scope, key._replace(profile=name), v), v)
            for key, v in own
            if key.name != "profile"
        ]
    else:
        keys = sorted(map(key_of, written), key=lambda key: key.profile)
        lasting = (k for k in keys if k.profile in ("", context.values["profile"]) and not k.until)
        pairs = [
            (key._replace(profile=name), written[str(key)])
            for key in lasting
            if key.name != "profile"
        ]
        in_force = context.here.stacked()
        built_in = (key for key, layer in in_force.layers.items() if layer == f"profile {THRIFTY}")
        pairs += (
            (key_of(k)._replace(profile=name), (in_force.values | in_force.typed)[k])
            for k in built_in
        )
    pairs = [(key, value) for key, value in pairs if key.name != "paused" or value]
    if not pairs:
        raise Refusal("Nothing lasting is set here, so there is nothing to save.")
    return {str(key): value for key, value in pairs}


async def profiles(context: Context) -> None:
    written, active = context.scope.config.values, context.here.stacked().settings.profile
    about = dict(_BUILT_IN)
    for name in profiles_in(written):
        keys = ((key_of(text), value) for text, value in written.items())
        own = {str(key._replace(profile="")): value for key, value in keys if key.profile == name}
        said = "; ".join(describe_values(own, {}, time.time()))
        about[name] = count(len(own), "value") if context.is_confined else said
    context.page.table(("●" if name == active else "○", name, text) for name, text in about.items())
