"""What has run: log entries, usage, and the names seen. Kept in a batch until the hub stores it."""

import time

from ..schemas.dates import day_of
from ..schemas.messages import Served
from ..schemas.records import Agent, Entry
from .policy.names import short
from .policy.session import counted_tokens
from .store.database import MAX_ROWS, USAGE_SUMS, Batch, Store

MAX_UNSTORED = 20_000


class Ledger:
    def __init__(self, store: Store) -> None:
        self.batch = Batch()
        self.last_used = store.names("skill")
        """Zero for a skill that has been seen but never run."""
        self.agent_types = store.names("agent")
        self.aliases = store.note("aliases", dict[str, str]) or {}
        self._day = day_of(time.time())
        self._minute = 0
        self._tokens = store.tokens_on(self._day)

    def take_batch(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        return batch

    def put_back(self, failed: Batch) -> None:
        """Keeps what could not be stored for the next try, up to a bound."""
        self.batch.entries = (failed.entries + self.batch.entries)[-MAX_UNSTORED:]
        self.batch.names = failed.names | self.batch.names
        self.batch.notes = failed.notes | self.batch.notes
        for key, amounts in failed.usage.items():
            self._add(key, amounts)

    def record(self, entry: Entry, session: str | None = None) -> None:
        entry.time = entry.time or time.time()
        entry.session = entry.session or session
        if len(self.batch.entries) < MAX_UNSTORED:  # only a disk that hangs lets it get that far
            self.batch.entries.append(entry)

    def tokens_today(self, now: float) -> int:
        if now // 60 != self._minute:
            self._minute = now // 60
            if day_of(now) != self._day:
                self._day, self._tokens = day_of(now), 0
        return self._tokens

    def count_request(self, project: str, agent: Agent, served: Served, move: int) -> None:
        self._tokens = self.tokens_today(time.time()) + counted_tokens(served)
        tokens = served.input, served.output, served.cache_read, served.cache_write
        key = self._day, project, agent.binding.type, served.model
        self._add(key, [agent.requests == 0, 1, *tokens, 0, move < 0, move > 0])

    def count_cost(self, project: str, agent: Agent, usd: float) -> None:
        added = usd - agent.cost if usd >= agent.cost else usd  # a new process counts from zero
        key = self._day, project, agent.binding.type, agent.sent_model or agent.binding.model
        self._add(key, [0, 0, 0, 0, 0, 0, added, 0, 0])

    def _add(self, key: tuple[str, str, str, str], amounts: list[float]) -> None:
        sums = self.batch.usage.setdefault(key, [0] * len(USAGE_SUMS))
        sums[:] = map(sum, zip(sums, amounts, strict=True))

    def saw_aliases(self, aliases: dict[str, str]) -> None:
        if len(self.aliases) < MAX_ROWS["names"] and not aliases.items() <= self.aliases.items():
            self.aliases = self.batch.notes["aliases"] = self.aliases | aliases

    def dated(self, skills: set[str]) -> dict[str, float]:
        """These skills, or else all that any session has had, each with its last use.

        A transcript may name a skill by its folder or without its plugin. Those dates count too,
        as taking a skill for unused is the worse mistake.
        """
        used = dict(self.last_used)
        for folder, alias in self.aliases.items():
            used[folder] = used[alias] = max(used.get(folder, 0), used.get(alias, 0))
        return {
            name: max(used.get(name, 0), 0 if short(name) in skills else used.get(short(name), 0))
            for name in skills or self.last_used
        }

    def saw(self, kind: str, name: str, used: float = 0) -> None:
        known = self.last_used if kind == "skill" else self.agent_types
        if name in known or len(known) < MAX_ROWS["names"]:
            known[name] = self.batch.names[kind, name] = max(used, known.get(name, 0))
