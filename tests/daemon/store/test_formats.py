"""What users stored with a released version opens, whole, in this one.

Each folder under `fixtures/` was written by the release that began its format, with what that
release said of it.
"""

import contextlib
import json
import shutil
import signal
import sqlite3
import time
import tomllib
from datetime import date
from pathlib import Path

import msgspec
import pytest

from rig.plugin import Plugin
from subagent_models.daemon.store import migrations, shapes
from subagent_models.schemas import records

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("format-*"))
SESSION = "abcdef00-0000-4000-8000-000000000000"


def dump(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def holds(ours, theirs):
    """Ours may have gained keys."""
    if isinstance(theirs, dict):
        return all(key in ours and holds(ours[key], value) for key, value in theirs.items())
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(holds, ours, theirs))
    return ours == theirs


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def released(request, home):
    """Laid in a home, with its rows dated today so that none has expired."""
    home.state.mkdir(0o700, parents=True), home.config.parent.mkdir(parents=True)
    shutil.copy(request.param / "state.db", home.state)
    shutil.copy(request.param / "config.toml", home.config)
    home.write(".claude/subagent-models.toml", (request.param / "project.toml").read_text())
    with contextlib.closing(sqlite3.connect(home.state / "state.db")) as db, db:
        for table in ("sessions", "agents", "names", "log"):
            assert db.execute(f"UPDATE {table} SET time = ?", (time.time(),)).rowcount
        db.execute("UPDATE usage SET day = ?", (date.today().isoformat(),))
        if request.param.name != "format-1":
            sums = db.execute("SELECT sum(tokens), sum(cost) FROM spend").fetchone()
            db.execute("DELETE FROM spend")
            db.execute("INSERT INTO spend VALUES (?, ?, ?)", (time.time() // 900, *sums))
        if request.param in FIXTURES[2:]:
            db.execute("UPDATE undo SET time = ?", (time.time(),))
            db.execute("UPDATE undo SET scope = ? WHERE scope LIKE '/%'", (str(home.config),))
        db.execute("UPDATE sessions SET cwd = ?", (str(home.project),))
    return request.param


def test_it_opens_whole_and_is_backed_up_first(home, released):
    before, usage = dump(home.state / "state.db"), json.loads((released / "usage.json").read_text())
    assert home.cli("log", "--json") == (released / "log.jsonl").read_text()
    shown = [entry for entry in home.log() if not entry.get("expected")]
    assert len(home.cli("log", "--since", "2000-01-01").splitlines()) == len(shown)
    assert holds(json.loads(home.cli("usage", "--by", "type", "--json")), usage)

    status = json.loads(home.cli("status", "--json", "--session", SESSION))
    theirs = json.loads((released / "session.json").read_text()) | {"cwd": str(home.project)}
    assert holds(status["sessions"][0], theirs) and not status["daemon"]["problems"]
    if (later := released / "settings.json").exists():  # its file has tables that narrow
        assert holds(home.status(), json.loads(later.read_text()))
    else:
        assert holds(status["defaults"], tomllib.loads(home.config.read_text()))
    assert status["daemon"]["tokensToday"] == sum(total["tokens"] for total in usage["totals"])
    assert "never" not in next(s for s in home.cli("skills").splitlines() if "kit:tdd" in s)
    assert "Explore" in home.cli("agents")
    backups = list(map(dump, home.state.glob("state.db.format-*")))
    assert backups == [before] * (before[0] < (migrations.FORMAT,))


def test_each_stored_subagent_resumes_on_its_binding(home, released):
    (home.project / ".claude/subagent-models.toml").unlink()  # its budget may be spent
    sql = "SELECT data FROM agents WHERE session = ?"
    with contextlib.closing(sqlite3.connect(home.state / "state.db")) as db:
        stored = [json.loads(data)["binding"] for (data,) in db.execute(sql, (SESSION,))]
    plugin = Plugin(home, SESSION)
    for old in stored:
        step = {"agent": old["id"], "model": old["hostModel"], "first": True}
        new = plugin.ask(SESSION, "step", **step)["binding"]
        assert holds(new, {key: old[key] for key in ("type", "model", "modelReason", "askedModel")})


@pytest.mark.parametrize("released", FIXTURES[2:], indirect=True, ids=lambda folder: folder.name)
def test_its_changes_can_be_undone_and_its_other_host_is_known(home, released):
    assert "30" in home.cli("staleDays")
    home.cli("undo")
    assert home.status()["defaults"]["staleDays"] == 21
    assert "deepseek-v4-pro" in home.cli("models", "--host", "dsh")
    assert "deepseek-v4-pro" in home.cli("log", "--host", "dsh")


@pytest.mark.parametrize("released", FIXTURES[:-1], indirect=True, ids=lambda folder: folder.name)
def test_a_kill_at_any_statement_of_a_migration_loses_nothing(home, released):
    path, before = home.state / "state.db", dump(home.state / "state.db")
    program = """
import itertools, os, sys
from subagent_models.daemon.store import files, migrations
db, count = files.connect(sys.argv[1], writes=True), itertools.count()
db.set_trace_callback(lambda _: next(count) == int(sys.argv[2]) and os.kill(os.getpid(), 9))
migrations.migrate(db, sys.argv[1])
"""
    kills = 0
    while (status := home.run(home.python, "-c", program, path, str(kills)).returncode) != 0:
        assert status == -signal.SIGKILL and dump(path) == before
        kills += 1
    assert kills > 3 and dump(path)[0] == (migrations.FORMAT,)


@pytest.mark.parametrize("name", ["Reason", "Origin", "Finish", "Binding", "Run", "Agent", "Entry"])
def test_every_field_of_a_record_has_a_place_in_its_stored_shape(name):
    def fields(module):
        return {field.name for field in msgspec.structs.fields(getattr(module, name))}

    assert fields(records) - {"name", "description"} == fields(shapes)
