"""Which effort a subagent runs at."""

from ...schemas.records import Effort, Policy, Reason
from ...schemas.values import LEVELS
from .layers import because
from .names import rule_for

INHERITED = Reason("a fork keeps its parent's effort")


def choose_effort(
    policy: Policy, role: str | None, asked: Effort | None, own: str | None = None
) -> tuple[str | None, Reason]:
    """The level to send, or None to leave the request alone."""
    settings = policy.settings
    if own:
        level, reason = own, Reason("set for this subagent", "session")
    elif role is None:
        return None, INHERITED
    elif rule := rule_for(role, settings.rules, effort=True):
        level, reason = rule[1], because(policy, "rules", f"rule {rule[0]}")
    else:
        level, reason = settings.effort, because(policy, "effort", f"effort is {settings.effort}")
    return under_ceiling(policy, asked if level == "inherit" else level, reason)


def under_ceiling(
    policy: Policy, level: Effort | None, reason: Reason
) -> tuple[str | None, Reason]:
    ceiling = policy.settings.max_effort
    rank = LEVELS.index(level) if level in LEVELS else len(LEVELS)  # a number may be any size
    if level is not None and ceiling != "off" and rank > LEVELS.index(ceiling):
        return ceiling, because(policy, "maxEffort", f"maxEffort is {ceiling}")
    return (level if isinstance(level, str) and level in LEVELS else None), reason
