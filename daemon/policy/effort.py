"""Which effort a subagent runs at."""

from ...schemas.records import Effort, Reason
from .models import OWN, Models

INHERITED = Reason("a fork keeps its parent's effort")


def choose_effort(
    models: Models, role: str | None, asked: Effort | None, own: str | None = None
) -> tuple[str | None, Reason]:
    """The level to send, or None to leave the request alone."""
    in_force = models.in_force
    if own:
        level, reason = own, OWN
    elif role is None:
        return None, INHERITED
    elif rule := in_force.rule_for(role, lambda rule: rule.effort):
        level, reason = rule[1], in_force.because("rules", f"rule {rule[0]}")
    else:
        level = in_force.settings.effort
        reason = in_force.because("effort", f"effort is {level}")
    return under_ceiling(models, asked if level == "inherit" else level, reason)


def under_ceiling(
    models: Models, level: Effort | None, reason: Reason
) -> tuple[str | None, Reason]:
    levels, ceiling = models.catalogue.host.levels, models.in_force.settings.max_effort
    rank = levels.index(level) if level in levels else len(levels)  # a number may be any size
    if level is not None and ceiling in levels and rank > levels.index(ceiling):
        return ceiling, models.in_force.because("maxEffort", f"maxEffort is {ceiling}")
    return (level if isinstance(level, str) and level in levels else None), reason
