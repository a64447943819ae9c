"""Claude Code's own settings that beat a verdict of ours."""

import re
from collections.abc import Iterator

from ..schemas.values import FAMILIES, LEVELS, Values
from .claude_settings import Native, NativeSettings
from .findings import Finding, our_command


def _family(model: str) -> str | None:
    return next(
        (word for word in re.findall("[a-z]+", model.lower())[::-1] if word in FAMILIES), None
    )


def _is_off(model: str, ours: Values) -> bool:
    default, family = str(ours["defaultModel"]), _family(model)
    return default not in (model, family) and not ours[family or "otherModels"]


def _covers(listed: str, model: str) -> bool:
    """An alias stands for its whole family, and an id for those that begin with it."""
    if listed in FAMILIES or model in FAMILIES:
        return _family(listed) == _family(model)
    return model.lower().startswith(listed.lower())


def _available_models(lists: list[Native], default: str) -> Iterator[Finding]:
    """The user's lists add up, and a managed one replaces them."""
    lists = [each for each in lists if each.is_managed][-1:] or lists
    text = "cancels any move to a model that it does not list"
    if any(_covers(listed, default) for each in lists for listed in each.value):
        fix = lists[-1].fix("list there each model that a pin, rule or fallback names")
        yield Finding("note", f"{lists[-1]} {text}", fix)
    elif lists:
        fix = lists[-1].fix(f"add {default} to {lists[-1]}")
        yield Finding("FAIL", f"{lists[-1]} {text}", fix)


def _effort_caps(caps: list[Native], effort: str) -> Iterator[Finding]:
    """The lowest cap holds, wherever it is set."""
    for cap in (each for each in caps if each.value in LEVELS[:-1]):
        text = f"{cap} caps effort at {cap.value}"
        if effort in LEVELS and LEVELS.index(effort) > LEVELS.index(cap.value):
            yield Finding("FAIL", text, f"Run {our_command('effort', cap.value)}.")
        else:
            yield Finding("note", text)


def overrides(native: NativeSettings, ours: Values, *, has_mod: bool) -> Iterator[Finding]:
    """The mod rewrites each request, so it outlasts two variables that beat the settings hook."""
    yield from _available_models(native.everywhere("availableModels"), str(ours["defaultModel"]))
    yield from _effort_caps(native.everywhere("maxEffortLevel"), str(ours["effort"]))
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
            level = "note" if ours.get(what) == "inherit" else "FAIL"
            yield Finding(level, f"{found} overrides the settings hook's {what}", found.fix())
    for name, what in (
        ("advisorModel", "advisor"),
        ("CLAUDE_CODE_WEB_SEARCH_MODEL", "web searches"),
    ):
        if (found := native.on(name)) and _is_off(str(found.value), ours):
            text = f"{found} puts a subagent's {what} on {found.value}, which is off"
            yield Finding("note", f"{text}; no hook governs that", found.fix())
