"""What `explain` says."""

from ...schemas.messages import Spawn
from ...schemas.records import Reason
from ...schemas.text import Page
from ..policy.admission import Denial
from ..policy.models import Choice, Models


def refusal(page: Page, denial: Denial) -> None:
    if denial.waits_for:
        return page.line(f"Waits for a slot: {denial.reason}.", "yellow")
    page.line(f"Refused: {denial.reason}.", "red")
    page.line(f"The model is told: {denial.message}")


def choice(
    page: Page, models: Models, spawn: Spawn, chosen: Choice, level: str | None, why: Reason
) -> None:
    model, model_reason, effort_reason = chosen.model, str(chosen.reason), str(why)
    at = f"{level} effort" if level else "the effort it inherits"
    if model is None and (spawn.fork or chosen.pinned):
        model = "its parent's model"
    elif model is None:
        model, model_reason = _unknown(spawn)
        model_reason += f"; one that is off becomes {models.default or 'the nearest that is on'}"
    else:
        model_reason += "" if models.allows(model) else ", although it is off"
        is_known = not models.catalogue.host.lists_models or models.catalogue.environment.models
        if level and is_known and (sent := models.catalogue.effort_as_sent(level, model)) != level:
            at = f"{sent} effort" if sent else "no set effort"
            effort_reason += f", but the model or the host does not take {level}"
    page.line(f"Runs on {model} at {at}.", "green")
    page.table((("model", model_reason), ("effort", effort_reason)), indent="  ")


def _unknown(spawn: Spawn) -> tuple[str, str]:
    """What to say of a model that only a real spawn would show, and why."""
    model = spawn.model or (spawn.definition and spawn.definition.model)
    if model is None:
        return "its own or its parent's model", f"no definition of {spawn.type} could be read"
    if model == "inherit":
        return "its parent's model", "none is named"
    return f"what the host takes {model} for", "the host chooses"
