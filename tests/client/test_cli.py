"""The command line, with a real daemon in its own process."""

import json
import os
import pty
import random
import signal
import sqlite3
import stat
import sys
import threading

import pytest
import trio

from rig import until
from rig.peer import Peer
from subagent_models.schemas.wire import Command, Reply


def test_status_starts_no_daemon_and_other_commands_do(home):
    home.config.parent.mkdir(parents=True)
    home.config.write_text('effort = "low"\n')
    assert json.loads(home.cli("status", "--json", status=3))["defaults"]["effort"] == "low"
    assert "subagent-models daemon" in home.cli("status", status=3)
    assert "Usage" in home.cli("agent", "x", status=2)
    assert "0.3" in home.cli("--version") and "offAction" in home.cli("--help")
    assert not home.processes()
    assert "Runs on opus at low effort" in home.cli("explain", "--model", "sonnet")
    assert home.processes() == [home.daemon_pid()]
    assert "already running" in home.cli("daemon", status=1)
    home.cli("stop")
    home.cli("status", status=3)


def test_a_wrong_word_gets_the_nearest_and_the_valid_ones(home):
    assert "Did you mean effort?\n" in home.cli("efort", "low", status=2)
    assert "Did you mean deny? Valid: move, deny" in home.cli("Off-Action", "denny", status=2)


def test_racing_clients_end_with_one_daemon(home):
    racers = [home.start(home.executable, "skill", f"s{n}", "off") for n in range(8)]
    assert [racer.wait(60) for racer in racers] == [0] * 8
    until(lambda: home.processes() == [home.daemon_pid()])
    assert len(home.status()["defaults"]["disabledSkills"]) == 8


def test_clients_find_the_daemon_with_or_without_a_runtime_folder(home):
    (runtime := home.path / "run").mkdir()
    home.cli("explain", env={"XDG_RUNTIME_DIR": str(runtime)})
    assert stat.S_IMODE((runtime / "subagent-models").stat().st_mode) == 0o700
    assert (runtime / "subagent-models/daemon.sock").is_socket()
    assert home.processes() == [home.daemon_pid()]


@pytest.mark.parametrize(("env", "colored"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_only_on_a_terminal(home, env, colored):
    ours, theirs = pty.openpty()
    assert home.start(home.executable, "explain", stdout=theirs, env=env).wait(60) == 0
    assert (b"\x1b[" in os.read(ours, 4096)) == colored
    os.close(ours), os.close(theirs)
    assert "\x1b" not in home.cli("explain")


def test_clients_load_nothing_heavy(home):
    modules = "client.cli", "hooks.relay", "hooks.settings_hook", "hooks.claude_code.processes"
    code = "".join(f"import subagent_models.{module};" for module in modules)
    loaded = home.run(
        sys.executable, "-c", f"{code} import sys; print(*sys.modules)"
    ).stdout.split()
    assert "msgspec" in loaded and not {"trio", "structlog", "sqlite3", "tomlkit"} & set(loaded)


def test_state_is_private_and_an_open_folder_is_refused_by_both_ends(home):
    home.set("effort low")
    assert not any(path.stat().st_mode & 0o077 for path in (home.state, *home.state.iterdir()))
    home.state.chmod(0o755)
    assert "open to other users" in home.cli("explain", status=1)
    assert "open to other users" in home.cli("daemon", status=1)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_folder_is_refused(home):
    home.set("effort low")
    os.chown(home.state, 61234, 61234)
    assert "not a folder of your own" in home.cli("explain", status=1)


def test_a_broken_config_is_never_overwritten_and_the_last_good_one_outlives_a_restart(home):
    home.set("effort low")
    home.config.write_text(broken := 'effort = "high"\nsonnet = maybe\n')
    assert "line 2" in home.cli("haiku", "off", status=1)
    home.set("stop")
    assert "line 2" in home.cli("status", status=3)
    assert "at low effort" in home.cli("explain")
    assert "line 2" in home.cli("status") and "line 2" in home.cli("doctor", status=1)
    assert home.config.read_text() == broken


def test_a_corrupt_store_is_set_aside(home):
    home.set("effort low", "stop")
    (home.state / "state.db").write_bytes(rubbish := b"not a database" * 999)
    assert "set aside" in home.cli("explain")
    assert [path.read_bytes() for path in home.state.glob("*.corrupt-*")] == [rubbish]


def test_a_newer_store_is_refused_untouched(home):
    home.set("effort low", "stop")
    db = sqlite3.connect(path := home.state / "state.db")
    db.execute("PRAGMA user_version = 99")
    db.close()
    before = path.read_bytes()
    assert "has format 99" in home.cli("explain", status=1)
    assert path.read_bytes() == before


async def test_no_acknowledged_change_is_lost_across_200_kills(home):
    rng, acknowledged, sent = random.Random(3), {}, 0
    for _ in range(200):
        daemon = home.start(home.executable, "daemon")
        assert "event=ready" in daemon.stderr.readline()
        peer = await Peer.open(str(home.state / "daemon.sock"), "s")
        status = json.loads(await peer.command("status --json"))
        stored = {True: status["defaults"], False: status["sessions"][0]["own"]}
        for scope, value in acknowledged.items():
            assert stored[scope]["staleDays"] >= value
        killer = threading.Timer(rng.uniform(0, 0.02), os.kill, (daemon.pid, signal.SIGKILL))
        killer.start()
        try:
            while True:
                sent += 1
                scope = rng.random() < 0.5
                reply = await peer.ask(Command(line=f"staleDays {sent}", defaults=scope))
                if not isinstance(reply, Reply):
                    break
                assert reply.status == 0, reply
                acknowledged[scope] = sent
        except trio.BrokenResourceError:
            pass
        killer.join()
        daemon.communicate()
        await peer.stream.aclose()
    assert len(acknowledged) == 2 and not list(home.state.glob("*.corrupt-*"))


def test_completion(home):
    script = home.cli("completion", "bash")
    for words, offered in (
        ("x ef", "effort"),
        ("x effort xh", "xhigh"),
        ("x usage --by p", "project"),
    ):
        ask = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _subagent_models;"
        ask += 'echo "${COMPREPLY[@]}"'
        assert home.run("bash", "-c", f"{script}\n{ask}").stdout.split() == [offered]
