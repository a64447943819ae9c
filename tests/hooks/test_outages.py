"""A restriction holds, and what was spent is counted, whatever befalls the daemon or a relay."""

import json
import os
import shutil
import signal

import pytest

from rig import until
from rig.plugin import Plugin


def freeze(home):
    os.kill(pid := home.daemon_pid(), signal.SIGSTOP)
    return pid


def tokens(home):
    return sum(total["tokens"] for total in json.loads(home.cli("usage", "--json"))["totals"])


def test_a_budget_is_shared_and_stays_spent_while_the_daemon_is_frozen(home):
    home.set("dailyTokens 100")
    one, two = Plugin(home, "s1"), Plugin(home, "s2")
    one.spawn("s1", "a"), one.serve("s1", "a", 60)
    assert tokens(home) == 60
    freeze(home)
    assert two.spawn("s2", "b")
    two.serve("s2", "b", 60)
    assert not two.spawn("s2", "c") and not one.spawn("s1", "d")


def test_slots_are_shared_while_the_daemon_is_frozen(home):
    home.set("maxRunning 1")
    one, two = Plugin(home, "s1"), Plugin(home, "s2")
    assert one.spawn("s1", "a")
    freeze(home)
    assert not two.spawn("s2", "b")
    one.finish("s1", "a"), one.ask("s1", "sync")
    assert two.spawn("s2", "c")


@pytest.mark.parametrize("then", [signal.SIGCONT, signal.SIGKILL])
def test_a_session_that_ends_while_the_daemon_is_frozen_is_counted_once(home, then):
    plugin = Plugin(home, "s")
    plugin.spawn("s", "a")
    pid = freeze(home)
    plugin.serve("s", "a", 7)
    plugin.spawn("s", "b"), plugin.serve("s", "b", 5), plugin.ask("s", "sync")
    plugin.kill()
    os.kill(pid, then)
    assert tokens(home) == 12
    assert [entry["agent"] for entry in home.log("spawn") if entry.get("offline")] == ["b"]
    until(lambda: not list(home.state.glob("s[pl]o*")))
    assert tokens(home) == 12


def test_what_is_spent_after_stop_is_counted(home):
    plugin = Plugin(home, "s")
    plugin.spawn("s", "a")
    home.set("stop")
    plugin.serve("s", "a", 7), plugin.ask("s", "sync")
    plugin.kill()
    assert tokens(home) == 7


def test_a_spool_does_not_grow_for_ever(home):
    plugin = Plugin(home, "s")
    plugin.spawn("s", "a")
    for _ in range(300):
        plugin.serve("s", "a", 1)
    plugin.ask("s", "sync")
    (spool,) = home.state.glob("spool-*")
    until(lambda: spool.stat().st_size < 1000)
    assert tokens(home) == 300


def test_a_change_that_a_frozen_relay_never_heard_wins_when_it_is_replaced(home):
    plugin = Plugin(home, "s")
    plugin.spawn("s", "a")
    plugin.relay.send_signal(signal.SIGSTOP)
    assert "No answer from session s" in home.set("effort max --agent a")
    plugin.kill(), plugin.start()
    assert plugin.bindings["s"]["a"]["effort"] == "max"


def test_the_slot_of_a_subagent_whose_relay_died_is_kept_for_it(home):
    home.set("maxRunning 1")
    one, two = Plugin(home, "s1"), Plugin(home, "s2")
    one.spawn("s1", "a")
    one.kill()
    until(lambda: not home.status()["sessions"][0]["responding"])
    assert not two.spawn("s2", "b")


def test_a_command_that_was_given_up_on_does_not_happen_on_thawing(home):
    home.set("effort low")
    pid = freeze(home)
    impatient = "import subagent_models.client.connection as c; c.TIMEOUT_SECONDS = 0.3\n"
    run = f"{impatient}from subagent_models.client.cli import main; main()"
    for words in (["pause"], ["effort", "max"]):
        assert home.run(home.python, "-c", run, *words).returncode == 1
    os.kill(pid, signal.SIGCONT)
    home.set("haiku on")
    assert home.set("effort", "paused") == "effort is low.\npaused is off.\n"


def test_with_the_state_folder_deleted_one_daemon_goes_on_with_what_sessions_know(home):
    (runtime := home.path / "run").mkdir()
    home.env["XDG_RUNTIME_DIR"] = str(runtime)
    home.set("dailyTokens 100")
    plugin, old = Plugin(home, "s"), home.daemon_pid()
    home.set("haiku off --session s")
    plugin.spawn("s", "a"), plugin.serve("s", "a", 100), plugin.ask("s", "sync")
    assert tokens(home) == 100
    shutil.rmtree(home.state)
    home.set("effort")
    until(lambda: old not in home.processes() and home.agents())
    assert home.status()["sessions"][0]["own"] == {"haiku": False}
    assert not plugin.spawn("s", "b")
    home.set("stop")
    until(lambda: home.processes() == [plugin.relay.pid])


def test_lists_that_total_over_a_frame_survive_a_restart(home):
    def listed(setting):
        return f"{setting} = {json.dumps([str(n).ljust(256, 'x') for n in range(2000)])}\n"

    home.write(".claude/subagent-models.toml", listed("disabledSkills"))
    fallback = [str(number) * 60 for number in range(999)]
    home.write(home.config, f"{listed('disabledAgents')}fallback = {fallback}")
    plugin = Plugin(home, "s")
    assert len(json.dumps(home.status()["sessions"][0]["values"])) > 1 << 20
    os.kill(home.daemon_pid(), signal.SIGKILL)
    assert plugin.spawn("s", "a")
    until(lambda: home.set("effort") and home.agents())


def test_a_mistyped_ceiling_holds_through_a_restart_and_an_outage(home):
    file = home.write(".claude/subagent-models.toml", 'maxEffort = "low"')
    plugin = Plugin(home, "s")
    for agent, text in (("a", 'maxEffort = "loww"'), ("b", 'maxEfort = "low"')):
        file.write_text(text)
        assert "line 1" in home.cli("status", "--session", "s")
        assert plugin.spawn("s", agent)["effort"] == "low"
    home.set("stop")
    assert plugin.spawn("s", "c")["effort"] == "low"
    freeze(home)
    assert plugin.spawn("s", "d")["effort"] == "low"


def test_one_relay_serves_many_sessions_each_under_its_own_values(home):
    sessions = [f"s{number:02}" for number in range(20)]
    plugin = Plugin(home, *sessions)
    home.set("effort low --session s03")
    efforts = [plugin.spawn(session, "a")["effort"] for session in sessions]
    assert efforts == ["low" if session == "s03" else "medium" for session in sessions]
    plugin.finish("s04", "a"), plugin.tell("s04", "leave")
    until(lambda: len(home.status()["sessions"]) == 19)
    assert home.processes("hooks.relay") == [plugin.relay.pid]
