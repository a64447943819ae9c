"""How one subagent's binding is made, and each way in which it can change afterwards."""

from ...schemas.messages import Load, Spawn, Step
from ...schemas.records import Binding, Entry, Reason
from .asked import expected
from .effort import choose_effort, under_ceiling
from .models import AS_ASKED, HOST_FALLBACK, Choice, Models


def bind(
    models: Models, id: str, spawn: Spawn, choice: Choice, host_model: str, parent: Binding | None
) -> Binding:
    """The binding of a subagent that has just started. Its first step settles the effort."""
    if choice.reason is AS_ASKED:  # the host has the last word on what was asked
        choice = Choice(None, AS_ASKED)
    asked = expected(spawn, models.environment) or host_model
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
        move(models, binding, models.away_from_failing(_allowed(models, binding), load))
    elif resumed:
        leave_off_model(models, binding)
    if is_new or models.policy.settings.apply_to_running:
        refresh_efforts(models, [binding])
    elif resumed and binding.effort_reason:
        capped = under_ceiling(models.policy, binding.effort, binding.effort_reason)
        binding.effort, binding.effort_reason = capped


def _follow_host(models: Models, binding: Binding, step: Step) -> None:
    """Mid-run, a new model is the host's fallback, and moving back would defeat it."""
    binding.host_model = step.model
    if binding.role is None:
        binding.model = step.model
    elif not step.first and models.allows(step.model):
        binding.model, binding.model_reason, binding.pinned = step.model, HOST_FALLBACK, False
    else:
        binding.model = models.as_sent(Choice(binding.model, binding.model_reason), step.model)


def refresh_efforts(models: Models, bindings: list[Binding]) -> list[Binding]:
    """Returns those whose level changed. Most are alike, so each case is worked out once."""
    chosen: dict[object, tuple[str | None, Reason]] = {}
    changed: list[Binding] = []
    for binding in bindings:
        case = binding.role, binding.asked_effort or binding.host_effort, binding.own_effort
        if case not in chosen:
            chosen[case] = choose_effort(models.policy, *case)
        before = binding.effort
        binding.effort, binding.effort_reason = chosen[case]
        if binding.effort != before:
            changed.append(binding)
    return changed


def is_on_off_model(models: Models, binding: Binding) -> bool:
    """Pinned subagents and forks of the main conversation are where they are meant to be."""
    return not (binding.pinned or binding.role is None or models.allows(binding.model))


def leave_off_model(models: Models, binding: Binding) -> bool:
    return is_on_off_model(models, binding) and move(models, binding, _allowed(models, binding))


def _allowed(models: Models, binding: Binding) -> Choice:
    return models.onto_allowed(Choice(binding.model, binding.model_reason, binding.pinned))


def move(models: Models, binding: Binding, choice: Choice) -> bool:
    if choice.model == binding.model:
        return False
    binding.model = models.as_sent(choice, binding.host_model)
    binding.model_reason, binding.pinned, binding.moved = choice.reason, choice.pinned, True
    return True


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
        exception=not models.allows(binding.model),
    )
