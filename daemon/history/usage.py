"""What subagents have spent: today's total for the budget, and daily totals for `usage`."""

import time

from ...schemas.dates import DAY, Zone, day_of
from ..policy.effects import Spent
from ..policy.spend import Spend, SpendByType, Sum
from ..store.database import add_up
from ..store.reader import Reader
from .recorder import Recorder


class Usage:
    def __init__(self, reader: Reader, recorder: Recorder) -> None:
        self._recorder = recorder
        self._spend = Spend(reader.spend())
        self.by_type = SpendByType(reader.spend_by_type(day_of(time.time() - 2 * DAY, None)))

    def quarters_until(self, moment: float, zone: Zone) -> list[Sum]:
        return self._spend.quarters_until(moment, zone)

    def on_day_of(self, moment: float, zone: Zone) -> Sum:
        return self._spend.on_day_of(moment, zone)

    def count(self, spent: Spent, session: str, project: str, moment: float, zone: Zone) -> None:
        tokens, move = spent.tokens, spent.price_move
        amounts = [spent.is_first, spent.requests, tokens.input, tokens.output, tokens.cache_read]
        amounts = [*amounts, tokens.cache_write, spent.cost, move < 0, move > 0, spent.unpriced]
        key = day_of(moment, zone), project, spent.type, spent.model
        add_up(self._recorder.batch.usage, (*key, session, spent.agent, spent.workflow), amounts)
        self._add(moment, Sum(tokens.counted, spent.cost))
        self.by_type.add(key[0], spent.type, Sum(tokens.counted, spent.cost))

    def raise_to(self, total: Sum, moment: float, zone: Zone) -> None:
        """A session remembers a day's total that the store has lost."""
        self._add(moment, self.on_day_of(moment, zone).short_of(total))

    def _add(self, moment: float, spent: Sum) -> None:
        if any(spent):
            add_up(self._recorder.batch.spend, (self._spend.add(moment, spent),), spent)
