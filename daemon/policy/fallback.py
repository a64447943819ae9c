"""Where a subagent goes when a model fails: the user's fallbacks, and the way back from a move."""

from ...schemas.messages import Load
from ...schemas.records import Origin, Reason
from .families import CHEAPEST_FIRST
from .faults import Fault
from .layers import because
from .models import Choice, Models

COOLDOWN_SECONDS = 60
UNSERVED_SECONDS = 900


def _is_cooling(models: Models, model: str, load: Load) -> bool:
    cooldown = load.cooling.get(models.key(model)) if load.cooling else None
    return bool(cooldown and cooldown.until > load.now)


def _alternatives(models: Models, failing: str, origin: Origin) -> list[str]:
    """In order of preference. Our own move must not be why a subagent ends, so that is undone."""
    settings, own = models.policy.settings, origin.model
    listed = list(filter(models.allows, settings.fallback))
    if own is None or models.key(own) == models.key(failing):
        return listed
    at = models.price(settings.default_model) or 0
    nearest_first = (settings.default_model, *CHEAPEST_FIRST[at::-1], *CHEAPEST_FIRST[at + 1 :])
    others = list(filter(models.allows, (own, *nearest_first)))
    if not models.forbids(own):
        others = [m for m in others if not (origin.inherited and models.may_cost_more(m, own))]
        others.append(own)
    if origin.dearest:
        others = [model for model in others if not models.may_cost_more(model, origin.dearest)]
    return listed + others


def _reason(models: Models, model: str, rule: str) -> Reason:
    is_listed = model in models.policy.settings.fallback
    return because(models.policy, "fallback", rule) if is_listed else Reason(rule)


def away_from_failing(models: Models, choice: Choice, origin: Origin, load: Load) -> Choice:
    """Spares a subagent a model that has just failed another."""
    if choice.model is None or not (models.unserved or load.cooling):
        return choice
    key = models.key(choice.model)
    if key in models.unserved:
        rule, others = f"{key} is not served", _alternatives(models, choice.model, origin)
    elif _is_cooling(models, choice.model, load) and not choice.pinned:
        rule = f"{key} failed a moment ago"
        listed = filter(models.allows, models.policy.settings.fallback)
        others = [model for model in listed if not _is_cooling(models, model, load)]
    else:
        return choice
    for model in others:
        if models.key(model) not in models.unserved:
            reason = _reason(models, model, rule)
            return Choice(model, reason, exact=True, over_budget=choice.over_budget)
    return choice


def after_failure(
    models: Models, tried: list[str], fault: Fault, origin: Origin, load: Load
) -> Choice | None:
    """The next model to try. One that failed another subagent is still better than giving up."""
    failed = list(map(models.key, tried))
    if len(set(failed)) < len(failed):  # it went back to the first, and that failed again
        return None
    left = [m for m in _alternatives(models, tried[0], origin) if models.key(m) not in failed]
    if not left and fault != "limited or down" and failed[0] not in (failed[-1], *models.unserved):
        left = tried[:1]  # so that it ends, if it must, with the error that it would have had
    if not left:
        return None
    model = min(
        left, key=lambda m: (models.key(m) in models.unserved, _is_cooling(models, m, load))
    )
    return Choice(model, _reason(models, model, f"{failed[-1]} is {fault}"), exact=True)
