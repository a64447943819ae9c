"""Each format of the store, as the steps that lead to it. A released step never changes."""

import sqlite3

from ...schemas.errors import Refusal
from .files import back_up

STEPS = (
    """
    CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, time REAL NOT NULL, cwd TEXT NOT NULL, own TEXT NOT NULL,
        spawned INTEGER NOT NULL);
    CREATE TABLE agents (
        session TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (session, id));
    CREATE TABLE names (
        kind TEXT NOT NULL, name TEXT NOT NULL, time REAL NOT NULL, used REAL NOT NULL,
        PRIMARY KEY (kind, name));
    CREATE TABLE log (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, time REAL NOT NULL,
        session TEXT NOT NULL, data TEXT NOT NULL);
    CREATE TABLE usage (
        day TEXT NOT NULL, project TEXT NOT NULL, type TEXT NOT NULL, model TEXT NOT NULL,
        subagents INTEGER, requests INTEGER, input INTEGER, output INTEGER, cache_read INTEGER,
        cache_write INTEGER, cost REAL, PRIMARY KEY (day, project, type, model));
    """,
    """
    ALTER TABLE usage ADD COLUMN cheaper INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE usage ADD COLUMN dearer INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE usage ADD COLUMN unpriced INTEGER NOT NULL DEFAULT 0;
    UPDATE usage SET unpriced = requests WHERE cost = 0;
    ALTER TABLE sessions ADD COLUMN cost REAL NOT NULL DEFAULT 0;
    UPDATE sessions SET cost = (
        SELECT total(json_extract(CAST(data AS TEXT), '$.cost')) FROM agents
        WHERE session = sessions.id AND json_valid(CAST(data AS TEXT)));
    CREATE TABLE spend (quarter INTEGER PRIMARY KEY, tokens INTEGER NOT NULL, cost REAL NOT NULL);
    -- The last day's zone is not known, so the last subagent that can be of that day dates it.
    INSERT INTO spend
        SELECT CAST(coalesce(
            (SELECT max(time) FROM agents
                WHERE (time - strftime('%s', day)) / 3600 BETWEEN -14 AND 36),
            min(strftime('%s', day, '+12 hours', 'utc'), strftime('%s', 'now'))
        ) AS INTEGER) / 900, sum(input + cache_write + output), total(cost)
        FROM usage WHERE day = (SELECT max(day) FROM usage) GROUP BY day;
    CREATE TABLE agent_usage (
        day TEXT NOT NULL, project TEXT NOT NULL, type TEXT NOT NULL, model TEXT NOT NULL,
        session TEXT NOT NULL, agent TEXT NOT NULL, workflow TEXT NOT NULL,
        subagents INTEGER, requests INTEGER, input INTEGER, output INTEGER, cache_read INTEGER,
        cache_write INTEGER, cost REAL, cheaper INTEGER, dearer INTEGER, unpriced INTEGER,
        PRIMARY KEY (day, project, type, model, session, agent, workflow));
    """,
    """
    ALTER TABLE sessions ADD COLUMN host TEXT;  -- NULL for the main one
    CREATE TABLE undo (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, time REAL NOT NULL,
        data TEXT NOT NULL);
    """,
)
FORMAT = len(STEPS)


def format_of(db: sqlite3.Connection, path: str) -> int:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise Refusal(
            f"{path} has format {found}, and this release reads up to {FORMAT}. "
            "It was left untouched. Upgrade subagent-models."
        )
    return found


def migrate(db: sqlite3.Connection, path: str) -> None:
    """All the steps that it lacks are one transaction, so a kill leaves the old format whole."""
    found = format_of(db, path)
    if 0 < found < FORMAT:
        back_up(db, f"{path}.format-{found}")
    if found < FORMAT:
        db.executescript(f"BEGIN; {''.join(STEPS[found:])} PRAGMA user_version = {FORMAT}; COMMIT;")
