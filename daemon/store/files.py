"""Opening the store's file, and copying or setting aside the whole of it."""

import contextlib
import os
import sqlite3
import time
from urllib.parse import quote


def connect(path: str, *, writes: bool) -> sqlite3.Connection:
    uri = f"file:{quote(os.fsencode(path))}?mode={'rwc' if writes else 'ro'}"
    patience = 5 if writes else 0.2
    return sqlite3.connect(uri, patience, uri=True, check_same_thread=False, cached_statements=8)


def is_corruption(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def back_up(db: sqlite3.Connection, path: str) -> None:
    """The copy appears only once it is whole."""
    draft = f"{path}.tmp"
    with contextlib.suppress(FileNotFoundError):
        os.unlink(draft)
    with contextlib.closing(connect(draft, writes=True)) as copy:
        db.backup(copy)
    os.replace(draft, path)


def set_aside(path: str) -> str:
    aside = f"{path}.corrupt-{time.time_ns()}"
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    return aside
