"""How one subagent's binding is made, and each way in which it can change afterwards."""

from msgspec.structs import replace

from ...schemas.messages import Load, Spawn, Step
from ...schemas.records import Agent, Binding, Entry, Reason
from .admission import origin_of
from .asked import expected
from .effort import choose_effort, under_ceiling
from .fallback import away_from_failing
from .generations import effort_as_sent, effort_needs_input
from .models import AS_ASKED, HOST_FALLBACK, NOT_RAISED, Choice, Models


def rewrite(models: Models, spawn: Spawn, choice: Choice) -> str | None:
    """The model to put on a spawn, unless it would get that one anyway."""
    asked = expected(spawn)
    stays = spawn.fork or (asked and models.as_sent(choice, asked) == asked)
    return None if stays else choice.model


def bind(
    models: Models,
    id: str,
    spawn: Spawn,
    choice: Choice,
    host_model: str,
    parent: Binding | None,
    *,
    announced: bool,
) -> Binding:
    """The binding of a subagent that has just started. Its first step settles the effort."""
    if choice.reason in (AS_ASKED, NOT_RAISED):  # the host has the last word on what was asked
        choice = Choice(None, choice.reason)
    is_hosts_own = not (announced and rewrite(models, spawn, choice))
    origin = origin_of(models, spawn, parent, host_model if is_hosts_own else None)
    if origin.model is None:
        origin = replace(origin, model=spawn.parent_model)  # the best guess, and one that is served
    if choice.over_budget:
        origin = replace(origin, dearest=choice.model)
    asked = expected(spawn) or host_model
    binding = Binding(
        id,
        spawn.type,
        models.as_sent(choice, host_model),
        choice.reason,
        host_model,
        parent=spawn.parent,
        asked_model=spawn.model or asked,
        asked_effort=spawn.effort,
        pinned=choice.pinned,
        origin=origin,
    )
    if not spawn.fork:
        binding.role = spawn.type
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
    binding.host_effort = step.effort
    if is_new and binding.role is not None:
        move(models, binding, _placed(models, binding, load))
    elif resumed:
        leave_off_model(models, binding)
    if is_new or models.policy.settings.apply_to_running:
        refresh_efforts(models, [binding])
    elif resumed and binding.effort_reason:
        capped = under_ceiling(models.policy, binding.effort, binding.effort_reason)
        binding.effort, binding.effort_reason = capped
    _fit_effort(models, binding)


def _follow_host(models: Models, binding: Binding, step: Step) -> None:
    """Mid-run, a new model is the host's fallback, and moving back would defeat it."""
    before, binding.host_model = binding.host_model, step.model
    # Told that a model is not served, the host tries older generations of the one that it chose.
    stays_in_family = models.family(before) == models.family(step.model)
    is_misled = stays_in_family and binding.model != before
    if is_misled and not step.first:
        binding.asked_effort = binding.asked_effort or binding.host_effort
    if binding.role is None:
        binding.model = step.model
    elif step.first:
        binding.model = models.as_sent(Choice(binding.model, binding.model_reason), step.model)
    elif not is_misled and (not models.forbids(step.model) or stays_in_family):
        binding.model, binding.model_reason = step.model, HOST_FALLBACK
        binding.pinned &= stays_in_family


def _fit_effort(models: Models, binding: Binding) -> None:
    binding.effective = effort_as_sent(binding.effort, binding.model, models.environment)
    binding.needs_input = effort_needs_input(binding.model, models.environment)


def refresh_efforts(models: Models, bindings: list[Binding]) -> list[Binding]:
    """Returns those whose level changed. Most are alike, so each case is worked out once."""
    chosen: dict[object, tuple[str | None, Reason, str | None]] = {}
    changed: list[Binding] = []
    for binding in bindings:
        asked = binding.asked_effort or binding.host_effort
        case = binding.role, asked, binding.own_effort, binding.model
        if case not in chosen:
            level, reason = choose_effort(models.policy, binding.role, asked, binding.own_effort)
            chosen[case] = level, reason, effort_as_sent(level, binding.model, models.environment)
        before = binding.effort
        binding.effort, binding.effort_reason, binding.effective = chosen[case]
        if binding.effort != before:
            changed.append(binding)
    return changed


def is_on_off_model(models: Models, binding: Binding) -> bool:
    """Pinned subagents and forks of the main conversation are where they are meant to be."""
    if binding.pinned or binding.role is None or models.allows(binding.model):
        return False
    return models.key(_placed(models, binding, Load()).model or "") != models.key(binding.model)


def leave_off_model(models: Models, binding: Binding) -> bool:
    is_off = is_on_off_model(models, binding)
    return is_off and move(models, binding, _placed(models, binding, Load()))


def _placed(models: Models, binding: Binding, load: Load) -> Choice:
    now = Choice(binding.model, binding.model_reason, binding.pinned)
    return away_from_failing(models, models.onto_allowed(now, binding.origin), binding.origin, load)


def move(models: Models, binding: Binding, choice: Choice) -> bool:
    binding.model_reason = choice.reason
    if models.as_sent(choice, binding.model) == binding.model:
        return False
    binding.model, binding.pinned = models.as_sent(choice, binding.host_model), choice.pinned
    binding.moved = models.key(binding.model) != models.key(binding.origin.model or "")
    _fit_effort(models, binding)
    return True


def price_move(models: Models, agent: Agent, model: str) -> int:
    """Below or above zero if we put this request on a cheaper or a dearer model than its last."""
    binding = agent.binding
    if not binding.moved or (agent.sent_model and binding.model_reason == HOST_FALLBACK):
        return 0
    before = agent.sent_model or binding.origin.model
    old, new = models.price(before or model), models.price(model)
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
        exception=not models.allows(binding.model) and (binding.pinned or binding.role is None),
    )
