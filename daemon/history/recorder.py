"""Gathers what has happened and stores it in batches, so that no verdict waits for the disk."""

import time

import structlog
import trio

from ...schemas.errors import Refusal
from ...schemas.records import Entry
from ..store.database import Batch, Store

FULL_BATCH = 500
MAX_UNSTORED = 20_000
PRUNE_ROWS = 10_000

_log = structlog.get_logger()


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._batch = Batch()
        self._stirred, self._filled, self._news = trio.Event(), trio.Event(), trio.Event()
        self._flushing = trio.Lock()
        self._rows_until_pruning = PRUNE_ROWS
        self.problem: str | None = None

    @property
    def batch(self) -> Batch:
        """For adding to. Whatever is added is soon stored and shown."""
        self.stir()
        return self._batch

    def stir(self) -> None:
        self._stirred.set()

    async def wait_until_stirred(self, delay: float) -> None:
        await self._stirred.wait()
        with trio.move_on_after(delay):
            await self._filled.wait()
        self._stirred, self._filled = trio.Event(), trio.Event()

    @property
    def news(self) -> trio.Event:
        """Set once something more has happened and been stored."""
        return self._news

    def announce(self) -> None:
        self._news.set()
        self._news = trio.Event()

    def log(self, entry: Entry, session: str | None = None) -> None:
        entry.time, entry.session = entry.time or time.time(), entry.session or session
        if len(self.batch.entries) < MAX_UNSTORED:  # only a failing disk lets it get that far
            self._batch.entries.append(entry)
        if len(self._batch.entries) == FULL_BATCH:
            self._filled.set()

    def log_change(self, text: str, by: str, session: str | None) -> None:
        _log.info("changed", change=text[:200], by=by)
        self.log(Entry("change", by=by, text=text), session)

    def is_unstored(self, session: str) -> bool:
        return session in self._batch.sessions or self._flushing.locked()

    def prune_soon(self) -> None:
        self._rows_until_pruning = 0
        self.stir()

    async def flush(self) -> bool:
        """Stores what has piled up. On failure, `problem` says why and all is kept for later."""
        async with self._flushing:
            batch, self._batch = self._batch, Batch()
            self._rows_until_pruning -= len(batch.entries) + len(batch.agents)
            try:
                with trio.CancelScope(shield=True):
                    await self._store.write(batch)
                    batch = Batch()
                    if self._rows_until_pruning <= 0:
                        self._rows_until_pruning = PRUNE_ROWS
                        await self._store.prune(time.time())
                self.problem = None
            except Refusal as error:
                self._batch = batch.followed_by(self._batch)
                del self._batch.entries[:-MAX_UNSTORED]
                if self.problem is None:
                    _log.error("cannot store", error=str(error))
                self.problem = str(error)
            return self.problem is None
