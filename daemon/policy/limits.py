"""The limits on new subagents, and how near each is.

Refusals are read by a model, so they say what to do next and never how to lift the rule.
"""

from typing import NamedTuple

from ...schemas.messages import Load, Window
from ...schemas.settings import Settings

WARN_AT = 0.8
BUDGETS = ("dailyTokens", "planPercent")

_YOURSELF = "Do the work yourself, or tell the user."
REFUSALS = {
    "paused": f"The user has paused new subagents. {_YOURSELF}",
    "maxRunning": "The user's limit on subagents running at once is reached. "
    "Wait for one to finish and try again, or do the work yourself.",
    "maxSpawns": f"This session has started all the subagents that the user allows. {_YOURSELF}",
    "dailyTokens": f"The user's token budget for subagents is spent for today. {_YOURSELF}",
    "planPercent": f"The user's plan budget for subagents is spent for now. {_YOURSELF}",
}


class Gauge(NamedTuple):
    name: str
    used: int
    limit: int

    @property
    def reached(self) -> bool:
        return self.used >= self.limit

    @property
    def warns(self) -> bool:
        return self.name in BUDGETS and self.used >= WARN_AT * self.limit


def has_limits(s: Settings) -> bool:
    return not s.max_spawns == s.daily_tokens == s.plan_percent == s.max_running == "off"


def gauges(settings: Settings, load: Load, spawned: int, windows: list[Window]) -> list[Gauge]:
    """Each limit that is set, with its use. One that waiting would cure comes last."""
    open_windows = (w.percent for w in windows if w.resets_at is None or w.resets_at > load.now)
    readings = (
        ("maxSpawns", spawned, settings.max_spawns),
        ("dailyTokens", load.tokens_today, settings.daily_tokens),
        ("planPercent", int(max(open_windows, default=0)), settings.plan_percent),
        ("maxRunning", load.running, settings.max_running),
    )
    return [Gauge(name, used, limit) for name, used, limit in readings if isinstance(limit, int)]
