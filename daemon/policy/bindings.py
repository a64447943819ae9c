"""How one subagent's binding is made, and each way in which it can change afterwards."""

from collections.abc import Callable

from msgspec.structs import replace

from ...schemas.messages import Load, Served, Spawn, Step
from ...schemas.records import Agent, Binding, Entry, Origin, Reason
from .admission import depth_of, origin_of, rewrite
from .asked import expected
from .effort import choose_effort, under_ceiling
from .fallback import away_from_failing
from .models import AS_ASKED, HOST_FALLBACK, NOT_RAISED, Choice, Models
from .sharing import shared


def bind(
    models: Models,
    id: str,
    spawn: Spawn,
    choice: Choice,
    host_model: str,
    parent: Binding | None,
    announced: bool = True,
) -> Binding:
    """The binding of a subagent that has just started. Its first step settles the effort."""
    type, host_model = shared(spawn.type), shared(host_model)
    dearest = choice.model if choice.over_budget else None
    if choice.reason in (AS_ASKED, NOT_RAISED):  # the host has the last word on what was asked
        choice = Choice(None, AS_ASKED)
    is_hosts_own = not (announced and rewrite(models, spawn, choice))
    origin = origin_of(models, spawn, parent, host_model if is_hosts_own else None)
    # Where a rewrite hid it, the parent's is the best guess, and one that is served.
    origin = shared(Origin(origin.model or spawn.parent_model, origin.inherited, dearest))
    asked = (not is_hosts_own and expected(models.catalogue.host, spawn)) or host_model
    binding = Binding(
        id,
        type,
        models.as_sent(choice, host_model),
        shared(choice.reason),
        host_model,
        parent=spawn.parent,
        asked_model=shared(spawn.model or asked),
        asked_effort=spawn.effort,
        pinned=choice.pinned,
        origin=origin,
        depth=depth_of(spawn, parent),
        parent_model=shared(spawn.parent_model) or None,
        workflow=spawn.workflow_run or (parent and parent.workflow),
    )
    if not spawn.fork:
        binding.role = type
        binding.moved = models.as_sent(choice, asked) != asked
        # Where we set the effort of this call or the parent's, the host has lost what was asked.
        defined = spawn.definition and spawn.definition.effort
        inherited = parent and parent.asked_effort
        if spawn.effort_replaced or (inherited and spawn.definition):
            binding.asked_effort = spawn.effort or defined or inherited or spawn.parent_effort
    elif parent:
        binding.role = parent.role
        binding.asked_effort, binding.own_effort = parent.asked_effort, parent.own_effort
        binding.effort, binding.effort_reason = parent.effort, parent.effort_reason
    return binding


def settle(models: Models, binding: Binding, step: Step, load: Load, *, resumed: bool) -> None:
    """Makes a binding right for the request that the host is about to send."""
    is_new = binding.effort_reason is None
    if step.model != binding.host_model:
        _follow_host(models, binding, step)
    binding.host_effort = shared(step.effort)
    if is_new and binding.role is not None:
        move(models, binding, _placed(models, binding, load))
    elif resumed:
        leave_off_model(models, binding)
    if is_new or models.in_force.settings.apply_to_running:
        refresh_efforts(lambda _: models, [binding])
    elif resumed and binding.effort_reason:
        capped = under_ceiling(models, binding.effort, binding.effort_reason)
        binding.effort, binding.effort_reason = capped
    _fit_effort(models, binding)


def _follow_host(models: Models, binding: Binding, step: Step) -> None:
    """Mid-run, a new model is the host's fallback, and moving back would defeat it."""
    before, binding.host_model = binding.host_model, step.model
    # Told that a model is not served, the host tries older generations of the one that it chose.
    stays_in_family = models.catalogue.family(before) == models.catalogue.family(step.model)
    is_misled = stays_in_family and binding.model != before
    if is_misled and not step.first:
        binding.asked_effort = binding.asked_effort or binding.host_effort
    if binding.role is None and not binding.moved:
        binding.model = step.model
    elif step.first:
        binding.model = models.as_sent(Choice(binding.model, binding.model_reason), step.model)
    elif not is_misled and (not models.forbids(step.model) or stays_in_family):
        binding.model, binding.model_reason = step.model, HOST_FALLBACK
        binding.pinned &= stays_in_family


def _fit_effort(models: Models, binding: Binding) -> None:
    binding.effective = models.catalogue.effort_as_sent(binding.effort, binding.model)
    binding.is_fitted = models.catalogue.host.lists_models
    binding.needs_input = models.catalogue.effort_needs_input(binding.model)


