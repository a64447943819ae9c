"""Whether a spawn may start, and on which model. This is the order of precedence."""

from typing import NamedTuple

from ...schemas.environment import Definition
from ...schemas.hosts import Host
from ...schemas.messages import Load, Spawn, Step, Verdict
from ...schemas.records import Binding, Entry, Origin, Reason
from . import asked
from .effects import Effects
from .fallback import away_from_failing
from .in_force import InForce
from .limits import RUNNING, SPAWNS, STOP, YOURSELF, Gauge
from .models import AS_ASKED, INHERITED, Choice, Models


class Denial(NamedTuple):
    message: str
    reason: Reason
    waits_for: Gauge | None = None
    """The one that is full, if a free slot would cure this."""

    def given(self, entry: Entry, effects: Effects) -> Verdict:
        entry.reason = self.reason
        effects.entries.append(entry)
        return Verdict(deny=self.message)


def refuse_type(in_force: InForce, type: str) -> Denial | None:
    if not in_force.settings.disabled_agents or not in_force.is_agent_off(type):
        return None
    message = f"The agent type {type} is turned off. Use another type, or do the work yourself."
    return Denial(message, in_force.because("disabledAgents", f"{type} is off"))


def admit(
    models: Models, spawn: Spawn, parent: Binding | None, gauges: list[Gauge], load: Load
) -> Choice | Denial:
    in_force, settings = models.in_force, models.in_force.settings
    if spawn.wake:  # refusing would strand work that is under way
        return Choice(None, AS_ASKED)
    if in_force.refusal:
        return Denial(f"{in_force.refusal} {STOP}", Reason(in_force.refusal, "environment"))
    if settings.paused:
        return Denial(
            f"The user has paused new subagents. {YOURSELF}", in_force.because("paused", "paused")
        )
    if parent and parent.finish:
        return Denial(parent.finish.note, parent.finish.reason)
    most = settings.max_depth
    if isinstance(most, int) and depth_of(spawn, parent) > most and not spawn.resume:
        message = "The user does not allow subagents to nest this deep. Do the work yourself."
        return Denial(message, in_force.because("maxDepth", f"maxDepth {most} is reached"))
    if spawn.resume:
        choice = refuse_type(in_force, spawn.type) or Choice(None, AS_ASKED)
    else:
        choice = refuse_type(in_force, spawn.type) or _choose(models, spawn, parent, load)

    # What waiting would cure comes last, and a type's own queue before the general one.
    reached = (each for each in gauges if each.reached)
    for gauge in sorted(reached, key=lambda each: (each.limit is RUNNING, not each.type)):
        limit, reason = gauge.limit, in_force.reached(gauge)
        if isinstance(choice, Denial):
            break
        if limit.is_budget and _may_run_over_budget(models, spawn, choice):
            stays = spawn.fork or spawn.resume  # a resume is moved at its first request
            choice = choice if stays else _past_budget(models, spawn, choice, reason)
        elif not (spawn.resume and limit is SPAWNS):
            refusal = (
                f"For subagents of this type: {limit.refusal}" if gauge.type else limit.refusal
            )
            choice = Denial(refusal, reason, gauge if limit is RUNNING else None)
    return choice


def subject_of(spawn: Spawn, parent: Binding | None) -> str:
    """The type whose settings it is under. A subagent's fork is under that subagent's."""
    return (spawn.fork and parent and parent.role) or spawn.type


def depth_of(spawn: Spawn, parent: Binding | None) -> int:
    return parent.depth + 1 if parent else 2 if spawn.parent else 1


def _past_budget(models: Models, spawn: Spawn, choice: Choice, reason: Reason) -> Choice:
    """Being over budget is no reason to raise one that only inherits."""
    model, price = models.in_force.settings.over_budget, models.catalogue.price
    ours, theirs = price(choice.model or model), price(model)
    if asked.inherits(spawn) and ours is not None and theirs is not None and ours < theirs:
        return choice._replace(over_budget=True)
    return Choice(model, reason, over_budget=True)


def _may_run_over_budget(models: Models, spawn: Spawn, choice: Choice) -> bool:
    model = models.in_force.settings.over_budget
    if model == "deny" or not models.allows(model):
        return False
    is_on_it = models.catalogue.key(choice.model or "") == models.catalogue.key(model)
    return not spawn.fork or bool(spawn.resume) or is_on_it


