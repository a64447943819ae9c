"""Claude Code's own settings that beat a verdict of ours."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....client.setup.findings import Finding, our_command
from ....machine import whereabouts
from ....schemas.hosts import CLAUDE_CODE
from ....schemas.messages import Join
from ...relay.offline import Offline
from ..processes import of_shell
from ..reading import table
from .account import Account
from .native import Native, NativeSettings

if TYPE_CHECKING:
    from ....daemon.policy.models import Models

LARGE = 8000


def _models_here(account: Account) -> "Models":
    """The rules that a session started in this folder would be under."""
    host = of_shell(os.getcwd(), account.folder)
    return Offline(host.place(Join("", "/", where=whereabouts.ours()))).models


def large_listings(account: Account, sizes: dict[str, int]) -> Iterator[Finding]:
    """The project's own are not counted, as the probe runs elsewhere."""
    values = _models_here(account).in_force.values
    large = {name: size for name, size in sizes.items() if size > LARGE and values[name] == "on"}
    if large:
        text = f"listings add about {sum(large.values()) // 1000} kB to each request of a subagent"
        commands = " and ".join(our_command(name, "off") for name in large)
        yield Finding("note", text, f"If subagents need not choose among them, run {commands}.")


def _covers(models: "Models", listed: str, model: str) -> bool:
    """An alias stands for its whole family, and an id for those that begin with it."""
    if listed in CLAUDE_CODE.aliases or model in CLAUDE_CODE.aliases:
        return models.catalogue.family(listed) == models.catalogue.family(model)
    return model.lower().startswith(listed.lower())


def _available_models(lists: list[Native], models: "Models") -> Iterator[Finding]:
    """The user's lists add up, and a managed one replaces them."""
    lists = [each for each in lists if each.is_managed][-1:] or lists
    listed = [model for each in lists for model in each.value]
    settings, rules = models.in_force.settings, models.in_force.rules.values()
    named = settings.pin, settings.over_budget, *(rule.model for rule in rules), *settings.fallback
    targets = (
        m for m in (settings.default_model, *named) if m and m not in ("off", "deny", "parent")
    )
    missing = ", ".join({m: 0 for m in targets if not any(_covers(models, x, m) for x in listed)})
    text = "cancels any move to a model that it does not list"
    if lists and missing:
        yield Finding("FAIL", f"{lists[-1]} {text}", lists[-1].fix(f"add {missing} to {lists[-1]}"))
    elif lists:
        fix = lists[-1].fix("list there each model that a pin, rule or fallback names")
        yield Finding("note", f"{lists[-1]} {text}", fix)


def _mapped_default(models: "Models") -> Iterator[Finding]:
    default, catalogue = models.in_force.settings.default_model, models.catalogue
    overrides = catalogue.environment.overrides
    newest = (own for own in overrides if default in own and catalogue.is_newest(own))
    family = catalogue.family(next(newest, default))
    if (
        default in CLAUDE_CODE.aliases
        and family in CLAUDE_CODE.aliases
        and not models.in_force.is_on(family)
    ):
        fix = f"Remove that mapping, or run {our_command(family, 'on')}."
        text = (
            f"a variable or modelOverrides maps {default}, the default, to {family}, which is off"
        )
        yield Finding("FAIL", text, fix)


def _caps(native: NativeSettings, models: "Models") -> Iterator[Native]:
    """For every model, and for single ones that subagents may use."""
    yield from native.everywhere("maxEffortLevel")
    for found in native.everywhere("modelSettings"):
        for model, own in table(found.value).items():
            if models.allows(model):
                cap = table(own).get("maxEffortLevel")
                yield Native(f"modelSettings.{model}.maxEffortLevel", cap, found.place)


def _effort_caps(caps: list[Native], effort: str) -> Iterator[Finding]:
    """The lowest cap holds, wherever it is set."""
    for cap in (each for each in caps if each.value in CLAUDE_CODE.levels[:-1]):
        text = f"{cap} caps effort at {cap.value}"
        if effort in CLAUDE_CODE.levels and CLAUDE_CODE.levels.index(
            effort
        ) > CLAUDE_CODE.levels.index(cap.value):
            yield Finding("FAIL", text, f"Run {our_command('effort', cap.value)}.")
        else:
            yield Finding("note", text)


def overrides(native: NativeSettings, account: Account, *, has_mod: bool) -> Iterator[Finding]:
    """The mod rewrites each request, so it outlasts two variables that beat the settings hook."""
    models = _models_here(account)
    effort = models.in_force.settings.effort
    yield from _available_models(native.everywhere("availableModels"), models)
    yield from _mapped_default(models)
    yield from _effort_caps(list(_caps(native, models)), effort)
    body = native.on("CLAUDE_CODE_EXTRA_BODY")
    if body and re.search(r'"(model|effort)"', str(body.value)):
        yield Finding("FAIL", f"{body} overrides the model or effort of every request", body.fix())
    for name, what in (("SUBAGENT_MODEL_FORCE", "model"), ("EFFORT_LEVEL", "effort")):
        if not (found := native.on(f"CLAUDE_CODE_{name}")):
            continue
        if has_mod:
            yield Finding(
                "note", f"{found} sets the {what} of subagents' web searches", found.fix()
            )
        else:
            level = "note" if (what, effort) == ("effort", "inherit") else "FAIL"
            yield Finding(level, f"{found} overrides the settings hook's {what}", found.fix())
    for name, what in (
        ("advisorModel", "advisor"),
        ("CLAUDE_CODE_WEB_SEARCH_MODEL", "web searches"),
    ):
        if (found := native.on(name)) and not models.allows(str(found.value)):
            text = f"{found} puts a subagent's {what} on {found.value}, which is off"
            yield Finding("note", f"{text}; no hook governs that", found.fix())
