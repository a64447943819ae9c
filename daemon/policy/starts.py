"""A session's spawns, from the call until the subagent has an id: refused, queued or let in."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.environment import Definition
from ...schemas.records import Agent, Entry
from . import admission, bindings, finishing
from .admission import Denial
from .effort import choose_effort
from .enforcement import Enforcement
from .limits import STOP, Gauge
from .models import AS_ASKED, Choice, Models
from .queue import Queue
from .roster import Slot, Ticket
from .seat import Seat

UNCONFIRMED_SECONDS = 600
"""A reloaded plugin hears of some subagents only at their next request."""


class Starts(Enforcement):
    def __init__(self, agents: Iterable[Agent], spawned: int, cost: float) -> None:
        super().__init__(agents, spawned, cost)
        self._queue = Queue()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def dismiss_waiting(self) -> int:
        self._queue.dismiss()
        self._effects.freed_slot = True  # so that they ask again
        return len(self._queue)

    def models_for(self, seat: Seat, spawn: m.Spawn) -> Models:
        return seat.models_for(admission.subject_of(spawn, self._binding(spawn.parent)))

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

    def _admit(self, seat: Seat, spawn: m.Spawn, load: m.Load) -> Choice | Denial:
        """Leaving aside every count and budget."""
        parent = self._binding(spawn.parent)
        return admission.admit(self.models_for(seat, spawn), spawn, parent, [], load)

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
