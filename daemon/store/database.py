"""The SQLite store: opening it, writing to it, and the long reads."""

import contextlib
import operator
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
import structlog
import trio

from ...schemas.dates import DAY, day_of
from ...schemas.errors import Refusal
from ...schemas.records import Agent, Entry
from . import files, shapes
from .migrations import format_of, migrate
from .reader import Reader
from .shapes import SessionRow

SESSION_DAYS = 30
LOG_DAYS = 30
USAGE_DAYS = 400
MAX_ROWS = {
    "sessions": 10_000,
    "agents": 50_000,
    "log": 100_000,
    "usage": 50_000,
    "names": 20_000,
    "spend": 2000,
}
PAGE = 2000
_MAX_PARAMETERS = 999  # what every SQLite takes

USAGE_KEYS = ("day", "project", "type", "model")
USAGE_SUMS = (
    "subagents",
    "requests",
    "input",
    "output",
    "cache_read",
    "cache_write",
    "cost",
    "cheaper",
    "dearer",
)

_log = structlog.get_logger()
_encode = msgspec.json.Encoder().encode
T = TypeVar("T")
Sums = dict[tuple[object, ...], list[float]]


def add_up(sums: Sums, key: tuple[object, ...], amounts: Sequence[float]) -> None:
    before = sums.get(key) or [0] * len(amounts)
    sums[key] = list(map(operator.add, before, amounts))


class Batch(msgspec.Struct):
    """Everything that is written behind the verdicts' back, in one transaction."""

    sessions: dict[str, SessionRow] = {}
    agents: dict[tuple[str, str], Agent] = {}
    entries: list[Entry] = []
    usage: Sums = {}
    spend: Sums = {}
    names: dict[tuple[str, str], float] = {}
    """Kind and name to its last use; zero if it was only seen."""
    notes: dict[str, object] = {}

    def followed_by(self, later: "Batch") -> "Batch":
        self.sessions |= later.sessions
        self.agents |= later.agents
        self.entries += later.entries
        self.names |= later.names
        self.notes |= later.notes
        for ours, theirs in ((self.usage, later.usage), (self.spend, later.spend)):
            for key, amounts in theirs.items():
                add_up(ours, key, amounts)
        return self


