"""The SQLite store: opening it, writing to it, and the long reads."""

import contextlib
import operator
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec
import structlog
import trio
from msgspec.structs import replace

from ...schemas.dates import DAY, day_of
from ...schemas.errors import Refusal
from ...schemas.hosts import MAIN, SESSION_PREFIX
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
    "agent_usage": 50_000,
    "names": 20_000,
    "spend": 2000,
    "undo": 5000,
}
MOST_UNDONE = 20
PAGE = 2000
_MAX_PARAMETERS = 999  # what every SQLite takes

USAGE_KEYS = ("day", "project", "type", "model")
AGENT_USAGE_KEYS = (*USAGE_KEYS, "session", "agent", "workflow")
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
    "unpriced",
)

_log = structlog.get_logger()
_encode = msgspec.json.Encoder().encode
T = TypeVar("T")
Sums = dict[tuple[object, ...], list[float]]


_OF_SESSION = f"""
    CASE WHEN :is_whole THEN session = :session ELSE :session = '' OR
        1 IN (instr(session, :session), instr(session, '{SESSION_PREFIX}' || :session)) END
    AND (:host = '' OR session != '' AND
        :host = coalesce((SELECT host FROM sessions WHERE id = session), '{MAIN.name}'))
"""
_OF_AGENT = "(:agent = '' OR json_extract(data, '$.agent') = :agent)"
_IS_NEWS = "(NOT :only_news OR json_extract(data, '$.expected') IS NULL)"
_LOG_WHERE = f"FROM log WHERE time >= :since AND {_OF_SESSION} AND {_OF_AGENT} AND {_IS_NEWS}"


class Scope(NamedTuple):
    session: str = ""
    """The start of an id."""
    agent: str = ""
    host: str = ""
    is_whole: bool = False
    """`session` is all of an id."""
    only_news: bool = False


def add_up(sums: Sums, key: tuple[object, ...], amounts: Sequence[float]) -> None:
    before = sums.get(key) or [0] * len(amounts)
    sums[key] = list(map(operator.add, before, amounts))


class Batch(msgspec.Struct):
    """Everything that is written behind the verdicts' back, in one transaction."""

    sessions: dict[str, SessionRow] = {}
    agents: dict[tuple[str, str], Agent] = {}
    entries: list[Entry] = []
    usage: Sums = {}
    """By `AGENT_USAGE_KEYS`."""
    spend: Sums = {}
    names: dict[tuple[str, str], float] = {}
    """Kind and name to its last use; zero if it was only seen."""
    notes: dict[str, object] = {}
    changes: list[tuple[str, list[shapes.Change]]] = []
    """Each with the scope in which it can be undone."""

    def followed_by(self, later: "Batch") -> "Batch":
        self.sessions |= later.sessions
        self.agents |= later.agents
        self.entries += later.entries
        self.names |= later.names
        self.changes += later.changes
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
        self._db.execute("PRAGMA cache_size = -256")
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
        await self._run(lambda db: _put_sessions(db, [session], ["own"]))

    async def write(self, batch: Batch) -> None:
        # Copied now: by the time the thread runs, an agent may have a count that the rest lacks.
        agents = [replace(each, run=replace(each.run)) for each in batch.agents.values()]
        notes = [(key, _json(value)) for key, value in batch.notes.items()]
        await self._run(lambda db: _write(db, batch, agents, notes))

    async def forget_change(self, serial: int) -> None:
        await self._run(lambda db: db.execute("DELETE FROM undo WHERE serial = ?", (serial,)))

    async def prune(self, now: float) -> None:
        await self._run(lambda db: _prune(db, now))

    async def log(self, after: int, since: float, scope: Scope) -> list[tuple[int, str]]:
        """A page of entries as JSON, each with its serial number."""
        sql = f"SELECT serial, data {_LOG_WHERE} AND serial > :after ORDER BY serial LIMIT {PAGE}"
        given = {"since": since, "after": after, **scope._asdict()}
        return await self._run(lambda db: db.execute(sql, given).fetchall())

    async def serial_before_last(self, count: int, scope: Scope) -> int:
        sql = f"SELECT serial {_LOG_WHERE} ORDER BY serial DESC LIMIT 1 OFFSET :count"
        given = {"since": 0, "count": count, **scope._asdict()}
        return await self._run(lambda db: (db.execute(sql, given).fetchone() or (0,))[0])

    async def logged_agents(self, scope: Scope) -> list[str]:
        """A few of those whose id starts with the scope's `agent`, shortest first."""
        id = "json_extract(data, '$.agent')"
        starts = f"lower(substr({id}, 1, length(:agent))) = lower(:agent)"
        sql = f"SELECT DISTINCT {id} FROM log WHERE {_OF_SESSION} AND {starts} ORDER BY 1 LIMIT 5"
        return await self._run(lambda db: [row[0] for row in db.execute(sql, scope._asdict())])

    async def usage(self, by: str, since_day: str, scope: Scope) -> list[Any]:
        key = AGENT_USAGE_KEYS[AGENT_USAGE_KEYS.index(by)]
        is_coarse = key in USAGE_KEYS and scope == Scope()
        source = "usage WHERE" if is_coarse else f"agent_usage WHERE {_OF_SESSION} AND"
        sums = ", ".join(f"sum({column})" for column in USAGE_SUMS)
        sql = f"SELECT {key}, {sums} FROM {source} day >= :day GROUP BY {key} ORDER BY {key}"
        given = {"day": since_day, **scope._asdict()}
        return await self._run(lambda db: db.execute(sql, given).fetchall())


