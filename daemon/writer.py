"""Stores what has happened a moment later, in batches, so that no verdict waits for the disk."""

import time
from collections.abc import Callable

import structlog
import trio

from ..schemas.errors import Refusal
from .ledger import Ledger
from .sessions import OpenSession, Sessions
from .store.database import Store

DELAY_SECONDS = 0.1
PRUNE_SECONDS = 3600
PRUNE_ROWS = 10_000

_log = structlog.get_logger()


class Writer:
    def __init__(self, store: Store, sessions: Sessions, ledger: Ledger) -> None:
        self._store, self._sessions, self._ledger = store, sessions, ledger
        self.news = trio.Event()
        """Set, and replaced, each time something has happened and been stored."""
        self.problem: str | None = None
        self._touched: set[OpenSession] = set()
        self._stirred = trio.Event()
        self._flushing = trio.Lock()
        self._rows_until_pruning = PRUNE_ROWS

    def touch(self, session: OpenSession | None = None) -> None:
        """Something happened that should be stored and shown."""
        if session:
            self._touched.add(session)
            for entry in session.state.journal:
                self._ledger.record(entry, session.id)
            session.state.journal.clear()
        self._stirred.set()

    async def flush(self) -> None:
        """Stores what has piled up. On failure, `problem` says why and the log is kept."""
        async with self._flushing:
            touched, self._touched = self._touched, set()
            batch = self._ledger.take_batch()
            for session in touched:
                session.collect(batch)
            self._rows_until_pruning -= len(batch.entries) + len(batch.agents)
            try:
                with trio.CancelScope(shield=True):
                    await self._store.write(batch)
                batch = None
                if self._rows_until_pruning <= 0:
                    self._rows_until_pruning = PRUNE_ROWS
                    await self._store.prune(time.time())
                self.problem = None
            except Refusal as error:
                if batch:
                    self._ledger.put_back(batch)
                if self.problem is None:
                    _log.error("cannot store", error=str(error))
                self.problem = str(error)

    async def keep_writing(self, show: Callable[[], None]) -> None:
        while True:
            await self._stirred.wait()
            await trio.sleep(DELAY_SECONDS)
            self._stirred = trio.Event()
            show()
            await self.flush()
            self._sessions.forget_ended(but=self._touched)
            self.news.set()
            self.news = trio.Event()

    async def keep_pruning(self) -> None:
        while True:
            self._touched.update(self._sessions.live())  # a live session never expires
            self._rows_until_pruning = 0
            self.touch()
            await trio.sleep(PRUNE_SECONDS)
