"""Each fact has one owner, so that no two of a daemon's parts can disagree."""

import json
import os
import sqlite3
import time

import pytest

from subagent_models.daemon.sessions import settings_file
from subagent_models.daemon.store.reader import Unreadable
from subagent_models.schemas import messages as m

DAY = 86400


@pytest.fixture
def shift_clock(monkeypatch):
    real = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)


def project(daemon, text, folder="repo"):
    file = daemon.root / folder / ".claude/subagent-models.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


async def status(peer):
    return json.loads(await peer.command("status --json"))


async def test_one_of_two_processes_leaves_a_session_and_the_other_stays(daemon):
    leaver, stayer = await daemon.connect("s"), await daemon.connect("s")
    await leaver.start("a"), await stayer.start("b")
    await leaver.ask(m.Join("cleared", "/", previous="s"), m.Sync())
    sessions = (await status(stayer))["sessions"]
    assert {s["id"]: [a["id"] for a in s["agents"]] for s in sessions} == {
        "s": ["b"],
        "cleared": ["a"],
    }


async def test_two_processes_of_one_session_each_have_their_own_folders_rules(daemon):
    project(daemon, "paused = true")
    free, paused = await daemon.connect("s"), await daemon.connect("s", cwd=f"{daemon.root}/repo")
    assert (await free.start("a")).binding and (await paused.start("b")).deny


async def test_a_default_that_a_session_turned_off_gives_way_to_a_cheaper_one(daemon):
    session, shell = await daemon.connect("s"), await daemon.connect()
    await session.command("fable off")
    await shell.command("fable on"), await shell.command("defaultModel fable")
    assert (await session.start("a", model="claude-fable-5-2")).binding.model == "opus"


async def test_the_notes_on_a_projects_file_go_with_it(daemon):
    file = project(daemon, 'effort = "max"')
    session = await daemon.connect("s", cwd=f"{daemon.root}/repo")
    assert "is ignored" in await session.command("status")
    file.unlink()
    assert "is ignored" not in await session.command("status")


@pytest.mark.parametrize("how", ["emptied", "removed", "cut short"])
@pytest.mark.parametrize("which", ["config", "project"])
async def test_a_file_caught_half_written_lifts_nothing(daemon, shift_clock, which, how):
    file = project(daemon, "") if which == "project" else daemon.config
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("haiku = false\npaused = true\n")
    session = await daemon.connect("s", cwd=f"{daemon.root}/repo")
    (process,) = daemon.state.directory.processes()
    file.unlink() if how == "removed" else file.write_text("haiku = false\n" * (how != "emptied"))
    changed_at = (file.parent if how == "removed" else file).stat().st_ctime
    shift_clock(changed_at - time.time())
    await daemon.state.attendance.look_at_files(process)
    assert (await session.start("a")).deny
    shift_clock(2)
    await daemon.state.attendance.look_at_files(process)
    assert (await session.start("b")).binding


async def test_the_slot_of_one_that_never_sent_a_request_comes_back(
    daemon, mock_clock, shift_clock
):
    lead = await daemon.connect("s")
    await lead.command("maxRunning 1")
    await lead.ask(m.Spawn("t", "teammate", "opus"))
    await lead.send(m.Started("t", "mate@team", "opus"))
    assert (await lead.start("a")).wait
    shift_clock(m.STARTING_SECONDS)
    await daemon.jump(1)
    assert (await lead.start("b")).binding


async def test_a_reloaded_plugin_keeps_the_slots_of_those_it_cannot_list(daemon):
    old = await daemon.connect("s", process="host")
    await old.command("maxRunning 1")
    await old.start("flow", workflow=True)
    new = await daemon.connect("s", process="host", fresh=True)
    assert (await new.start("next", workflow=True)).wait
    await new.send(m.Done("flow"))
    assert (await new.start("next", workflow=True)).binding


