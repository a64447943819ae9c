"""The SQLite store: its format, and every statement. It knows nothing of sockets or policy."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
import structlog
import trio

from ...schemas.dates import DAY, day_of
from ...schemas.errors import Refusal
from ...schemas.records import Agent, Entry
from ...schemas.values import Values
from . import files
from .migrations import format_of, migrate

SESSION_DAYS = 30
LOG_DAYS = 30
USAGE_DAYS = 400
MAX_ROWS = {"sessions": 10_000, "agents": 50_000, "log": 100_000, "usage": 50_000, "names": 20_000}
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
_decode_agent = msgspec.json.Decoder(Agent).decode
T = TypeVar("T")


class StoredSession(NamedTuple):
    id: str
    cwd: str
    own: Values
    spawned: int


class Batch(msgspec.Struct):
    """Everything that is written behind the verdicts' back, in one transaction."""

    sessions: list[StoredSession] = []
    agents: list[tuple[str, Agent]] = []
    entries: list[Entry] = []
    usage: dict[tuple[str, str, str, str], list[float]] = {}
    names: dict[tuple[str, str], float] = {}
    """Kind and name to its last use; zero if it was only seen."""
    notes: dict[str, object] = {}


class Store:
    """Writes and long reads take turns on a thread. Short reads have their own connection."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._turn = trio.Lock()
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
        self._reader = files.connect(self._path, writes=False)
        self._reader.execute("PRAGMA cache_size = -256")

    def close(self) -> None:
        self._reader.close()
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

    def _read(self, sql: str, *parameters: object) -> list[Any]:
        """A damaged store must not cost a session its verdicts, so this finds nothing in one."""
        try:
            return self._reader.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            _log.error("store unreadable", error=str(error))
            return []

    def note(self, key: str, type: type[T]) -> T | None:
        rows = self._read("SELECT value FROM notes WHERE key = ?", key)
        return msgspec.json.decode(rows[0][0], type=type) if rows else None

    def session(self, id: str) -> StoredSession | None:
        for cwd, own, spawned in self._read(
            "SELECT cwd, own, spawned FROM sessions WHERE id = ?", id
        ):
            return StoredSession(id, cwd, msgspec.json.decode(own, type=Values), spawned)
        return None

    def session_ids(self, prefix: str) -> list[str]:
        sql = "SELECT id FROM sessions WHERE substr(id, 1, ?) = ? LIMIT 5"
        return [id for (id,) in self._read(sql, len(prefix), prefix)]

    def agents(self, session: str, most: int) -> list[Agent]:
        """Oldest first."""
        sql = "SELECT data FROM agents WHERE session = ? ORDER BY rowid DESC LIMIT ?"
        return [_decode_agent(data) for (data,) in reversed(self._read(sql, session, most))]

    def names(self, kind: str) -> dict[str, float]:
        return dict(self._read("SELECT name, used FROM names WHERE kind = ?", kind))

    def tokens_on(self, day: str) -> int:
        sql = "SELECT total(input + cache_write + output) FROM usage WHERE day = ?"
        return sum(int(total) for (total,) in self._read(sql, day))

    async def save_own_values(self, session: StoredSession) -> None:
        await self._run(lambda db: _put_sessions(db, [session], "own"))

    async def write(self, batch: Batch) -> None:
        await self._run(lambda db: _write(db, batch))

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


def _put_sessions(db: sqlite3.Connection, sessions: Sequence[StoredSession], column: str) -> None:
    rows = [(s.id, time.time(), s.cwd, _json(s.own), s.spawned) for s in sessions]
    update = f"time = excluded.time, {column} = excluded.{column}"
    _put(db, "INSERT INTO sessions", rows, f"ON CONFLICT (id) DO UPDATE SET {update}")


def _write(db: sqlite3.Connection, batch: Batch) -> None:
    now = time.time()
    # Own values are left as they are: this batch may be older than an acknowledged change.
    _put_sessions(db, batch.sessions, "spawned")
    agents = [(session, agent.binding.id, now, _encode(agent)) for session, agent in batch.agents]
    _put(db, "REPLACE INTO agents", agents)
    entries = [
        (
            f"{entry.session} {entry.key}" if entry.key else None,
            entry.time,
            entry.session or "",
            _json(entry),
        )
        for entry in batch.entries
    ]
    _put(db, "REPLACE INTO log (key, time, session, data)", entries)
    usage = [(*key, *amounts) for key, amounts in batch.usage.items()]
    sums = ", ".join(f"{column} = {column} + excluded.{column}" for column in USAGE_SUMS)
    _put(
        db,
        "INSERT INTO usage",
        usage,
        f"ON CONFLICT ({', '.join(USAGE_KEYS)}) DO UPDATE SET {sums}",
    )
    names = [(*key, now, used) for key, used in batch.names.items()]
    newer = "time = excluded.time, used = max(used, excluded.used)"
    _put(db, "INSERT INTO names", names, f"ON CONFLICT (kind, name) DO UPDATE SET {newer}")
    _put(db, "REPLACE INTO notes", [(key, _json(value)) for key, value in batch.notes.items()])


def _prune(db: sqlite3.Connection, now: float) -> None:
    expired = now - SESSION_DAYS * DAY
    db.execute("DELETE FROM sessions WHERE time < ?", (expired,))
    db.execute("DELETE FROM names WHERE time < ? AND used = 0", (expired,))
    db.execute("DELETE FROM log WHERE time < ?", (now - LOG_DAYS * DAY,))
    db.execute("DELETE FROM usage WHERE day < ?", (day_of(now - USAGE_DAYS * DAY),))
    for table, most in MAX_ROWS.items():
        age = {"log": "serial", "agents": "rowid", "usage": "day"}.get(table, "time")
        surplus = f"SELECT rowid FROM {table} ORDER BY {age} DESC LIMIT -1 OFFSET {most}"
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({surplus})")
    db.execute("DELETE FROM agents WHERE session NOT IN (SELECT id FROM sessions)")
