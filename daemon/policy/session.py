"""All that can happen to one session's subagents, from spawn to end. Nothing else changes them.

The daemon has one for each session, and so has a relay that is cut off. It is built up in layers,
each of which uses only those before it: `Roster`, `Enforcement`, `Starts`, `Session`.
"""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.records import Agent, Binding
from . import bindings, fallback, finishing, observing, tally
from .effects import Spent
from .in_force import InForce
from .models import HOST_FALLBACK, OWN, Choice
from .roster import Slot
from .seat import Seat
from .starts import UNCONFIRMED_SECONDS, Starts


class Session(Starts):
    def __init__(self, agents: Iterable[Agent] = (), spawned: int = 0, cost: float = 0) -> None:
        super().__init__(agents, spawned, cost)
        self._observed: set[str] = set()
        """Those whose run a limit would have stopped or moved by now."""

    # Processes coming and going

    def restore(
        self, seat: Seat, joined: m.Join, load: m.Load, is_same_relay: bool = False
    ) -> None:
        """Takes a process's word for what it is running, after any restart of either side.

        Only the relay that passed them on knows which spawns are still starting.
        """
        seat.enter(joined.environment)
        seat.types.learn(joined.offered)
        for binding in joined.bindings:
            self.recall(binding)
        certain = {binding.id for binding in joined.bindings} if joined.fresh else {*joined.running}
        stepped = {binding.id for binding in self.bindings(seat)}
        for id in stepped.difference(joined.running) if not joined.fresh else ():
            self._free(id)
        for id in [*joined.running, *(stepped if joined.fresh else ())]:
            if id in self._agents:
                patience = math.inf if id in certain else UNCONFIRMED_SECONDS
                self._slots[id] = Slot(seat, load.now + patience)
        for id, slot in list(self._slots.items()):
            if slot.seat is seat and slot.ticket:
                self._slots[id] = slot._replace(expires=load.now + m.STARTING_SECONDS)
            if slot.seat is seat and is_same_relay and id not in stepped and id not in certain:
                self._free(id)
        for spawn in joined.starting:
            self._reserve(seat, spawn, self._admit(seat, spawn, load), load.now)
        if joined.teammate in self._slots:  # a pane takes over from the lead that started it
            self._slots[joined.teammate] = self._slots[joined.teammate]._replace(seat=seat)

    def release(self, seat: Seat) -> None:
        for id in [id for id, slot in self._slots.items() if slot.seat is seat]:
            self._end(id, "lost")

    def expire(self, now: float) -> None:
        self._queue.expire(now)
        for id in [id for id, slot in self._slots.items() if slot.expires <= now]:
            self._free(id)

    def _end(self, id: str, how: str) -> None:
        self._free(id)
        self._observed.discard(id)
        if (agent := self._agents.get(id)) and agent.has_run:
            finish = agent.binding.finish
            is_moot = finish and finish.until is None and not finish.cuts  # it was done anyway
            if is_moot and not self._running_under(id):
                self._revise(agent.binding).finish = None
            self._effects.entries.append(tally.end_entry(agent, how))

    # The user's changes

    def follow(self, seat: Seat, in_force: InForce) -> list[Binding]:
        """Takes new settings, and returns the running subagents whose effort they change."""
        seat.follow(in_force)
        running = self.bindings(seat)
        if seat.in_force.typed or not in_force.settings.apply_to_running:
            running = [
                b for b in running if seat.in_force.for_type(b.subject).settings.apply_to_running
            ]
        # Not revised or stored: any holder of these settings works out the same.
        return bindings.refresh_efforts(seat.models_for, running)

    def apply(self, seat: Seat, load: m.Load) -> list[tuple[Binding, Binding]]:
        """Brings its running subagents up to date. Returns those that changed, as were and are."""
        running = sorted(map(self._revise, self.bindings(seat)), key=lambda each: each.depth)
        pairs = [(replace(binding), binding) for binding in running]
        for binding in running:
            binding.own_effort = None
            bindings.onto_required(
                seat.models_for(binding.subject), binding, self._binding(binding.parent)
            )
            self._enforce(seat, binding.id, load, logs_move=False)
        bindings.refresh_efforts(seat.models_for, running)
        changed = [(a, b) for a, b in pairs if (a.model, a.effort) != (b.model, b.effort)]
        self._effects.entries += (
            bindings.entry_for(seat.models_for(b.subject), b, "apply") for _, b in changed
        )
        return changed

    def set_own_model(self, id: str, model: str, load: m.Load) -> Binding:
        binding, seat = self._revise(self._agents[id].binding), self._slots[id].seat
        bindings.move(seat.models, binding, Choice(model, OWN))
        binding.own_model, binding.pinned = True, False
        self._enforce(seat, id, load)
        return binding

    def set_own_effort(self, id: str, level: str) -> Binding:
        binding = self._revise(self._agents[id].binding)
        binding.own_effort = level
        bindings.refresh_efforts(self._slots[id].seat.models_for, [binding])
        return binding

    # A process's questions

    def answer(self, seat: Seat, query: m.Question, load: m.Load) -> m.Verdict:
        seat.forget_unserved(load.now)
        if observed := seat.observed:
            self._observe(observed, query, load)
        match query:
            case m.Spawn():
                verdict = self._spawn(seat, query, load)
            case m.Step():
                verdict = self._step(seat, query, load)
            case m.Call():
                verdict = self._call(seat, query)
            case m.Failed():
                verdict = self._failed(seat, query, load)
            case m.Sync():
                verdict = m.Verdict()
            case m.Offer() | m.Relist() | m.Listing(of_agents=True):
                verdict = seat.types.answer(query, self.in_force_for(seat, query), self._effects)
            case _:
                verdict = seat.skills.answer(query, self.in_force_for(seat, query), self._effects)
        verdict.id = query.id
        return verdict

    def _observe(self, seat: Seat, query: m.Question, load: m.Load) -> None:
        entry = observing.what_would_happen(self, seat, query, load)
        if entry and entry.agent not in self._observed:
            self._observed.update(filter(None, [entry.agent]))
            self._effects.entries.append(entry)

    def _step(self, seat: Seat, step: m.Step, load: m.Load) -> m.Verdict:
        if step.spawn and step.spawn.ticket != step.agent:
            self._slots.pop(step.spawn.ticket, None)
        agent = self._agents.get(step.agent) or self._unannounced(seat, step, load)
        if isinstance(agent, m.Verdict):
            return agent
        binding, spawn = self._revise(agent.binding), step.spawn
        # A teammate is woken with no spawn, and one that was resting has yet to hear of its finish.
        is_new_run = step.first and not (spawn.wake if spawn else finishing.is_untold(binding))
        if is_new_run and agent.has_run:
            binding.finish = None
        if is_new_run or not binding.began:
            binding.began = load.now
        binding.name = (spawn or step).name or binding.name
        binding.description = binding.description or (spawn or step).description
        models = seat.models_for(binding.subject)
        bindings.settle(models, binding, step, load, resumed=step.first and agent.has_run)
        if step.first or not agent.has_run:
            event = "resume" if agent.has_run else "spawn"
            self._effects.entries.append(bindings.entry_for(models, binding, event, step.turn))
        if step.first:
            agent.tried_effort, agent.sent_effort = binding.effort, None
        parent = None if agent.has_run else self._binding(binding.parent)
        agent.has_run = True
        self._slots[step.agent] = Slot(seat, stepped=load.now)

        # One that has done nothing in this run has nothing to report.
        if parent and parent.finish and parent.id in self._slots:
            self._finish(step.agent, replace(finishing.for_a_child(parent.finish), requests=0))
        requests = 0 if is_new_run else finishing.REQUESTS
        self._enforce(seat, step.agent, load, requests, step.repeats)
        if finishing.waits_for_children(binding, load.now) and self._running_under(step.agent):
            return m.Verdict(wait=True, binding=binding)
        if binding.finish and finishing.is_over(agent, binding.finish):
            return m.Verdict(deny=binding.finish.notice, binding=binding)
        return m.Verdict(binding=binding)

    def _failed(self, seat: Seat, failed: m.Failed, load: m.Load) -> m.Verdict:
        binding, tried = self._binding(failed.agent), list(failed.tried)
        fault = fallback.fault_in(seat.host, failed.error)
        if not (binding and binding.role is not None and tried and fault):
            return m.Verdict()
        catalogue = seat.models.catalogue
        listed = seat.in_force.for_type(binding.subject).settings.fallback
        if fault == "not served":
            if binding.model_reason == HOST_FALLBACK:  # the last of its generations to be tried
                tried[-1] = catalogue.family(tried[-1])
            seat.note_unserved(catalogue.key(tried[-1]), load.now + fallback.UNSERVED_SECONDS)
        elif fault == "too small" and len(tried) == 1 and not failed.compacted:
            return m.Verdict()  # the host compacts
        elif fault == "limited or down" and listed:
            cooldown = m.Cooldown(load.now + fallback.COOLDOWN_SECONDS, listed)
            self._effects.cooling[catalogue.key(tried[-1])] = cooldown
        models = seat.models_for(binding.subject)
        choice = fallback.after_failure(models, tried, fault, binding.origin, load)
        if choice is None:
            return m.Verdict()
        bindings.move(models, self._revise(binding), choice)
        entry = bindings.entry_for(models, binding, "fallback")
        self._effects.entries.append(replace(entry, asked_model=failed.tried[-1]))
        return m.Verdict(binding=binding)

    # A process's reports

    def take(self, seat: Seat, report: m.Report, now: float) -> None:
        match report:
            case m.Started():
                self._started(seat, report, now)
            case m.Served():
                agent = self._agents.get(report.agent)
                models = seat.models_for(agent and agent.binding.subject)
                self._spend(tally.count_served(models, agent, report, self._effects))
            case m.Cost():
                if agent := self._agents.get(report.agent):
                    self._spend(tally.count_cost(agent, report, self._effects))
            case m.Done():
                self._end(report.agent, report.how)
            case m.Plan():
                seat.windows = report.windows
            case m.Catalog():
                seat.skills.take(report, self._effects)
                seat.types.learn(report.types, self._effects)

    def _spend(self, spent: Spent) -> None:
        binding = self._binding(spent.agent)
        self._count(binding.subject if binding else spent.type, cost=spent.cost)
        self._effects.spent.append(spent)
