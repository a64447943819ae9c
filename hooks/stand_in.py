"""Decides in the daemon's place while it is out of reach, with the daemon's own policy code."""

import time

from ..daemon.policy.layers import stack
from ..daemon.policy.session import Session
from ..machine.saved import ProjectFile, read_defaults, read_own_values
from ..schemas import messages as m
from ..schemas.environment import Environment
from ..schemas.records import Policy


def _saved_policy(joined: m.Join) -> Policy:
    own = read_own_values(joined.session, joined.previous)
    return stack(read_defaults().values, own, ProjectFile(joined.cwd).values)[0]


class StandIn:
    def __init__(self, joined: m.Join, spawned: int = 0, load: m.Load | None = None) -> None:
        self.policy = joined.policy or _saved_policy(joined)
        self._load = load or m.Load()
        self._state = Session(self.policy, joined.environment or Environment())
        for binding in joined.bindings:
            self._state.adopt(binding)
        self._state.running = self._state.agents.keys() & joined.running
        self._state.spawned = max(spawned, self._state.spawned)

    def answer(self, query: m.Question) -> m.Verdict:
        self._load.now, self._load.running = time.time(), self._state.slots
        return self._state.answer(query, self._load)

    def take(self, report: m.Report) -> None:
        if not isinstance(report, m.Served | m.Cost):  # the daemon counts those when it is back
            self._state.take(report)

    def missed(self) -> list[m.Missed]:
        """The decisions made since this was last asked."""
        entries, self._state.journal = self._state.journal, []
        for entry in entries:
            entry.time, entry.offline = time.time(), True
        return list(map(m.Missed, entries))