class Store:
    """Writes and long reads take turns on a thread. Short reads go to `reader`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._turn = trio.Lock()
        self.reader = Reader(path)
        self.set_aside: str | None = None
        try:
            if not self._is_sound():
                self._move_aside()
            self._connect()
        except (sqlite3.Error, OSError) as error:
            raise Refusal(f"Could not open {path}: {error}.") from None

    def _is_sound(self) -> bool:
        if not os.path.exists(self._path):
            return True
        try:
            with contextlib.closing(files.connect(self._path, writes=False)) as db:
                format_of(db, self._path)
                return db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            if files.is_corruption(error):
                return False
            raise

    def _move_aside(self) -> None:
        self.set_aside = files.set_aside(self._path)
        _log.error("corrupt store set aside", path=self.set_aside)

    def _connect(self) -> None:
        self._db = files.connect(self._path, writes=True)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        migrate(self._db, self._path)

    def close(self) -> None:
        self.reader.close()
        self._db.close()

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def transaction() -> T:
            with self._db:
                return work(self._db)

        async with self._turn:
            try:
                return await trio.to_thread.run_sync(transaction)
            except sqlite3.Error as error:
                if files.is_corruption(error):
                    self.close()
                    self._move_aside()
                    self._connect()
                raise Refusal(f"Could not use {self._path}: {error}. Nothing changed.") from None

    async def save_own_values(self, session: SessionRow) -> None:
        await self._run(lambda db: _put_sessions(db, [session], "own"))

    async def write(self, batch: Batch) -> None:
        # Encoded now: by the time the thread runs, an agent may have a count that the rest lacks.
        agents = [(*key, shapes.encode(each, shapes.Agent)) for key, each in batch.agents.items()]
        notes = [(key, _json(value)) for key, value in batch.notes.items()]
        await self._run(lambda db: _write(db, batch, agents, notes))

    async def prune(self, now: float) -> None:
        await self._run(lambda db: _prune(db, now))

    async def log(self, after: int, since: float, session: str) -> list[tuple[int, str]]:
        """A page of entries as JSON, each with its serial number."""
        sql = f"SELECT serial, data {_LOG_WHERE} AND serial > ? ORDER BY serial LIMIT {PAGE}"
        given = since, len(session), session, after
        return await self._run(lambda db: db.execute(sql, given).fetchall())

    async def serial_before_last(self, count: int, session: str) -> int:
        sql = f"SELECT serial {_LOG_WHERE} ORDER BY serial DESC LIMIT 1 OFFSET ?"
        given = 0, len(session), session, count
        return await self._run(lambda db: (db.execute(sql, given).fetchone() or (0,))[0])

    async def usage(self, by: str, since_day: str) -> list[Any]:
        key = USAGE_KEYS[USAGE_KEYS.index(by)]
        sums = ", ".join(f"sum({column})" for column in USAGE_SUMS)
        sql = f"SELECT {key}, {sums} FROM usage WHERE day >= ? GROUP BY {key} ORDER BY {key}"
        return await self._run(lambda db: db.execute(sql, (since_day,)).fetchall())


_LOG_WHERE = "FROM log WHERE time >= ? AND substr(session, 1, ?) = ?"


def _put(
    db: sqlite3.Connection, into: str, rows: Sequence[tuple[object, ...]], then: str = ""
) -> None:
    """Many rows a statement: each statement has to win the interpreter back from the verdicts."""
    most = _MAX_PARAMETERS // len(rows[0]) if rows else 1
    for at in range(0, len(rows), most):
        chunk = rows[at : at + most]
        blanks = ", ".join([f"({', '.join('?' * len(chunk[0]))})"] * len(chunk))
        db.execute(f"{into} VALUES {blanks} {then}", [value for row in chunk for value in row])


def _json(value: object) -> str:
    return _encode(value).decode()


def _put_sessions(db: sqlite3.Connection, sessions: Sequence[SessionRow], column: str) -> None:
    rows = [(s.id, time.time(), s.cwd, _json(s.own), s.spawned) for s in sessions]
    update = f"time = excluded.time, cwd = excluded.cwd, {column} = excluded.{column}"
    _put(db, "INSERT INTO sessions", rows, f"ON CONFLICT (id) DO UPDATE SET {update}")


def _add(
    db: sqlite3.Connection, table: str, keys: Sequence[str], columns: Sequence[str], sums: Sums
) -> None:
    rows = [(*key, *amounts) for key, amounts in sums.items()]
    added = ", ".join(f"{column} = {column} + excluded.{column}" for column in columns)
    _put(db, f"INSERT INTO {table}", rows, f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {added}")


def _write(
    db: sqlite3.Connection,
    batch: Batch,
    agents: list[tuple[str, str, bytes]],
    notes: list[tuple[str, str]],
) -> None:
    now = time.time()
    # Own values are left as they are: this batch may be older than an acknowledged change.
    _put_sessions(db, list(batch.sessions.values()), "spawned")
    _put(db, "REPLACE INTO agents", [(session, id, now, data) for session, id, data in agents])
    entries = [
        (
            f"{entry.session} {entry.key}" if entry.key else None,
            entry.time,
            entry.session or "",
            shapes.encode(entry, shapes.Entry).decode(),
        )
        for entry in batch.entries
    ]
    _put(db, "REPLACE INTO log (key, time, session, data)", entries)
    _add(db, "usage", USAGE_KEYS, USAGE_SUMS, batch.usage)
    _add(db, "spend", ["quarter"], ["tokens"], batch.spend)
    names = [(*key, now, used) for key, used in batch.names.items()]
    newer = "time = excluded.time, used = max(used, excluded.used)"
    _put(db, "INSERT INTO names", names, f"ON CONFLICT (kind, name) DO UPDATE SET {newer}")
    _put(db, "REPLACE INTO notes", notes)


def _prune(db: sqlite3.Connection, now: float) -> None:
    expired = now - SESSION_DAYS * DAY
    db.execute("DELETE FROM sessions WHERE time < ?", (expired,))
    db.execute("DELETE FROM names WHERE time < ? AND used = 0", (expired,))
    db.execute("DELETE FROM log WHERE time < ?", (now - LOG_DAYS * DAY,))
    db.execute("DELETE FROM usage WHERE day < ?", (day_of(now - USAGE_DAYS * DAY, None),))
    for table, most in MAX_ROWS.items():
        age = {"log": "serial", "agents": "rowid", "usage": "day", "spend": "quarter"}.get(
            table, "time"
        )
        surplus = f"SELECT rowid FROM {table} ORDER BY {age} DESC LIMIT -1 OFFSET {most}"
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({surplus})")
    db.execute("DELETE FROM agents WHERE session NOT IN (SELECT id FROM sessions)")
