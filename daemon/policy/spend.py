"""The tokens spent in each quarter of an hour, from which any time zone's day can be totalled."""

from ...schemas.base import MAX_NUMBER
from ...schemas.dates import Zone, midnights_around

QUARTER = 900


class Spend:
    def __init__(self, quarters: dict[int, int]) -> None:
        self._quarters = quarters
        self._days: dict[Zone, tuple[range, int]] = {}

    def add(self, moment: float, tokens: int) -> int:
        """Returns the quarter that they fall in."""
        quarter = int(moment // QUARTER)
        self._quarters[quarter] = self._quarters.get(quarter, 0) + tokens
        for zone, (day, total) in self._days.items():
            self._days[zone] = day, total + tokens * (quarter in day)
        return quarter

    def on_day_of(self, moment: float, zone: Zone) -> int:
        if zone not in self._days or int(moment // QUARTER) not in self._days[zone][0]:
            day = range(*(int(each // QUARTER) for each in midnights_around(moment, zone)))
            self._days[zone] = day, sum(self._quarters.get(quarter, 0) for quarter in day)
        return min(self._days[zone][1], MAX_NUMBER)
