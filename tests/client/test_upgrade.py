"""A session begun under the first release stays governed through `pip install --upgrade`."""

import signal
import subprocess
import tarfile

import pytest

from rig import READ, Terminal, agent, until
from rig.packages import ROOT, copy_of_source, install

FIRST_RELEASE = "b5748d9"


@pytest.fixture
def upgrade(home, tmp_path):
    """Installs the first release, and returns what upgrades it to this one plus a new setting."""
    archive = tmp_path / "first.tar"
    if subprocess.run(["git", "-C", ROOT, "archive", "-o", archive, FIRST_RELEASE]).returncode:
        pytest.skip("needs a clone with its history")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path / "first", filter="data")
    home.executable = install(tmp_path / "first", tmp_path / "venv")
    table = copy_of_source(tmp_path / "next") / "schemas/settings.py"
    row = 'Setting("novelty", SWITCH, False, "Novelty", "A later release\'s"),\n)\n# fmt: on'
    table.write_text(table.read_text().replace(")\n# fmt: on", row))
    return lambda: install(tmp_path / "next", tmp_path / "venv")


@pytest.mark.parametrize("then", ["nothing", "its relay dies", "the daemon freezes"])
@pytest.mark.parametrize("installed", [True, False], ids=["installed", "plugin-dir"])
def test_a_headless_session(home, api, upgrade, installed, then):
    def upgrade_now(request):
        home.cli("haiku", "off", "--session", request.session)
        upgrade()
        home.set("novelty on", "effort low")
        assert home.status()["daemon"]["version"] != "0.1.0" and home.agents()
        if then == "its relay dies":
            home.signal(*home.processes("hooks.relay"), signal.SIGKILL)
        elif then == "the daemon freezes":
            home.signal(home.daemon_pid(), signal.SIGSTOP)
        return [agent("after", model="haiku"), agent("after", model="fable"), agent("no", "Plan")]

    home.set("agent Plan off", *["install"] * installed)
    home.tolerates_tracebacks = then == "the daemon freezes"  # the old relay ends, and is replaced
    home.play(mod=not installed, main=[agent("w", model="fable")], w=[READ, upgrade_now])
    assert api.ran("w") == ["opus/medium", "opus/medium", "opus/low"]
    assert api.ran("after") == ["opus/low"] * 2 and not api.of("no")


def test_an_interactive_session_that_reloads_the_mod(home, api, upgrade):
    # The host also reloads by itself as the folder changes: under a hook, or while pip is at work.
    home.tolerates_hook_failures = home.tolerates_tracebacks = True
    terminal = Terminal(home)
    terminal.say("/subagent-models effort high")
    terminal.see(r"◈ opus/high\*")
    (old,) = home.processes("hooks.relay")
    upgrade()
    home.set("novelty on")
    terminal.say("/reload-plugins")
    until(lambda: old not in home.processes("hooks.relay"))
    api.scripts["main"] = [agent("w", model="fable")]
    terminal.say("[[main]]")
    api.wait_for("w")
    assert api.ran("w") == ["opus/high"]


def test_the_settings_hook_that_the_first_release_installed(home, api, upgrade):
    home.set("install --settings-hooks", "effort low")
    upgrade()
    home.play(mod=False, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/low"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])  # one is on another day
def test_a_spent_budget_stays_spent(home, api, upgrade, zone):
    home.env["TZ"] = zone
    home.set("dailyTokens 1")
    home.play(main=[agent("w")])
    home.set("stop")
    upgrade()
    home.play(main=[agent("no")])
    assert api.of("w") and not api.of("no")


def test_the_last_good_settings_of_a_file_elsewhere_still_hold(home, api, upgrade):
    home.env["XDG_CONFIG_HOME"] = str(home.path / "elsewhere")
    home.set("effort max", "stop")
    (home.path / "elsewhere/subagent-models/config.toml").write_text("effort = low")
    upgrade()
    home.play(main=[agent("w")])
    assert api.ran("w") == ["opus/max"]


def test_a_session_keeps_its_settings_file_whoever_starts_the_new_daemon(home, api, upgrade):
    def upgrade_now(_):
        upgrade()
        home.status()
        until(home.agents)
        return agent("after")

    env = {"XDG_CONFIG_HOME": str(home.path / "elsewhere")}
    home.cli("effort", "low", env=env)
    home.play(main=[agent("w")], w=[upgrade_now], env=env)
    assert api.ran("after") == ["opus/low"]
