"""All that can happen to one session's subagents, from spawn to end. Nothing else changes them.

The daemon has one for each session, and so has a relay that is cut off.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.environment import Definition
from ...schemas.records import Agent, Binding, Entry, Finish
from . import admission, bindings, fallback, finishing, observing, tally
from .admission import Denial
from .effects import Spent
from .effort import choose_effort
from .finishing import Cause
from .in_force import InForce
from .limits import STOP, Gauge, Totals
from .models import AS_ASKED, HOST_FALLBACK, OWN, Choice, Models
from .queue import Queue
from .roster import Roster, Slot, Ticket
from .seat import Seat

UNCONFIRMED_SECONDS = 600
"""A reloaded plugin hears of some subagents only at their next request."""


class Session(Roster):
    def __init__(self, agents: Iterable[Agent] = (), spawned: int = 0, cost: float = 0) -> None:
        super().__init__(agents, spawned, cost)
        self._queue = Queue()
        self._observed: set[str] = set()
        """Those whose run a limit would have stopped or moved by now."""

    # What others may read

    @property
    def waiting(self) -> int:
        return len(self._queue)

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

    def models_for(self, seat: Seat, spawn: m.Spawn) -> Models:
        return seat.models_for(admission.subject_of(spawn, self._binding(spawn.parent)))

    def _admit(self, seat: Seat, spawn: m.Spawn, load: m.Load) -> Choice | Denial:
        """Leaving aside every count and budget."""
        parent = self._binding(spawn.parent)
        return admission.admit(self.models_for(seat, spawn), spawn, parent, [], load)

    def consider(self, seat: Seat, spawn: m.Spawn, load: m.Load) -> Choice | Denial:
        """What a spawn would get, without reserving anything."""
        if spawn.resume in self._slots:
            return Choice(None, AS_ASKED)
        if self._queue.is_dismissed(spawn.ticket):
            return Denial(f"The user has finished all subagents. {STOP}", finishing.BY_HAND)
        load, parent = self._queue.with_those_ahead(spawn.ticket, load), self._binding(spawn.parent)
        type = admission.subject_of(spawn, parent)
        models = seat.models_for(type)
        outcome = admission.admit(models, spawn, parent, self.gauges(seat, load, type), load)
        return admission.by_alias(models, spawn, outcome) if seat.one_shot else outcome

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

    def finish(self, id: str, now: float, *, cuts: bool) -> list[Binding]:
        requests = 0 if cuts else finishing.REQUESTS
        return self._finish(id, finishing.order(Cause(finishing.BY_HAND), now, requests, cuts=cuts))

    def dismiss_waiting(self) -> int:
        self._queue.dismiss()
        self._effects.freed_slot = True  # so that they ask again
        return len(self._queue)

    def set_own_effort(self, id: str, level: str) -> Binding:
        binding = self._revise(self._agents[id].binding)
        binding.own_effort = level
        bindings.refresh_efforts(self._slots[id].seat.models_for, [binding])
        return binding

    # Limits on those that are running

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

    def in_force_for(self, seat: Seat, query: m.Question) -> InForce:
        """Under which a skill runs, or a listing is made."""
        binding = self._binding(query.agent) if isinstance(query, m.Skill | m.Listing) else None
        unannounced = query.type if isinstance(query, m.Listing) else None
        return seat.in_force.for_type(binding.subject if binding else unannounced)

    def _call(self, seat: Seat, call: m.Call) -> m.Verdict:
        if call.type and (denial := admission.refuse_type(seat.in_force, call.type)):
            return denial.given(Entry("deny", type=call.type), self._effects)
        type = call.type or seat.host.default_type
        level, _ = choose_effort(seat.models_for(type), type, call.effort)
        stays = level == call.effort or call.type == seat.host.fork_type
        return m.Verdict(effort=None if stays else level)

    def _spawn(self, seat: Seat, spawn: m.Spawn, load: m.Load) -> m.Verdict:
        resumed = self._binding(spawn.resume)
        spawn.type = spawn.type or (resumed.type if resumed else seat.host.default_type)
        models = self.models_for(seat, spawn)
        held = self._slots.get(spawn.ticket)  # it is asked again if the answer was lost
        outcome = held.ticket.choice if held and held.ticket else self.consider(seat, spawn, load)
        if self._waits(seat, spawn, outcome, load):
            later = self._admit(seat, spawn, load)
            return m.Verdict(wait=True, model=admission.rewrite(models, spawn, later))
        if isinstance(outcome, Denial):
            entry = Entry("deny", spawn.ticket, type=spawn.type, asked_model=spawn.model)
            return outcome.given(entry, self._effects)
        self._reserve(seat, spawn, outcome, load.now)
        advisor = models.catalogue.environment.advisor
        if advisor and not models.allows(advisor):
            text = f"subagents can consult the advisor on {advisor}, which is off"
            self._effects.entries.append(Entry("warning", "advisor", text=text))
        plain = self._if_it_inherits(seat, Ticket(spawn, outcome), load)
        return m.Verdict(
            model=admission.rewrite(models, spawn, outcome),
            unless_defined=plain and admission.rewrite(models, *plain),
        )

    def _waits(self, seat: Seat, spawn: m.Spawn, outcome: Choice | Denial, load: m.Load) -> bool:
        """Not if no slot is free, and each of ours is held by one that waits for a child."""
        full = outcome.waits_for if isinstance(outcome, Denial) else None
        if full and self._queue.wait(spawn, load.now, for_its_type=bool(full.type)):
            blocked = {each for id in self._queue.parents for each in self._line_of(id)}
            counted = [id for id in self._slots if self._counts_for(seat, id, full)]
            is_stuck = spawn.parent in self._slots and blocked.issuperset(counted)
            if not (
                is_stuck and any(g.key == full.key and g.reached for g in self.gauges(seat, load))
            ):
                return True
        self._queue.leave(spawn.ticket)
        return False

    def _counts_for(self, seat: Seat, id: str, full: Gauge) -> bool:
        ticket, binding = self._slots[id].ticket, self._binding(id)
        type = ticket.spawn.type if ticket else binding.subject if binding else ""
        return not full.type or bool(seat.in_force.matching(type, (full.type,)))

    def _reserve(self, seat: Seat, spawn: m.Spawn, outcome: Choice | Denial, now: float) -> None:
        choice = outcome if isinstance(outcome, Choice) else Choice(None, AS_ASKED)
        self._slots[spawn.ticket] = Slot(seat, now + UNCONFIRMED_SECONDS, Ticket(spawn, choice))

    def _if_it_inherits(self, seat: Seat, ticket: Ticket, load: m.Load) -> Ticket | None:
        """For a spawn whose definition could not be read: what it gets if that names no model."""
        spawn, environment = ticket.spawn, seat.models.catalogue.environment
        if ticket.choice.model or spawn.resume or spawn.definition or environment.subagent_model:
            return None
        plain = replace(spawn, definition=Definition())
        choice = self._admit(seat, plain, load)
        return Ticket(plain, choice) if isinstance(choice, Choice) else None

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

    def _unannounced(self, seat: Seat, step: m.Step, load: m.Load) -> Agent | m.Verdict:
        """A subagent with no spawn on record. Only one that did nothing yet is held or refused."""
        spawn = step.spawn or admission.as_spawn(seat.host, step)
        spawn.type = spawn.type or seat.host.default_type
        parent, outcome = self._binding(spawn.parent), self.consider(seat, spawn, load)
        models = self.models_for(seat, spawn)
        if step.first and not step.spawn and self._waits(seat, spawn, outcome, load):
            return m.Verdict(wait=True)
        if isinstance(outcome, Denial):
            if step.first and not step.spawn and step.type:
                return outcome.given(Entry("deny", step.turn, type=spawn.type), self._effects)
            required = not spawn.fork and models.required(spawn.type, parent, spawn.parent_model)
            outcome = required or Choice(None, AS_ASKED)
        return self._keep(
            bindings.bind(models, step.agent, spawn, outcome, step.model, parent, bool(step.spawn))
        )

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

    def _started(self, seat: Seat, started: m.Started, now: float) -> None:
        self._queue.leave(started.ticket)
        ticket = self._slots[started.ticket].ticket if started.ticket in self._slots else None
        if ticket is None:
            return
        self._free(started.ticket)
        id, host_model, models = started.agent, started.model, self.models_for(seat, ticket.spawn)
        if not (id and host_model) or id in self._slots:
            return
        plain = self._if_it_inherits(seat, ticket, m.Load())
        hint = plain and admission.rewrite(models, *plain)
        if plain and hint and models.catalogue.satisfies(host_model, hint):
            ticket = plain
        spawn, choice = ticket
        if not (spawn.resume and id in self._agents):
            parent = self._binding(spawn.parent)
            self._keep(bindings.bind(models, id, spawn, choice, host_model, parent)).has_run = False
        self._slots[id] = Slot(seat, now + m.STARTING_SECONDS)

    def _spend(self, spent: Spent) -> None:
        binding = self._binding(spent.agent)
        self._count(binding.subject if binding else spent.type, cost=spent.cost)
        self._effects.spent.append(spent)
