"""What was spent in each quarter of an hour, from which any time zone's day can be totalled."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...schemas.base import MAX_NUMBER
from ...schemas.dates import Zone, midnights_around
from ...schemas.messages import TypeLoad

QUARTER = 900


class Sum(NamedTuple):
    tokens: int = 0
    cost: float = 0.0

    def plus(self, other: "Sum") -> "Sum":
        return Sum(
            min(self.tokens + other.tokens, MAX_NUMBER), min(self.cost + other.cost, MAX_NUMBER)
        )

    def short_of(self, other: "Sum") -> "Sum":
        return Sum(max(other.tokens - self.tokens, 0), max(other.cost - self.cost, 0))


class Spend:
    def __init__(self, quarters: Iterable[tuple[int, int, float]] = ()) -> None:
        self._quarters = {quarter: Sum(tokens, cost) for quarter, tokens, cost in quarters}
        self._days: dict[Zone, tuple[range, Sum]] = {}

    def add(self, moment: float, spent: Sum) -> int:
        """Returns the quarter that it falls in."""
        quarter = int(moment // QUARTER)
        self._quarters[quarter] = spent.plus(self._quarters.get(quarter, Sum()))
        for zone, (day, total) in self._days.items():
            self._days[zone] = day, total.plus(spent) if quarter in day else total
        return quarter

    def quarters_until(self, moment: float, zone: Zone) -> list[Sum]:
        """Since that day's midnight."""
        first, last = (int(each // QUARTER) for each in (midnights_around(moment, zone)[0], moment))
        return [self._quarters.get(quarter, Sum()) for quarter in range(first, last + 1)]

    def on_day_of(self, moment: float, zone: Zone) -> Sum:
        if zone not in self._days or int(moment // QUARTER) not in self._days[zone][0]:
            day = range(*(int(each // QUARTER) for each in midnights_around(moment, zone)))
            total = Sum()
            for quarter in self._quarters.keys() & day:
                total = total.plus(self._quarters[quarter])
            self._days[zone] = day, total
        return self._days[zone][1]


class SpendByType:
    """For the last few days, each by the clock of the session that spent."""

    def __init__(self, totals: Iterable[tuple[str, str, int, float]] = ()) -> None:
        self._days: dict[str, dict[str, Sum]] = {}
        for day, type, tokens, cost in totals:
            self.add(day, type, Sum(tokens, cost))

    def add(self, day: str, type: str, spent: Sum) -> None:
        types = self._days.setdefault(day, {})
        types[type] = spent.plus(types.get(type, Sum()))
        if len(self._days) > 3:
            del self._days[min(self._days)]

    def loads(self, day: str, running: Iterable[str]) -> dict[str, TypeLoad]:
        counts, spent = Counter(running), self._days.get(day, {})
        return {type: TypeLoad(counts[type], *spent.get(type, Sum())) for type in {*counts, *spent}}
