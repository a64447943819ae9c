"""Where a subagent goes when a model fails: the user's fallbacks, and the way back from a move."""

import re

from ...schemas.hosts import Fault, Host
from ...schemas.messages import Load
from ...schemas.records import Origin, Reason
from .models import Choice, Models

COOLDOWN_SECONDS = 60
UNSERVED_SECONDS = 900


def fault_in(host: Host, error: str) -> Fault | None:
    """None for a bad request, a bad key or a dead network: any model would fail the same way."""
    for words, fault in host.faults:
        if re.search(words, error[:1000], re.IGNORECASE):
            return fault
    return None


def _is_cooling(models: Models, model: str, load: Load) -> bool:
    cooldown = load.cooling.get(models.catalogue.key(model)) if load.cooling else None
    return bool(cooldown and cooldown.until > load.now)


def _alternatives(models: Models, failing: str, origin: Origin) -> list[str]:
    """In order of preference. Our own move must not be why a subagent ends, so that is undone."""
    settings, own = models.in_force.settings, origin.model
    listed = list(filter(models.allows, settings.fallback))
    if own is None or models.catalogue.key(own) == models.catalogue.key(failing):
        return listed
    default = models.default
    nearest_first = (default, *models.catalogue.nearest_to(default)) if default else ()
    others = list(filter(models.allows, (own, *nearest_first)))
    if not models.forbids(own):
        others = [
            m for m in others if not (origin.inherited and models.catalogue.may_cost_more(m, own))
        ]
        others.append(own)
    if origin.dearest:
        others = [
            model for model in others if not models.catalogue.may_cost_more(model, origin.dearest)
        ]
    return listed + others


def _reason(models: Models, model: str, rule: str) -> Reason:
    is_listed = model in models.in_force.settings.fallback
    return models.in_force.because("fallback", rule) if is_listed else Reason(rule)


def away_from_failing(models: Models, choice: Choice, origin: Origin, load: Load) -> Choice:
    """Spares a subagent a model that has just failed another."""
    if choice.model is None or not (models.unserved or load.cooling):
        return choice
    key = models.catalogue.key(choice.model)
    if key in models.unserved:
        rule, others = f"{key} is not served", _alternatives(models, choice.model, origin)
    elif _is_cooling(models, choice.model, load) and not choice.pinned:
        rule = f"{key} failed a moment ago"
        listed = filter(models.allows, models.in_force.settings.fallback)
        others = [model for model in listed if not _is_cooling(models, model, load)]
    else:
        return choice
    for model in others:
        if models.catalogue.key(model) not in models.unserved:
            reason = _reason(models, model, rule)
            return Choice(model, reason, exact=True, over_budget=choice.over_budget)
    return choice


def after_failure(
    models: Models, tried: list[str], fault: Fault, origin: Origin, load: Load
) -> Choice | None:
    """The next model to try. One that failed another subagent is still better than giving up."""
    failed = list(map(models.catalogue.key, tried))
    if len(set(failed)) < len(failed):  # it went back to the first, and that failed again
        return None
    left = [
        m for m in _alternatives(models, tried[0], origin) if models.catalogue.key(m) not in failed
    ]
    if fault == "refusing the request" and len(tried) == 1:
        left = [model for model in left if model == origin.model]
    if not left and fault != "limited or down" and failed[0] not in (failed[-1], *models.unserved):
        left = tried[:1]  # so that it ends, if it must, with the error that it would have had
    if not left:
        return None
    model = min(
        left,
        key=lambda m: (models.catalogue.key(m) in models.unserved, _is_cooling(models, m, load)),
    )
    return Choice(model, _reason(models, model, f"{failed[-1]} is {fault}"), exact=True)