async def test_todays_count_is_kept_when_the_clock_jumps_a_day_and_back(daemon, shift_clock):
    session = await daemon.connect("s")
    await session.start("a")
    await session.send(m.Served("a", "opus", "opus", input=9))
    counts = []
    for seconds in (0, DAY, 0):
        await session.ask(m.Sync())
        shift_clock(seconds)
        counts.append((await status(session))["daemon"]["tokensToday"])
    assert counts == [9, 0, 9]


async def test_a_finished_subagents_binding_outlasts_a_failed_write(daemon, mock_clock):
    session, store = await daemon.connect("s"), daemon.state.store
    store._db.execute("PRAGMA query_only = ON")
    await session.start("a")
    await session.ask(m.Done("a"), m.Sync())
    await session.stream.aclose()
    await daemon.jump(1)
    assert not await daemon.state.recorder.flush()
    store._db.execute("PRAGMA query_only = OFF")
    assert await daemon.state.recorder.flush()
    assert [agent.binding.id for agent in store.reader.agents("s", 9)] == ["a"]


@pytest.mark.parametrize("moment", ["fsync", "replace"])
async def test_a_hand_edit_during_a_save_and_the_save_both_survive(daemon, monkeypatch, moment):
    shell, real, edits = await daemon.connect(), getattr(os, moment), ["paused = true\n"]
    await shell.command("haiku on")

    def edit_first(*arguments):
        with daemon.config.open("a") as file:
            file.write(edits.pop() if edits else "")
        return real(*arguments)

    monkeypatch.setattr(settings_file.files.os, moment, edit_first)
    await shell.command("effort low")
    assert daemon.config.read_text().splitlines()[1:] == [
        "haiku = true",
        "paused = true",
        'effort = "low"',
    ]


async def test_a_stored_session_with_keys_of_another_release_opens(daemon):
    own = '{"effort": "low", "novelty": [1], "pin": 1e99}'
    with sqlite3.connect(daemon.root / "state.db") as db:
        db.execute("INSERT INTO sessions VALUES ('s', ?, '/', ?, 0, 0, NULL)", (time.time(), own))
    db.close()
    session = await daemon.connect("s")
    assert (await session.start("a")).binding.effort == "low"
    await session.command("reset")


async def test_a_session_that_cannot_be_read_is_not_taken_for_a_new_one(daemon):
    await (await daemon.connect("s")).command("pause")
    daemon.state.store._db.execute("ALTER TABLE sessions RENAME TO mislaid")
    with pytest.raises(Unreadable):
        daemon.state.store.reader.session("s")
    peer = await daemon.connect()
    assert "Could not read" in (await peer.ask(m.Join("other", "/"))).text
    assert await peer.receive() is None


async def test_rules_that_stand_apart_in_the_file_can_be_changed(daemon):
    daemon.config.parent.mkdir(parents=True)
    shell = await daemon.connect()
    for line, left in (
        ("rules none", "No rules"),
        ("rule a off", "b  high"),
        ("rule c max", "c  max"),
    ):
        daemon.config.write_text('rules.a = "low"\neffort = "low"\nrules.b = "high"\n')
        await shell.command(line)
        assert left in await shell.command("rules") and "effort" in daemon.config.read_text()


@pytest.mark.parametrize("limit", ["maxRunning 1", "dailyTokens 1"])
async def test_a_settings_hook_is_under_no_limit_that_it_cannot_count(daemon, limit):
    session = await daemon.connect("s")
    await (await daemon.connect()).command(limit)
    await session.start("a")
    await session.ask(m.Served("a", "opus", "opus", input=9), m.Sync())
    assert (await (await daemon.connect("hooked", one_shot=True)).start("b")).binding


async def test_an_end_that_was_read_from_the_spool_ahead_of_a_join_still_frees_its_slot(daemon):
    first = await daemon.connect("s", spool="r")
    binding = (await first.start("a")).binding
    await first.send(m.Done("a", serial=1))
    await first.ask(m.Sync())
    again = await daemon.connect("s", spool="r", running=["a"], bindings=[binding])
    await again.send(m.Done("a", serial=1))
    await again.ask(m.Sync())
    assert daemon.state.directory.slots == 0
