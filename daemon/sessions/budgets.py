"""Notices a budget reaching 80%, and its end, once for each process."""

from ...schemas.messages import Update
from ...schemas.records import Entry
from ..history.recorder import Recorder
from ..views.wording import describe_gauge
from .load import Meter
from .process import Process


class Budgets:
    def __init__(self, meter: Meter, recorder: Recorder) -> None:
        self._meter, self._recorder = meter, recorder

    def watch(self, process: Process, *, logs: bool) -> bool:
        """Tells its user, and says whether one has just been spent."""
        if not (process.link and process.seat.in_force.has_budget):
            return False
        load = self._meter.read(process, count_running=False)
        gauges = [each for each in process.session.state.gauges(process.seat, load) if each.warns]
        news = [each for each in gauges if process.warned.get(each.key) != each.reached]
        for gauge in news:
            process.link.send(Update(toast=describe_gauge(gauge), load=load))
            if logs:
                self._recorder.log(Entry("warning", text=describe_gauge(gauge)), process.session.id)
        process.warned = {gauge.key: gauge.reached for gauge in gauges}
        return any(gauge.reached for gauge in news)