def refresh_efforts(models_for: Callable[[str], Models], bindings: list[Binding]) -> list[Binding]:
    """Returns those whose level changed. Most are alike, so each case is worked out once."""
    chosen: dict[object, tuple[str | None, Reason, str | None]] = {}
    changed: list[Binding] = []
    for binding in bindings:
        asked = binding.asked_effort or binding.host_effort
        case = binding.role, asked, binding.own_effort, binding.model
        if case not in chosen:
            models = models_for(binding.subject)
            if asked is None and (
                models.in_force.settings.max_effort != "off" or models.in_force.wishes
            ):
                asked = models.catalogue.default_effort(binding.model)
            level, reason = choose_effort(models, binding.role, asked, binding.own_effort)
            chosen[case] = level, reason, models.catalogue.effort_as_sent(level, binding.model)
        before = binding.effort
        binding.effort, binding.effort_reason, binding.effective = chosen[case]
        if binding.effort != before:
            changed.append(binding)
    return changed


def is_on_off_model(models: Models, binding: Binding) -> bool:
    """Pinned subagents and forks of the main conversation are where they are meant to be."""
    if binding.pinned or binding.own_model or binding.role is None or models.allows(binding.model):
        return False
    return models.catalogue.key(
        _placed(models, binding, Load()).model or ""
    ) != models.catalogue.key(binding.model)


def leave_off_model(models: Models, binding: Binding) -> bool:
    is_off = is_on_off_model(models, binding)
    return is_off and move(models, binding, _placed(models, binding, Load()))


def onto_required(models: Models, binding: Binding, parent: Binding | None) -> None:
    """To where the pin or a rule would put it now, or else off a turned-off model."""
    binding.own_model = False
    choice = binding.role is not None and models.required(
        binding.role, parent, binding.parent_model
    )
    if choice and (choice.pinned or not binding.pinned):
        choice = models.cheapened(binding.subject, models.onto_allowed(choice, binding.origin))
        move(models, binding, away_from_failing(models, choice, binding.origin, Load()))
        binding.pinned = choice.pinned
    leave_off_model(models, binding)


def _placed(models: Models, binding: Binding, load: Load) -> Choice:
    now = Choice(binding.model, binding.model_reason, binding.pinned)
    allowed = models.cheapened(binding.subject, models.onto_allowed(now, binding.origin))
    return away_from_failing(models, allowed, binding.origin, load)


def move(models: Models, binding: Binding, choice: Choice) -> bool:
    binding.model_reason = choice.reason
    if choice.over_budget:
        binding.origin = replace(binding.origin, dearest=choice.model)
    if models.as_sent(choice, binding.model) == binding.model:
        return False
    binding.model, binding.pinned = models.as_sent(choice, binding.host_model), choice.pinned
    binding.moved = models.catalogue.key(binding.model) != models.catalogue.key(
        binding.origin.model or ""
    )
    _fit_effort(models, binding)
    return True


def price_move(models: Models, agent: Agent, model: str) -> int:
    """Below or above zero if we put this request on a cheaper or a dearer model than its last."""
    binding = agent.binding
    if not binding.moved or (agent.sent_model and binding.model_reason == HOST_FALLBACK):
        return 0
    before = agent.sent_model or binding.origin.model
    old, new = models.catalogue.price(before or model), models.catalogue.price(model)
    return 0 if old is None or new is None else new - old


def entry_for(models: Models, binding: Binding, event: str, key: str = "") -> Entry:
    return Entry(
        event,
        key,
        agent=binding.id,
        type=binding.type,
        asked_model=binding.asked_model,
        asked_effort=binding.asked_effort or binding.host_effort,
        model=binding.model,
        effort=binding.effort,
        reason=binding.model_reason,
        effort_reason=binding.effort_reason,
        exception=not models.allows(binding.model)
        and (binding.pinned or binding.own_model or binding.role is None),
    )


def served_entry(models: Models, agent: Agent, served: Served, *, is_first: bool) -> Entry:
    efforts = served.effort, served.tried_effort
    same_effort = None in efforts or served.effort == served.tried_effort
    if agent.binding.is_fitted:
        same_effort |= served.effort == models.catalogue.effort_as_sent(efforts[1], served.model)
    same_model = models.catalogue.served_as_asked(served.model, served.tried_model)
    is_named = models.catalogue.family(served.model) == models.catalogue.family(served.tried_model)
    return Entry(
        "served",
        agent=served.agent,
        type=agent.binding.type,
        model=served.tried_model,
        effort=served.tried_effort,
        served_model=served.model,
        served_effort=served.effort,
        differs=not (same_effort and same_model),
        expected=same_effort and same_model and is_first and is_named,
    )
