"""Commands against a daemon in this process."""

import errno
import json
import os
import sqlite3
import time

import trio

from subagent_models.daemon.store import database as store
from subagent_models.schemas import messages as m
from subagent_models.schemas.wire import Command, Seed

DAY = 86400


async def test_the_default_model_stays_allowed(daemon):
    shell = await daemon.connect()
    assert "default model" in await shell.command("opus off", 1)
    assert "sonnet is off" in await shell.command("defaultModel sonnet", 1)
    await shell.command("effort low")
    daemon.config.write_text("opus = false\n")
    assert "Runs on opus" in await shell.command("explain --model opus")


async def test_explain_gives_the_rule_and_its_layer(daemon):
    session = await daemon.connect("s")
    await (await daemon.connect()).command("maxEffort low")
    await session.command("rule Explore haiku max")
    assert (await session.command("explain --type explore --model opus")).splitlines() == [
        "Runs on haiku at low effort.",
        "  model   rule Explore (session)",
        "  effort  maxEffort is low (defaults)",
    ]
    assert "although it is off" in await session.command("explain --fork --parent fable")
    await session.command("pause")
    assert "Refused: paused (session)" in await session.command("explain")


async def test_a_session_prefix_must_be_unique(daemon):
    await daemon.connect("abc1"), await daemon.connect("abc2")
    shell = await daemon.connect()
    assert "several sessions" in await shell.command("effort low --session abc", 1)
    assert "No session" in await shell.command("effort low --session %", 1)
    assert "--session" in await shell.command("save", 1)


async def test_a_teammate_cannot_change_anything(daemon):
    await daemon.connect("lead")
    pane = await daemon.connect("lead", teammate="mate@team")
    for line in ("effort low", "apply", "save", "reset", "skill x off", "effort low --agent a"):
        assert "follows its lead" in await pane.command(line, 1)
    assert "medium" in await pane.command("effort")


async def test_concurrent_writers_lose_nothing(daemon):
    async def write(number):
        await (await daemon.connect()).command(f"skill s{number} off")

    async with trio.open_nursery() as writers:
        for number in range(40):
            writers.start_soon(write, number)
    assert all(f'"s{number}"' in daemon.config.read_text() for number in range(40))


async def test_saving_keeps_a_symlink(daemon):
    daemon.config.parent.mkdir(parents=True)
    (real := daemon.root / "dotfiles.toml").write_text("# mine\n")
    daemon.config.symlink_to(real)
    await (await daemon.connect()).command("effort low")
    assert daemon.config.is_symlink() and real.read_text() == '# mine\neffort = "low"\n'


