"""A restriction holds, and what was spent is counted, whatever befalls the daemon or a relay."""

import json
import os
import shutil
import signal
import time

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


@pytest.mark.parametrize("spends", [False, True])
@pytest.mark.parametrize("clears", [1, 2])
def test_values_carry_over_clear_while_the_daemon_is_away(home, clears, spends):
    plugin = Plugin(home, "s0")
    home.set("effort low --session s0")
    plugin.spawn("s0", "a")
    home.set("stop")
    for n in range(clears):
        plugin.join("s0", f"s{n + 1}", previous=f"s{n}")
    if spends:
        plugin.serve("s0", "a", 5)
    plugin.ask("s0", "sync")
    home.set("effort")
    assert plugin.spawn("s0", "b")["effort"] == "low"


def test_with_the_store_lost_a_session_outranks_its_own_spool(home):
    plugin = Plugin(home, "s")
    plugin.spawn("s", "a"), plugin.serve("s", "a", 5)
    home.set("pause --session s", "stop")
    for file in home.state.glob("state.db*"):
        file.unlink()
    home.set("effort")
    assert not plugin.spawn("s", "b")


@pytest.mark.parametrize("order", ["clear, stop", "stop, clear", "stop, clear, clear"])
def test_a_pane_follows_its_lead_through_clear_and_a_restart(home, order):
    lead, pane, ids = Plugin(home, "L0"), Plugin(home), ["L0"]
    pane.join("P", "L0", teammate="mate")
    assert pane.spawn("P", "mate")
    for step in order.split(", "):
        if step == "stop":
            home.set("stop")
            continue
        ids.append(f"L{len(ids)}")
        lead.join("L0", ids[-1], previous=ids[-2])
        lead.ask("L0", "sync"), pane.ask("P", "sync")
    home.set("effort", f"pause --session {ids[-1]}")
    assert not pane.spawn("P", "x")


def test_a_slot_counts_in_an_outage_after_the_state_folder_was_deleted(home):
    home.set("maxRunning 1")
    one, two = Plugin(home, "s1"), Plugin(home, "s2")
    one.spawn("s1", "a")
    old = home.daemon_pid()
    shutil.rmtree(home.state)
    home.set("effort")
    until(lambda: old not in home.processes() and home.agents())
    freeze(home)
    assert not two.spawn("s2", "b")


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("gone", ["a link's target", "a project's file", "its folder"])
def test_a_file_that_is_gone_for_a_moment_lifts_nothing(home, gone, frozen):
    file = home.write(".claude/subagent-models.toml", "paused = true\n")
    if gone == "a link's target":
        file = file.rename(home.path / "dotfile.toml")
        home.config.parent.mkdir(parents=True)
        home.config.symlink_to(file)
    plugin = Plugin(home, "s")
    until(lambda: time.time() > file.stat().st_ctime + 1.1)  # its folder's last change is old
    if frozen:
        freeze(home)
    assert not plugin.spawn("s", "a")
    shutil.rmtree(file.parent) if gone == "its folder" else file.unlink()
    gone_at = time.time()
    until(lambda: plugin.spawn("s", "b"))
    assert time.time() > gone_at + 0.9


def test_the_largest_report_costs_other_sessions_nothing(home):
    one, two = Plugin(home, "s1"), Plugin(home, "s2")
    for _ in range(1001):
        one.serve("s1", "a", 10**12)
    one.ask("s1", "sync")
    home.set("effort low")
    assert "Session s2" in two.ask("s2", "command", line="status")["text"]


def test_a_relay_serves_more_sessions_than_select_can_watch(home):
    home.set("effort low")
    plugin = Plugin(home, *(f"s{n}" for n in range(520)))
    assert plugin.spawn("s519", "a")["effort"] == "low"


@pytest.mark.parametrize("spelling", [".config/", "linked"])
def test_two_spellings_of_a_folder_are_one_file(home, spelling):
    home.set("effort high")
    (home.path / "linked").symlink_to(".config")
    plugin = Plugin(home, "s", env={"XDG_CONFIG_HOME": f"{home.path}/{spelling}"})
    plugin.spawn("s", "a")
    home.set("effort low")
    assert plugin.bindings["s"]["a"]["effort"] == "low"
