"""Whether a spawn may start, and on which model. This is the order of precedence."""

from typing import NamedTuple

from ...schemas.messages import Load, Spawn
from ...schemas.records import Binding, Origin, Reason
from . import asked
from . import models as model_rules
from .fallback import away_from_failing
from .layers import because
from .limits import BUDGETS, REFUSALS, Gauge
from .models import Choice, Models
from .names import off_agents


class Denial(NamedTuple):
    message: str
    reason: Reason
    can_wait: bool = False


def refuse_type(models: Models, type: str) -> Denial | None:
    disabled = models.policy.settings.disabled_agents
    if not disabled or not off_agents(disabled)(type):
        return None
    message = f"The agent type {type} is turned off. Use another type, or do the work yourself."
    return Denial(message, because(models.policy, "disabledAgents", f"{type} is off"))


def admit(
    models: Models, spawn: Spawn, parent: Binding | None, gauges: list[Gauge], load: Load
) -> Choice | Denial:
    policy, settings = models.policy, models.policy.settings
    if spawn.wake:  # refusing would strand work that is under way
        return Choice(None, model_rules.AS_ASKED)
    if settings.paused:
        return Denial(REFUSALS["paused"], because(policy, "paused", "paused"))
    if spawn.resume:
        choice = refuse_type(models, spawn.type) or Choice(None, model_rules.AS_ASKED)
    else:
        choice = refuse_type(models, spawn.type) or _choose(models, spawn, parent, load)

    for gauge in gauges:
        if isinstance(choice, Denial):
            break
        if not gauge.reached or (spawn.resume and gauge.name != "maxRunning"):
            continue
        reason = because(policy, gauge.name, f"{gauge.name} {gauge.limit} is reached")
        if gauge.name in BUDGETS and _may_run_over_budget(models, spawn, choice):
            cheap = Choice(settings.over_budget, reason, over_budget=True)
            choice = choice if spawn.fork else cheap
        else:
            # A nested workflow's parent holds a slot, so waiting there could last for ever.
            can_wait = gauge.name == "maxRunning" and spawn.workflow and not spawn.parent
            choice = Denial(REFUSALS[gauge.name], reason, can_wait)
    return choice


def _may_run_over_budget(models: Models, spawn: Spawn, choice: Choice) -> bool:
    model = models.policy.settings.over_budget
    if model == "deny" or not models.allows(model):
        return False
    return not spawn.fork or models.key(choice.model or "") == models.key(model)


def _choose(models: Models, spawn: Spawn, parent: Binding | None, load: Load) -> Choice | Denial:
    settings = models.policy.settings
    default = settings.default_model
    if spawn.fork:
        model = parent.model if parent else spawn.parent_model
        pinned = bool(parent and parent.pinned)
        if settings.forks == "deny" and not models.allows(model):
            message = (
                f"A fork would run on {model}, which is turned off for subagents. "
                f'Start an ordinary subagent with model "{default}" and brief it instead.'
            )
            return Denial(message, because(models.policy, "forks", "forks deny"))
        return Choice(model, model_rules.INHERITED, pinned)

    choice = models.required(spawn.type, parent)
    if choice is None:
        named = asked.named(spawn)
        if named and settings.off_action == "deny" and not models.allows(named):
            message = f'{named} is turned off for subagents. Use model "{default}" instead.'
            return Denial(message, models.is_off(named))
        choice = Choice(asked.expected(spawn), model_rules.AS_ASKED)
    origin = origin_of(models, spawn, parent)
    # The host has not heard that a parent went on with another model, and would pass on its own.
    rescued = parent if models.unserved and parent and parent.model != parent.host_model else None
    if rescued and choice == Choice(rescued.host_model, model_rules.AS_ASKED):
        choice = Choice(rescued.model, Reason("its parent's model"), exact=True)
    choice = away_from_failing(models, models.onto_allowed(choice, origin), origin, load)
    if rescued and choice.model == models.family(rescued.model):
        return choice._replace(model=rescued.model)
    return choice


def origin_of(
    models: Models, spawn: Spawn, parent: Binding | None, resolved: str | None = None
) -> Origin:
    """`resolved` is the model that the host chose, if we left that to it."""
    model = resolved or asked.expected(spawn)
    inherited = spawn.fork or asked.inherits(spawn)
    if inherited is None:
        inherited = model is not None and models.key(model) == models.key(spawn.parent_model)
    if inherited and parent and parent.origin.model and model == parent.host_model:
        return Origin(parent.origin.model, parent.origin.inherited)  # whatever we made of that
    return Origin(model, inherited)
