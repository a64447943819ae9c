"""The short reads, for the daemon and for a relay that is cut off. One that fails raises."""

import os
import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from ...schemas.errors import Refusal
from ...schemas.hosts import SESSION_PREFIX
from ...schemas.records import Agent
from . import files, shapes
from .shapes import SessionRow

T = TypeVar("T")


class Unreadable(Refusal):
    pass


class Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None

    @property
    def exists(self) -> bool:
        return os.path.exists(self._path)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _read(self, take: Callable[..., T], sql: str, *parameters: object) -> list[T]:
        try:
            if self._db is None:
                self._db = files.connect(self._path, writes=False)
                self._db.execute("PRAGMA cache_size = -256")
            return [take(*row) for row in self._db.execute(sql, parameters)]
        except (sqlite3.Error, ValueError) as error:
            self.close()
            raise Unreadable(f"Could not read {self._path}: {error}.") from None

    def note(self, key: str, type: type[T]) -> T | None:
        def take(value: str) -> T:
            return msgspec.json.decode(value, type=type)

        return next(iter(self._read(take, "SELECT value FROM notes WHERE key = ?", key)), None)

    def session(self, id: str) -> SessionRow | None:
        def take(id: str, _time: float, cwd: str, own: str, *totals: Any) -> SessionRow:
            return SessionRow(id, cwd, msgspec.json.decode(own, type=dict[str, object]), *totals)

        sql = "SELECT * FROM sessions WHERE id = ?"  # no daemon may have migrated it yet
        return next(iter(self._read(take, sql, id)), None)

    def session_ids(self, prefix: str) -> list[str]:
        sql = "SELECT id FROM sessions WHERE 1 IN (instr(id, ?), instr(id, ?)) LIMIT 5"
        return self._read(str, sql, prefix, SESSION_PREFIX + prefix)

    def agents(self, session: str, most: int) -> list[Agent]:
        """Oldest first."""

        def take(data: bytes) -> Agent:
            return shapes.decode(data, shapes.Agent, Agent)

        sql = "SELECT data FROM agents WHERE session = ? ORDER BY rowid DESC LIMIT ?"
        return self._read(take, sql, session, most)[::-1]

    def names(self, kind: str) -> dict[str, float]:
        return dict(self._read(_row, "SELECT name, used FROM names WHERE kind = ?", kind))

    def spend(self) -> list[tuple[int, int, float]]:
        return self._read(_row, "SELECT quarter, tokens, cost FROM spend")

    def spend_by_type(self, since_day: str) -> list[tuple[str, str, int, float]]:
        sums = "sum(input + cache_write + output), total(cost)"
        sql = f"SELECT day, type, {sums} FROM usage WHERE day >= ? GROUP BY day, type"
        return self._read(_row, sql, since_day)

    def changes(self, scope: str) -> list[tuple[int, list[shapes.Change]]]:
        """Those that can be undone, each with its serial number, newest first."""

        def take(serial: int, data: str) -> tuple[int, list[shapes.Change]]:
            return serial, msgspec.json.decode(data, type=list[shapes.Change])

        return self._read(
            take, "SELECT serial, data FROM undo WHERE scope = ? ORDER BY 1 DESC", scope
        )

    def spool_marks(self) -> dict[str, int]:
        return self.note("spools", dict[str, int]) or {}


def _row(*columns: Any) -> Any:
    return columns
