"""Holds a session's running subagents to its limits: each goes on, moves or is finished."""

from collections.abc import Callable
from functools import cache, partial

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.records import Binding, Entry, Finish
from . import bindings, finishing
from .finishing import Cause
from .limits import Gauge, Totals
from .roster import Roster
from .seat import Seat


class Enforcement(Roster):
    def gauges(self, seat: Seat, load: m.Load, type: str | None = None) -> list[Gauge]:
        """Those that bind this type, or all."""
        if not (seat.in_force.limits or seat.in_force.typed_limits):
            return []
        totals = dict(self._totals) if seat.in_force.typed_limits else {"": self._totals[""]}
        for slot in self._slots.values():
            if slot.ticket and not slot.ticket.spawn.resume:
                for key in {"", slot.ticket.spawn.type}:
                    totals[key] = totals.get(key, Totals()).plus(spawned=1)
        return seat.gauges(totals, load, type)

    def enforce(self, seat: Seat, load: m.Load, crossed_by: str | None = None) -> bool:
        """Finishes or moves each that is past a limit, and says whether there was any.

        `crossed_by` has just spent a budget, which others may have passed before we heard.
        """
        changed, gauges = False, cache(partial(self.gauges, seat, load))
        for binding in self.bindings(seat):
            is_recent = load.now < self._slots[binding.id].stepped + finishing.RACE_SECONDS
            requests = finishing.REQUESTS - (is_recent and crossed_by not in (None, binding.id))
            changed |= self._enforce(seat, binding.id, load, requests, gauges=gauges)
        return changed

    def _enforce(
        self,
        seat: Seat,
        id: str,
        load: m.Load,
        requests: int = finishing.REQUESTS,
        repeats: int = 0,
        *,
        gauges: Callable[[str], list[Gauge]] | None = None,
        logs_move: bool = True,
    ) -> bool:
        agent, type = self._agents[id], self._agents[id].binding.subject
        if agent.binding.finish or not seat.in_force.flags.checks_steps:
            return False
        models = seat.models_for(type)
        shared = gauges(type) if gauges else self.gauges(seat, load, type)
        outcome = finishing.judge(models, agent, shared, load.now, repeats)
        if isinstance(outcome, Cause):  # a budget reaches its children by itself
            order = finishing.order(outcome, load.now, requests)
            return bool(self._finish(id, order, with_children=not outcome.is_budget))
        moved = outcome is not None and bindings.move(models, agent.binding, outcome)
        if moved:
            entry = bindings.entry_for(models, self._revise(agent.binding), "move")
            self._effects.entries += [entry] * logs_move
        return moved

    def finish(self, id: str, now: float, *, cuts: bool) -> list[Binding]:
        requests = 0 if cuts else finishing.REQUESTS
        return self._finish(id, finishing.order(Cause(finishing.BY_HAND), now, requests, cuts=cuts))

    def _finish(self, id: str, order: Finish, *, with_children: bool = True) -> list[Binding]:
        ordered: list[Binding] = []
        for each in [*(self._running_under(id) if with_children else ()), id]:
            binding = self._agents[each].binding
            if binding.finish is None or order.cuts > binding.finish.cuts:
                own = order if each == id else finishing.for_a_child(order)
                binding.finish = replace(own, is_over=own.cuts)
                ordered.append(self._revise(binding))
                entry = Entry("finish", agent=each, type=binding.type, reason=own.reason)
                self._effects.entries.append(entry)
        return ordered