def _put(
    db: sqlite3.Connection, into: str, rows: Iterable[tuple[object, ...]], then: str = ""
) -> None:
    """Many rows a statement: each statement has to win the interpreter back from the verdicts."""
    rows = iter(rows)
    for first in rows:
        chunk = [first, *islice(rows, _MAX_PARAMETERS // len(first) - 1)]
        blanks = ", ".join([f"({', '.join('?' * len(chunk[0]))})"] * len(chunk))
        db.execute(f"{into} VALUES {blanks} {then}", [value for row in chunk for value in row])


def _json(value: object) -> str:
    return _encode(value).decode()


def _put_sessions(
    db: sqlite3.Connection, sessions: Sequence[SessionRow], columns: list[str]
) -> None:
    rows = [(s.id, time.time(), s.cwd, _json(s.own), s.spawned, s.cost, s.host) for s in sessions]
    update = ", ".join(f"{column} = excluded.{column}" for column in ("time", "cwd", *columns))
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
    agents: list[Agent],
    notes: list[tuple[str, str]],
) -> None:
    now = time.time()
    # Own values are left as they are: this batch may be older than an acknowledged change.
    _put_sessions(db, list(batch.sessions.values()), ["spawned", "cost"])
    encoded = (shapes.encode(each, shapes.Agent) for each in agents)
    rows = ((*key, now, data) for key, data in zip(batch.agents, encoded, strict=True))
    _put(db, "REPLACE INTO agents", rows)
    entries = (
        (
            f"{entry.session} {entry.key}" if entry.key else None,
            entry.time,
            entry.session or "",
            shapes.encode(entry, shapes.Entry).decode(),
        )
        for entry in batch.entries
    )
    _put(db, "REPLACE INTO log (key, time, session, data)", entries)
    _add(db, "agent_usage", AGENT_USAGE_KEYS, USAGE_SUMS, batch.usage)
    coarse: Sums = {}
    for key, amounts in batch.usage.items():
        add_up(coarse, key[: len(USAGE_KEYS)], amounts)
    _add(db, "usage", USAGE_KEYS, USAGE_SUMS, coarse)
    _add(db, "spend", ["quarter"], ["tokens", "cost"], batch.spend)
    names = [(*key, now, used) for key, used in batch.names.items()]
    newer = "time = excluded.time, used = max(used, excluded.used)"
    _put(db, "INSERT INTO names", names, f"ON CONFLICT (kind, name) DO UPDATE SET {newer}")
    _put(db, "REPLACE INTO notes", notes)
    for scope, changes in batch.changes:
        db.execute("INSERT INTO undo VALUES (NULL, ?, ?, ?)", (scope, now, _json(changes)))
        newest = f"SELECT serial FROM undo WHERE scope = ?1 ORDER BY 1 DESC LIMIT {MOST_UNDONE}"
        db.execute(f"DELETE FROM undo WHERE scope = ?1 AND serial NOT IN ({newest})", (scope,))


def _prune(db: sqlite3.Connection, now: float) -> None:
    expired = now - SESSION_DAYS * DAY
    db.execute("DELETE FROM sessions WHERE time < ?", (expired,))
    db.execute("DELETE FROM undo WHERE time < ?", (expired,))
    db.execute("DELETE FROM names WHERE time < ? AND used = 0", (expired,))
    db.execute("DELETE FROM log WHERE time < ?", (now - LOG_DAYS * DAY,))
    db.execute("DELETE FROM usage WHERE day < ?", (day_of(now - USAGE_DAYS * DAY, None),))
    db.execute("DELETE FROM agent_usage WHERE day < ?", (day_of(expired, None),))
    ages = {
        "log": "serial",
        "usage": "day",
        "spend": "quarter",
        "sessions": "time",
        "names": "time",
    }
    for table, most in MAX_ROWS.items():
        age = ages.get(table, "rowid")
        surplus = f"SELECT rowid FROM {table} ORDER BY {age} DESC LIMIT -1 OFFSET {most}"
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({surplus})")
    db.execute("DELETE FROM agents WHERE session NOT IN (SELECT id FROM sessions)")
