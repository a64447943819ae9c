"""A session's books: its subagents, their family tree, and who holds a slot. It decides nothing."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.records import Agent, Binding
from .effects import Effects
from .in_force import InForce
from .limits import Totals
from .models import Choice
from .seat import Seat

MAX_FINISHED = MAX_TYPES = 1000
_NOTHING = Effects()


class Ticket(NamedTuple):
    spawn: m.Spawn
    choice: Choice


class Slot(NamedTuple):
    seat: Seat
    expires: float = math.inf
    ticket: Ticket | None = None
    """Until the subagent has an id."""
    stepped: float = 0
    """When a request of its was last let through."""


class Roster:
    def __init__(self, agents: Iterable[Agent], spawned: int, cost: float) -> None:
        self._agents = {agent.binding.id: agent for agent in agents}
        self._totals: dict[str, Totals] = {}
        """By type, and the whole session's under ""."""
        for agent in self._agents.values():
            self._count(agent.binding.subject, 1, agent.cost)
        self._totals[""] = Totals(spawned, cost)
        self._slots: dict[str, Slot] = {}
        self._effects = Effects()

    @property
    def agents(self) -> Mapping[str, Agent]:
        return self._agents

    @property
    def spawned(self) -> int:
        return self._totals[""].spawned

    @property
    def cost(self) -> float:
        return self._totals[""].cost

    def slot_types(self) -> Iterator[str]:
        for id, slot in self._slots.items():
            if slot.ticket:
                yield slot.ticket.spawn.type
            elif id in self._agents:
                yield self._agents[id].binding.subject

    @property
    def slots(self) -> int:
        return len(self._slots)

    def holds_slots(self, seat: Seat) -> bool:
        return any(slot.seat is seat for slot in self._slots.values())

    def running(self, seat: Seat | None = None) -> list[Agent]:
        held = (id for id, slot in self._slots.items() if seat in (None, slot.seat))
        return [self._agents[id] for id in held if id in self._agents]

    def under_way(self) -> list[Agent]:
        """The running ones, and those that rest until a child of theirs reports."""
        ids = (each for id in self._slots for each in self._line_of(id))
        return [self._agents[id] for id in dict.fromkeys(ids)]

    def bindings(self, seat: Seat) -> list[Binding]:
        """Of its running subagents that have taken a step; the others still get theirs."""
        return [agent.binding for agent in self.running(seat) if agent.has_run]

    def in_force_for(self, seat: Seat, query: m.Question) -> InForce:
        """Under which a skill runs, or a listing is made."""
        binding = self._binding(query.agent) if isinstance(query, m.Skill | m.Listing) else None
        unannounced = query.type if isinstance(query, m.Listing) else None
        return seat.in_force.for_type(binding.subject if binding else unannounced)

    def recall(self, binding: Binding) -> None:
        """Keeps another's copy of a binding, unless ours is newer."""
        ours = self._agents.get(binding.id)
        if ours is None or binding.revision >= ours.binding.revision:
            self._keep(binding).has_run = True

    def hand_over(self, seat: Seat, to: "Roster") -> None:
        """Background subagents live on when their process takes up another session."""
        for id in [id for id, slot in self._slots.items() if slot.seat is seat]:
            to._slots[id] = self._slots.pop(id)
            if id in self._agents:
                agent = self._agents[id]
                to._agents[id] = to._effects.changed[id] = replace(
                    agent, binding=replace(agent.binding), run=replace(agent.run)
                )

    def drain(self) -> Effects | None:
        if self._effects == _NOTHING:
            return None
        effects, self._effects = self._effects, Effects()
        return effects

    def _count(self, type: str, spawned: int = 0, cost: float = 0) -> None:
        for key in {"", type} if type in self._totals or len(self._totals) < MAX_TYPES else [""]:
            self._totals[key] = self._totals.get(key, Totals()).plus(spawned, cost)

    def _binding(self, id: str | None) -> Binding | None:
        return self._agents[id].binding if id in self._agents else None

    def _line_of(self, id: str | None) -> Iterator[str]:
        """A subagent and its ancestors."""
        seen: set[str] = set()
        while id in self._agents and id not in seen:
            yield id
            seen.add(id)
            id = self._agents[id].binding.parent

    def _running_under(self, id: str) -> list[str]:
        return [each for each in self._slots if each != id and id in self._line_of(each)]

    def _free(self, id: str) -> None:
        self._effects.freed_slot |= self._slots.pop(id, None) is not None

    def _keep(self, binding: Binding) -> Agent:
        """Counts its subagent once, however often it is told."""
        agent = self._agents.pop(binding.id, None)
        if agent is None:
            agent = Agent(binding)
            self._count(binding.subject, spawned=1)
        agent.binding = binding
        if len(self._agents) >= MAX_FINISHED + len(self._slots):
            del self._agents[next(id for id in self._agents if id not in self._slots)]
        self._agents[binding.id] = self._effects.changed[binding.id] = agent
        return agent

    def _revise(self, binding: Binding) -> Binding:
        binding.revision += 1
        self._effects.changed[binding.id] = self._agents[binding.id]
        return binding
