"""The units under a real `systemd --user`, run for a throw-away user in private namespaces."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rig import CLAUDE, READ, agent, until
from rig.packages import copy_of_source, install

UID = "61234"
PYTHON = "/usr/bin/python3"
UNSHARE = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
SERVICE = "subagent-models.service"

pytestmark = pytest.mark.xdist_group("systemd")


def why_not():
    if sys.platform != "linux" or not os.path.exists("/lib/systemd/systemd"):
        return "systemd is not installed"
    if os.geteuid() != 0 or subprocess.run([*UNSHARE, "true"]).returncode:
        return "private namespaces need root"
    is_recent = [PYTHON, "-c", "import tomllib, venv"]
    if not os.path.exists(PYTHON) or subprocess.run(is_recent).returncode:
        return f"another user needs {PYTHON} 3.11 or later"
    return None


@pytest.fixture(scope="module")
def executable():
    if reason := why_not():
        pytest.skip(reason)
    folder = Path(tempfile.mkdtemp(prefix="sm 100%"))  # a name that a unit file must quote
    folder.chmod(0o755)
    yield install(copy_of_source(folder / "source"), folder / "venv", PYTHON)
    shutil.rmtree(folder)


@pytest.fixture
def user(home, executable):
    home.executable, home.binary = executable, str(home.path / "bin/claude")
    home.env["XDG_RUNTIME_DIR"] = f"/run/user/{UID}"
    script = Path(__file__).with_name("manager.sh")
    outer = home.start(*UNSHARE, "sh", script, UID, home.path, CLAUDE)
    assert outer.stdout.readline() == "started\n"
    inner = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
    home.prefix = ("nsenter", "-t", inner, "-m", "-p", f"--wdns={home.project}")
    home.prefix += ("setpriv", "--reuid", UID, "--regid", UID, "--clear-groups")
    until(lambda: home.run("systemctl", "--user", "is-system-running").returncode == 0)
    return home


def systemctl(user, *words):
    done = user.run("systemctl", "--user", *words)
    assert done.returncode == 0, done
    return done.stdout.strip()


def main_pid(user):
    is_active = systemctl(user, "show", "--value", "-p", "ActiveState", SERVICE) == "active"
    return int(systemctl(user, "show", "--value", "-p", "MainPID", SERVICE)) if is_active else 0


def test_the_service_takes_over_from_a_clients_daemon_under_a_live_session(user, api):
    def take_over(_):
        before = user.status()["daemon"]
        user.set("install", "effort low")
        after = user.status()["daemon"]
        assert (before["systemd"], after["systemd"], after["pid"]) == (False, True, main_pid(user))
        return READ

    user.play(main=[agent("w", model="fable")], w=[take_over])
    assert api.ran("w") == ["opus/medium", "opus/low"]
    pid = main_pid(user)
    user.set("install")
    assert main_pid(user) == pid
    assert "subagent-models.socket is active" in user.cli("doctor")
    units = map(str, (user.path / ".config/systemd/user").glob("subagent-models.*"))
    verified = user.run("systemd-analyze", "--user", "verify", "--recursive-errors=no", *units)
    assert (verified.returncode, verified.stderr) == (0, "")

    user.set("uninstall")
    assert "subagent-models" not in systemctl(user, "list-unit-files")
    user.cli("status", status=3)
    assert "at low effort" in user.cli("explain")


def test_clients_use_the_units_whatever_state_they_are_in(user):
    user.set("install", "stop")
    user.cli("status", status=3)
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    user.run(PYTHON, "-c", connect, f"/run/user/{UID}/subagent-models/daemon.sock")
    until(lambda: main_pid(user))

    systemctl(user, "stop", "subagent-models.socket", SERVICE)
    user.set("effort low")
    assert user.daemon_pid() == main_pid(user)
    systemctl(user, "stop", SERVICE)
    systemctl(user, "start", "subagent-models")
    pid = main_pid(user)
    systemctl(user, "reload", SERVICE)
    assert user.daemon_pid() == pid
    status = user.run("cat", f"/proc/{pid}/status").stdout
    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status


def test_a_killed_or_frozen_service_comes_back(user):
    override = ".config/systemd/user/subagent-models.service.d"
    user.run("mkdir", "-p", user.path / override)
    user.write(user.path / override / "quick.conf", "[Service]\nWatchdogSec=2\n")
    user.set("install", "effort low")
    for signal in ("KILL", "STOP"):
        old = main_pid(user)
        user.run("sh", "-c", f"kill -{signal} {old}")
        until(lambda old=old: main_pid(user) not in (0, old))
        assert "at low effort" in user.cli("explain")
    fed = lambda: systemctl(user, "show", "-p", "WatchdogTimestampMonotonic", SERVICE)  # noqa: E731
    pid, first = main_pid(user), fed()
    until(lambda: fed() != first)
    assert main_pid(user) == pid
