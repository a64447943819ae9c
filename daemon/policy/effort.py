"""Which effort a subagent runs at."""

from ...schemas.records import Effort, Reason
from ...schemas.values import Rule
from .in_force import InForce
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
    else:
        level, reason = _by_the_settings(in_force, role)
    wanted = asked if level == "inherit" else level
    if role is not None and not own and in_force.wishes:
        rule = in_force.rule_for(role, lambda rule: rule.effort, in_force.wished_rules)
        why, ceiling = (
            (f"rule {rule[0]}", rule[1]) if rule else ("effort", in_force.wishes.get("effort"))
        )
        wanted, reason = _capped(models, wanted, reason, ceiling, Reason(why[:1024], "project"))
    return under_ceiling(models, wanted, reason)


def _by_the_settings(in_force: InForce, role: str) -> tuple[str, Reason]:
    """An effort that is set for a type ranks as a rule with that pattern would."""
    level, pattern = in_force.settings.effort, in_force.set_for.get("effort")
    rules = in_force.rules | {pattern: Rule(None, level)} if pattern else None
    rule = in_force.rule_for(role, lambda rule: rule.effort, rules)
    if rule and rule[0] != pattern:
        return rule[1], in_force.because("rules", f"rule {rule[0]}")
    return level, in_force.because("effort", f"effort is {level}")


def _capped(
    models: Models, level: Effort | None, reason: Reason, ceiling: object, why: Reason
) -> tuple[Effort | None, Reason]:
    levels = models.catalogue.host.levels
    rank = levels.index(level) if level in levels else len(levels)  # a number may be any size
    if level is not None and ceiling in levels and rank > levels.index(ceiling):
        return str(ceiling), why
    return level, reason


def under_ceiling(
    models: Models, level: Effort | None, reason: Reason
) -> tuple[str | None, Reason]:
    levels, ceiling = models.catalogue.host.levels, models.in_force.settings.max_effort
    if ceiling != "off":
        why = models.in_force.because("maxEffort", f"maxEffort is {ceiling}")
        level, reason = _capped(models, level, reason, ceiling, why)
    return (level if isinstance(level, str) and level in levels else None), reason
