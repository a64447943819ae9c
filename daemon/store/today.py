"""What has been spent today, read without a daemon: the store's total, and the spools' on top."""

import contextlib
from collections.abc import Iterable

from ...machine import spool
from ...schemas.dates import Zone
from ...schemas.messages import Served, Spooled
from ..policy.spend import Spend, Sum
from ..policy.tally import sum_of
from .reader import Reader, Unreadable


def unstored(reader: Reader) -> spool.Tail:
    marks: dict[str, int] = {}
    with contextlib.suppress(Unreadable):  # then all counts, which errs on the safe side
        marks = reader.spool_marks()
    return spool.Tail(marks)


def spent_today(reader: Reader, spooled: Iterable[Spooled], now: float, zone: Zone) -> Sum:
    spend = Spend(reader.spend() if reader.exists else ())
    for each in spooled:
        if isinstance(each.report, Served):
            spend.add(each.time, sum_of(each.report, each.prices))
    return spend.on_day_of(now, zone)