async def test_a_full_disk_is_a_clear_refusal_and_verdicts_go_on(daemon, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shell, session = await daemon.connect(), await daemon.connect("s")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in await shell.command("effort low", 1)
    assert list(daemon.config.parent.iterdir()) == []
    daemon.state.store._db.execute("PRAGMA max_page_count = 1")
    names = ",".join(f"skill-{number}" for number in range(1000))
    assert "disk is full" in await session.command(f"disabledSkills {names}", 1)
    assert "none" in await session.command("disabledSkills")
    assert (await session.start("a")).binding.effort == "medium"


async def test_off_unused_and_seed(daemon):
    session, now = await daemon.connect("s"), time.time()
    await session.send(m.Catalog(["kit:old", "fresh", "never"]))
    await session.ask(Seed({"old": now - 20 * DAY, "fresh": now - DAY}))
    await session.ask(Seed({"fresh": now - 99 * DAY}))
    assert "No skill" in await session.command("skills off-unused 28")
    await session.command("skills off-unused")
    assert [line.split() for line in (await session.command("skills")).splitlines()[2:]] == [
        ["fresh", "on", "1d"],
        ["kit:old", "off", "20d"],
        ["never", "on", "never"],
    ]


async def test_names_stay_text(daemon):
    session = await daemon.connect("s")
    nasty = "x'); DROP TABLE log;--\x1b[2J"
    await session.ask(m.Offer(nasty))
    await session.start("a", nasty)
    await session.ask(m.Served("a", "opus", "opus"), Command(words=["agent", nasty, "off"]))
    for line in ("status", "agents", "log", "usage --by type", "disabledAgents"):
        text = await session.command(line)
        assert "DROP TABLE" in text and "\x1b" not in text


async def test_watch_and_follow_get_pushes(daemon, mock_clock):
    watcher, follower = await daemon.connect(), await daemon.connect()
    assert json.loads((await watcher.ask(Command(line="status --watch --json"))).text)["daemon"]
    await follower.send(Command(line="log --follow --json --session s"))
    await (await daemon.connect("other")).start("elsewhere")
    await (await daemon.connect("s")).start("a")
    await daemon.jump(1)
    assert len(json.loads((await watcher.receive()).text)["sessions"]) == 2
    assert json.loads((await follower.receive()).text)["agent"] == "a"


async def test_log_since(daemon):
    shell = await daemon.connect()
    await shell.command("effort low")
    assert "medium → low, by a shell" in await shell.command("log --since 1h")
    assert await shell.command("log --json --since 2999-01-01") == ""
    assert "not a date" in await shell.command("log --since 01/02/2027", 2)


async def test_the_store_is_bounded_in_rows_and_in_time(daemon, monkeypatch):
    monkeypatch.setitem(store.MAX_ROWS, "log", 5)
    session = await daemon.connect("s")
    await session.command("effort low")
    for number in range(9):
        await session.start(str(number))
    await daemon.state.recorder.flush()
    kept = daemon.state.store
    await kept.prune(time.time())
    assert len(await kept.log(0, 0, store.Scope())) == 5 and len(kept.reader.agents("s", 99)) == 9
    await kept.prune(time.time() + (store.SESSION_DAYS + 1) * DAY)
    assert (
        await kept.log(0, 0, store.Scope()),
        kept.reader.agents("s", 99),
        kept.reader.session("s"),
    ) == (
        [],
        [],
        None,
    )


async def test_a_broken_project_file_keeps_its_last_rules_and_says_so(daemon):
    file = daemon.root / ".claude/subagent-models.toml"
    file.parent.mkdir()
    file.write_text('maxEffort = "low"\ntypo = 1\n')
    session = await daemon.connect("s", cwd=f"{daemon.root}/deep/inside")
    file.write_text("maxEffort = \n")
    assert (await session.start("a")).binding.effort == "low"
    assert "subagent-models.toml: line 1" in await session.command("status")


async def test_a_projects_new_ceiling_reaches_running_subagents(daemon, mock_clock):
    session = await daemon.connect("s", cwd=str(daemon.root))
    await session.start("a")
    (daemon.root / ".claude").mkdir()
    (daemon.root / ".claude/subagent-models.toml").write_text('maxEffort = "low"')
    await daemon.jump(2)
    assert (await session.receive()).bindings[0].effort == "low"


async def test_a_shell_never_takes_a_skill_for_unused_that_ran_under_another_name(daemon):
    session, shell, old = await daemon.connect("s"), await daemon.connect(), time.time() - 40 * DAY
    await session.ask(m.Listing("- folder (title): about"))
    await shell.ask(Seed({"kit:tdd": old, "folder": old, "tdd": time.time(), "title": time.time()}))
    assert "No skill" in await shell.command("skills off-unused")


async def test_explain_reads_the_definition(daemon):
    (agents := daemon.root / ".claude/agents").mkdir(parents=True)
    (agents / "a.md").write_text(
        "---\r\nname: cheap\r\ndescription: d\r\nmodel: 'haiku'  # why\r\n---\r\n"
    )
    shell = await daemon.connect()
    reply = await shell.ask(Command(line="explain --type cheap", cwd=str(daemon.root)))
    assert "Runs on haiku" in reply.text


async def test_models_that_will_not_do_what_they_seem_to_get_a_word(daemon):
    shell = await daemon.connect()
    assert "sonnet is off, so it is passed over" in await shell.command("fallback sonnet,haiku")
    assert "as a full id. Did you mean opus?" in await shell.command("pin opus-4.5")
    assert (
        await shell.command("rule Plan haiku low")
        == f"The rule for Plan is haiku low in all sessions. Saved in {daemon.config}."
    )


async def test_what_could_not_be_stored_is_stored_later(daemon, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    session = await daemon.connect("s")
    with monkeypatch.context() as patch:
        patch.setattr(store, "_write", full)
        await session.start("a")
        await session.ask(m.Served("a", "opus", "opus", input=7), m.Skill("tdd", runs=True))
        assert "Nothing is logged" in await session.command("log")
    await session.ask(m.Served("a", "opus", "opus", input=5), m.Sync())
    assert "spawn" in await session.command("log")
    (total,) = json.loads(await session.command("usage --json"))["totals"]
    assert (total["subagents"], total["requests"], total["tokens"]) == (1, 2, 12)
    assert daemon.state.store.reader.names("skill")["tdd"] > 0
