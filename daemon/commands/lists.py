"""Commands on the lists: agent types, skills and rules."""

import time
from collections.abc import Collection
from typing import cast

from ...schemas.errors import Refusal, UsageError, nearest
from ...schemas.scopes import key_of
from ...schemas.settings import Settings, named
from ...schemas.text import count
from ...schemas.values import (
    Values,
    pick,
    read_days,
    read_name,
    read_rule,
    read_switch,
    show,
)
from ..policy import names
from ..policy.in_force import InForce
from ..views.lists import unused
from ..views.wording import describe_use, describe_values
from . import agent_types, remarks
from .change import change, refuse_without_change
from .context import Context


def _list(values: Values, name: str) -> list[str]:
    return cast("list[str]", values[name])


async def switch_one(context: Context) -> None:
    noun, (*words, state) = context.invocation.verb.name, context.arguments
    on, name = read_switch(state), read_name(" ".join(words))
    if noun == "agent":
        setting, naming, known = (
            "disabledAgents",
            context.here.seat.in_force.agent_naming,
            context.state.names.agent_types(context.here.seat),
        )
    else:
        setting, naming = "disabledSkills", context.state.names.skill_naming(context.here.seat)
        known = context.skills()
    # Nobody means one name by `a,b`, unless a session really has such a name.
    given = (
        [name]
        if name in known
        else cast("list[str]", named(setting, context.host).read(name)) or [name]
    )
    given = [read_name(each.lstrip("/!")) for each in given]

    def edit(now: Values) -> Values:
        return {setting: naming.switch(_list(now, setting), given, on)}

    await change(context, edit, f"The {noun} {', '.join(given)} is {show(on)}")
    if noun == "agent" and not on:
        await agent_types.hint(context, given)
    elif not on:
        remarks.unseen_skills(context, given)


def _with_unseen(known: Collection[str], disabled: list[str], naming: names.Naming) -> list[str]:
    """Also lists what is turned off but was never seen, so that it can be found and turned on."""
    return sorted([*known, *naming.unmatched(disabled, known)], key=str.lower)


async def agents(context: Context) -> None:
    known = context.state.names.agent_types(context.here.seat)
    if context.arguments:
        on = read_switch(context.arguments[0])

        def edit(now: Values) -> Values:
            off = names.AGENTS.switch(_list(now, "disabledAgents"), known, on=False)
            return {"disabledAgents": [] if on else off}

        return await change(context, edit, f"{count(len(known), 'agent type')} {show(on)}")
    refuse_without_change(context)
    in_force = context.here.seat.in_force
    disabled = [] if context.is_confined else in_force.settings.disabled_agents
    listed = _with_unseen(await agent_types.every(context), disabled, in_force.agent_naming)
    context.page.table(
        (name, show(not in_force.is_agent_off(name)), _own(in_force, name)) for name in listed
    )
    for host in agent_types.other_hosts(context):
        context.page.line(
            f"In {host.title}: {', '.join(await agent_types.every(context, host))}", "dim"
        )


def _own(in_force: InForce, type: str) -> str:
    """The settings that single this type out."""
    patterns = in_force.matching(type, in_force.patterns)
    keys = [(key_of(text), value) for text, value in in_force.typed.items()]
    own = {key.name: value for each in patterns for key, value in keys if key.type == each}
    rules = [
        f"rule {in_force.rules[each]}" for each in in_force.matching(type, tuple(in_force.rules))
    ]
    return "; ".join([*rules[-1:], *describe_values(own, {}, 0)])


async def skills(context: Context) -> None:
    known, settings = (
        context.skills(),
        context.here.seat.in_force.for_type(context.type).settings,
    )
    if context.arguments:
        return await _switch_many_skills(context, known, settings)
    refuse_without_change(context)
    naming = context.state.names.skill_naming(context.here.seat)
    is_off, now = naming.off(settings.disabled_skills), time.time()
    if context.is_confined and known:  # any session dates a skill, and may have named others
        return context.page.table((name, show(not is_off(name))) for name in sorted(known))
    listed = [] if context.is_confined else _with_unseen(known, settings.disabled_skills, naming)
    if not listed:
        return context.page.line("No skill has been seen yet. Start a session, or run `backfill`.")
    rows = ((n, show(not is_off(n)), describe_use(known.get(n, 0), now)) for n in listed)
    context.page.table(rows, head=("skill", "", "last use"))


async def _switch_many_skills(context: Context, known: dict[str, float], s: Settings) -> None:
    action, *rest = context.arguments
    action = pick(action, ("on", "off", "off-unused"))
    if rest and action != "off-unused":
        raise UsageError(f"Usage: subagent-models {context.invocation.verb.usage}")
    if action == "on":
        return await change(context, lambda _: {"disabledSkills": []}, "Every skill is on")
    naming = context.state.names.skill_naming(context.here.seat)
    chosen, headline = list(known), f"{count(len(known), 'skill')} off"
    if action == "off-unused":
        days = read_days(rest[0]) if rest else s.stale_days
        is_off = naming.off(s.disabled_skills)
        chosen = [name for name in unused(known, days, time.time()) if not is_off(name)]
        if not chosen:
            return context.page.line(f"No skill that is on has gone unused for {days} days.")
        headline = f"{count(len(chosen), 'skill')} unused for {days}+ days turned off"
    others = [*known, *(() if context.is_confined else context.state.names.skills(None))]

    def edit(now: Values) -> Values:
        disabled = _list(now, "disabledSkills")
        return {"disabledSkills": naming.switch_off_exactly(disabled, chosen, others)}

    await change(context, edit, headline)
    if action == "off-unused":
        context.page.line(", ".join(sorted(chosen)))


async def rule(context: Context) -> None:
    pattern, *words = context.arguments
    pattern = read_name(pattern)
    new = (
        None
        if [word.strip().lower() for word in words] == ["off"]
        else str(read_rule(" ".join(words), context.host))
    )

    def edit(now: Values) -> Values:
        old = cast("dict[str, str]", now["rules"])
        kept = {other: value for other, value in old.items() if other.lower() != pattern.lower()}
        return {"rules": kept | ({pattern: new} if new else {})}

    if new is None and edit(context.values)["rules"] == (old := context.values["rules"]):
        guess = nearest(pattern, cast("dict[str, str]", old))
        raise Refusal(f"There is no rule for {pattern}.{guess}")
    await change(context, edit, f"The rule for {pattern} is {new or 'removed'}")
    await agent_types.hint(context, [pattern] if new else [])


async def rules(context: Context) -> None:
    if context.arguments:
        return await change(context, lambda _: {"rules": " ".join(context.arguments)})
    refuse_without_change(context)
    listed = context.here.seat.in_force.rules
    context.page.table((pattern, str(listed[pattern])) for pattern in sorted(listed))
    if not listed:
        context.page.line("No rules. `rule TYPE MODEL EFFORT` sets one.")
