"""The limits on subagents, and how near each is.

Refusals are read by a model, so they say what to do next and never how to lift the rule.
"""

from typing import NamedTuple

from ...schemas.messages import Load
from ...schemas.scopes import Key
from ...schemas.values import Values, amount_of

WARN_AT = 0.8
YOURSELF = "Do the work yourself, or tell the user."
STOP = "Stop and tell the user. Do not take this work over."


class Use(NamedTuple):
    spawned: int
    running: int
    tokens_today: int
    cost_today: float
    session_cost: float
    plan_percent: int


class Totals(NamedTuple):
    """Of one session."""

    spawned: int = 0
    cost: float = 0.0

    def plus(self, spawned: int = 0, cost: float = 0) -> "Totals":
        return Totals(self.spawned + spawned, self.cost + cost)


class RunUse(NamedTuple):
    cost: float
    tokens: int
    requests: int
    minutes: float
    repeats: int


class Limit(NamedTuple):
    name: str
    counts: str
    """A field of `Use`, or of `RunUse`."""
    refusal: str = ""
    is_budget: bool = False
    """It warns before it is reached, and past it `overBudget` decides."""
    unit: str = ""

    @property
    def spans_sessions(self) -> bool:
        return self.counts not in ("spawned", "session_cost")


def _budget(name: str, counts: str, what: str, when: str, unit: str = "") -> Limit:
    refusal = f"The user's {what} budget for subagents is spent {when}. {STOP}"
    return Limit(name, counts, refusal, is_budget=True, unit=unit)


SPAWNS = Limit(
    "maxSpawns",
    "spawned",
    f"This session has started all the subagents that the user allows. {YOURSELF}",
)
DAILY = (
    _budget("dailyTokens", "tokens_today", "token", "for today"),
    _budget("dailyCost", "cost_today", "cost", "for today", "$"),
)
SESSION_COST = _budget("sessionCost", "session_cost", "cost", "for this session", "$")
PLAN = _budget("planPercent", "plan_percent", "plan", "for now", "%")
RUNNING = Limit(
    "maxRunning",
    "running",
    "The user's limit on subagents running at once is reached. "
    "Wait for one to finish and try again, or do the work yourself.",
)
SHARED = SPAWNS, *DAILY, SESSION_COST, PLAN, RUNNING
OF_A_RUN = (
    Limit("maxAgentCost", "cost", unit="$"),
    Limit("maxAgentTokens", "tokens"),
    Limit("maxAgentRequests", "requests"),
    Limit("maxAgentMinutes", "minutes"),
    Limit("maxRepeats", "repeats"),
)
Limits = dict[Limit, float]


class Gauge(NamedTuple):
    limit: Limit
    used: float
    most: float
    type: str = ""
    """It counts, and binds, only the agent types that match this."""

    @property
    def key(self) -> str:
        return str(Key(self.limit.name, type=self.type))

    @property
    def reached(self) -> bool:
        return round(self.used, 9) >= self.most  # a sum of dollars may fall a hair short

    @property
    def warns(self) -> bool:
        return self.limit.is_budget and round(self.used / self.most, 9) >= WARN_AT


def set_in(values: Values, among: tuple[Limit, ...]) -> Limits:
    return {limit: most for limit in among if (most := amount_of(values.get(limit.name, "")))}


def gauges(limits: Limits, use: Use | RunUse, type: str = "") -> list[Gauge]:
    return [Gauge(limit, getattr(use, limit.counts), most, type) for limit, most in limits.items()]


def daily_gauges(values: Values, load: Load) -> list[Gauge]:
    """Those that need no session."""
    return gauges(set_in(values, DAILY), Use(0, 0, load.tokens_today, load.cost_today, 0, 0))
