"""The limits on new subagents, and how near each is.

Refusals are read by a model, so they say what to do next and never how to lift the rule.
"""

from typing import NamedTuple

from ...schemas.values import Values

WARN_AT = 0.8
YOURSELF = "Do the work yourself, or tell the user."


class Use(NamedTuple):
    spawned: int
    running: int
    tokens_today: int
    plan_percent: int


class Limit(NamedTuple):
    name: str
    counts: str
    """A field of `Use`."""
    refusal: str
    is_budget: bool = False
    """It warns before it is reached, and past it `overBudget` decides."""
    unit: str = ""


SPAWNS = Limit(
    "maxSpawns",
    "spawned",
    f"This session has started all the subagents that the user allows. {YOURSELF}",
)
TOKENS = Limit(
    "dailyTokens",
    "tokens_today",
    f"The user's token budget for subagents is spent for today. {YOURSELF}",
    is_budget=True,
)
PLAN = Limit(
    "planPercent",
    "plan_percent",
    f"The user's plan budget for subagents is spent for now. {YOURSELF}",
    is_budget=True,
    unit="%",
)
RUNNING = Limit(
    "maxRunning",
    "running",
    "The user's limit on subagents running at once is reached. "
    "Wait for one to finish and try again, or do the work yourself.",
)
_ALL = SPAWNS, TOKENS, PLAN, RUNNING  # the one that waiting would cure comes last


class Gauge(NamedTuple):
    limit: Limit
    used: int
    most: int

    @property
    def reached(self) -> bool:
        return self.used >= self.most

    @property
    def warns(self) -> bool:
        return self.limit.is_budget and self.used >= WARN_AT * self.most


def set_in(values: Values) -> dict[Limit, int]:
    return {limit: most for limit in _ALL if isinstance(most := values[limit.name], int)}
