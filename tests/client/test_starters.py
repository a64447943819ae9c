"""Nothing depends on who started the daemon, or from where."""

import json
import os
import shutil
import socket
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from rig import until
from rig.plugin import Plugin


def answers(path):
    with socket.socket(socket.AF_UNIX) as caller:
        return caller.connect_ex(str(path)) == 0


@pytest.fixture
def runtime(home):
    (folder := home.path / "run").mkdir()
    home.env["XDG_RUNTIME_DIR"] = str(folder)
    return folder


def test_a_logout_deletes_the_runtime_folder_and_the_limits_hold(home, runtime):
    home.set("maxRunning 1")
    pid = home.daemon_pid()
    assert Plugin(home, "s1").spawn("s1", "a")
    shutil.rmtree(runtime)
    assert home.daemon_pid() == pid and not Plugin(home, "s2").spawn("s2", "b")
    runtime.mkdir()
    until(lambda: answers(runtime / "subagent-models/daemon.sock"))


def test_a_deleted_socket_comes_back(home):
    home.set("effort low")
    pid = home.daemon_pid()
    (home.state / "daemon.sock").unlink()
    assert home.daemon_pid() == pid


def test_two_state_folders_have_two_daemons_and_neither_takes_the_others_socket(home, runtime):
    other = {"XDG_STATE_HOME": str(home.path / "other")}
    home.set("effort")
    first, socket_file = home.daemon_pid(), runtime / "subagent-models/daemon.sock"
    before = socket_file.stat().st_ino
    home.cli("effort", env=other)
    assert len(home.processes()) == 2 and home.daemon_pid() == first
    home.cli("stop", env=other)
    assert socket_file.stat().st_ino == before and answers(socket_file)
    home.cli("stop")
    until(lambda: not home.processes())


@pytest.mark.parametrize("starter", [0, 1])
def test_each_client_obeys_and_saves_to_its_own_settings_file(home, starter):
    envs = [{}, {"XDG_CONFIG_HOME": str(home.path / "other")}]
    home.cli("explain", env=envs[starter])
    usual, other = Plugin(home, "s1"), Plugin(home, "s2", env=envs[1])
    home.cli("pause", env=envs[1])
    home.cli("effort", "low")
    assert usual.spawn("s1", "a")["effort"] == "low" and not other.spawn("s2", "b")
    assert "paused" not in home.config.read_text()
    assert "effort" not in (home.path / "other/subagent-models/config.toml").read_text()


@pytest.mark.parametrize(("zone", "hours"), [("Etc/GMT-14", 14), ("AAA+12", -12)])
def test_days_and_times_are_the_callers(home, zone, hours):
    home.cli("effort", "low", env={"TZ": "Etc/GMT-2"})
    plugin = Plugin(home, "s", env={"TZ": zone})
    plugin.spawn("s", "a"), plugin.serve("s", "a", 5), plugin.ask("s", "sync")
    there = datetime.fromtimestamp(home.log("served")[0]["time"], UTC) + timedelta(hours=hours)
    assert f"{there:%Y-%m-%d %H:%M:%S}" in home.cli("log", env={"TZ": zone})
    (total,) = json.loads(home.cli("usage", "--by", "day", "--json"))["totals"]
    assert total["name"] == f"{there:%Y-%m-%d}"


def test_stop_from_another_pid_namespace_signals_nobody_else(home):
    inside = "unshare", "--pid", "--fork", "--mount-proc", "--kill-child"
    if os.geteuid() or subprocess.run([*inside, "true"]).returncode:
        pytest.skip("a private pid namespace needs root")
    home.set("effort low")
    pid = home.daemon_pid()
    # A bystander in there is given the number that the daemon has out here.
    script = f'echo {pid - 1} >/proc/sys/kernel/ns_last_pid; sleep 60 & "$0" stop; kill $!; wait $!'
    done = home.run(
        *inside, "sh", "-c", script.replace("kill $!", "kill -USR1 $!"), home.executable
    )
    assert (done.stdout, done.returncode) == ("Stopped.\n", 128 + 10)
    until(lambda: not home.processes())
