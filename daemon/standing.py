"""How the day's budgets stand, for `status` when no daemon is running."""

import time

from ..machine import paths, whereabouts
from ..schemas.messages import Load
from ..schemas.text import Page
from ..schemas.values import Values
from .policy.limits import daily_gauges
from .store.reader import Reader, Unreadable
from .store.today import spent_today
from .views.status import gauge_lines, gauges_as_json


def show_budgets(values: Values, page: Page, problems: list[str]) -> list[dict[str, object]]:
    """Also returns them, as the JSON has them."""
    zone = whereabouts.zone_of(whereabouts.ours())
    try:
        today = spent_today(Reader(paths.store_file()), time.time(), zone)
    except Unreadable as error:
        problems.append(str(error))
        return []
    gauges = daily_gauges(values, Load(tokens_today=today.tokens, cost_today=today.cost))
    gauge_lines(page, gauges)
    return gauges_as_json(gauges)
