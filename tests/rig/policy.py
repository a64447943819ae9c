"""Drives the pure policy as a host would."""

from subagent_models.daemon.policy.layers import stack
from subagent_models.daemon.policy.seat import Seat
from subagent_models.daemon.policy.session import Session
from subagent_models.schemas import messages as m
from subagent_models.schemas.hosts import MAIN

IDS = {family: f"claude-{family}-5-6" for family in MAIN.aliases}


class session_with:
    """A session with one process, under these defaults."""

    def __init__(self, values):
        self.state, self.seat = Session(), Seat(MAIN, stack(MAIN, values, {}, {}))

    def answer(self, query, load):
        return self.state.answer(self.seat, query, load)

    def take(self, report):
        self.state.take(self.seat, report, 0)

    def __getattr__(self, name):
        return getattr(self.state, name)


def start(session, spawn, load=None, host_model=None):
    """The binding that a spawn ends with. `host_model` is a host that ignores the verdict."""
    load = load or m.Load(running=session.slots)
    verdict = session.answer(spawn, load)
    if verdict.deny:
        return None
    defined = spawn.definition and spawn.definition.model
    model = host_model or verdict.model or spawn.model or defined or spawn.parent_model
    model = IDS.get(model, model)
    session.take(m.Started(spawn.ticket, spawn.ticket, model))
    return session.answer(m.Step(spawn.ticket, model, spawn.effort or "high", True), load).binding