def _choose(models: Models, spawn: Spawn, parent: Binding | None, load: Load) -> Choice | Denial:
    settings = models.in_force.settings
    default = settings.default_model
    if spawn.fork:
        model = parent.model if parent else spawn.parent_model
        pinned = bool(parent and parent.pinned)
        if settings.forks == "deny" and not models.allows(model):
            message = (
                f"A fork would run on {model}, which is turned off for subagents. "
                f'Start an ordinary subagent with model "{default}" and brief it instead.'
            )
            return Denial(message, models.in_force.because("forks", "forks deny"))
        return Choice(model, INHERITED, pinned)

    choice = models.required(spawn.type, parent, spawn.parent_model)
    if choice is None:
        named = asked.named(models.catalogue.host, spawn)
        if named and settings.off_action == "deny" and not models.allows(named):
            return _refuse_model(models, named, spawn)
        choice = Choice(asked.expected(models.catalogue.host, spawn), AS_ASKED)
    origin = origin_of(models, spawn, parent)
    # The host has not heard that a parent went on with another model, and would pass on its own.
    is_unheard = parent and parent.model != parent.host_model and models.catalogue.host.binds_lines
    rescued = parent if models.unserved and is_unheard else None
    if rescued and choice == Choice(rescued.host_model, AS_ASKED):
        choice = Choice(rescued.model, Reason("its parent's model"), exact=True)
    choice = models.onto_allowed(choice, origin, spawn.parent_model)
    if not (models.default or choice.pinned) and choice.model and not models.allows(choice.model):
        return _refuse_model(models, choice.model, spawn)
    choice = away_from_failing(models, models.cheapened(spawn.type, choice), origin, load)
    if rescued and choice.model == models.catalogue.family(rescued.model):
        return choice._replace(model=rescued.model)
    return choice


def _refuse_model(models: Models, model: str, spawn: Spawn) -> Denial:
    other = models.instead_of(model, spawn.parent_model)
    advice = f'Use model "{other}" instead.' if other else YOURSELF
    return Denial(f"{model} is turned off for subagents. {advice}", models.is_off(model))


def origin_of(
    models: Models, spawn: Spawn, parent: Binding | None, resolved: str | None = None
) -> Origin:
    """`resolved` is the model that the host chose, if we left that to it."""
    model = resolved or asked.expected(models.catalogue.host, spawn)
    inherited = spawn.fork or asked.inherits(spawn)
    if inherited is None:
        inherited = model is not None and models.catalogue.key(model) == models.catalogue.key(
            spawn.parent_model
        )
    if inherited and parent and parent.origin.model and model == parent.host_model:
        return Origin(parent.origin.model, parent.origin.inherited)  # whatever we made of that
    return Origin(model, inherited)


def rewrite(models: Models, spawn: Spawn, outcome: Choice | Denial) -> str | None:
    """The model to put on a spawn, unless it would get that one anyway."""
    if isinstance(outcome, Denial) or spawn.fork:
        return None
    wanted = asked.expected(models.catalogue.host, spawn)
    return None if wanted and models.as_sent(outcome, wanted) == wanted else outcome.model


def by_alias(models: Models, spawn: Spawn, outcome: Choice | Denial) -> Choice | Denial:
    """For a hook that can set no full id, which then goes by its family."""
    model, aliases = rewrite(models, spawn, outcome), models.catalogue.host.aliases
    if isinstance(outcome, Denial) or model is None or model in aliases:
        return outcome
    if (family := models.catalogue.family(model)) in aliases:
        return outcome._replace(model=family, pinned=True, exact=False)
    return Denial(f"A settings hook cannot start a subagent on {model}.", outcome.reason)


def as_spawn(host: Host, step: Step) -> Spawn:
    """For a subagent that was never announced. Its model is not named, so deny mode moves it."""
    defined = Definition("inherit" if step.model == step.parent_model else step.model)
    type, parent_model = step.type or host.workflow_type, step.parent_model or step.model
    spawn = Spawn(step.agent, type, parent_model, "", defined)
    spawn.parent, spawn.fork = step.parent, host.binds_lines and step.type == host.fork_type
    spawn.workflow = not step.type
    return spawn
