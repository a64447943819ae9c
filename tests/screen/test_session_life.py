"""What only an interactive session has: /clear, /resume, reloads, interrupts and teammates."""

import shutil
import threading
from pathlib import Path

import pytest

from rig import READ, Terminal, agent, until, workflow
from rig.terminal import ESCAPE

TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}


def test_values_and_background_agents_carry_over_clear_and_come_back_on_resume(home, api):
    release = threading.Event()
    api.scripts |= {
        "main": [agent("w", background=True)],
        "w": [lambda _: release.wait(60) and READ],
        "resumed": [agent("last")],
    }
    terminal = Terminal(home)
    terminal.say("/subagent-models effort low")
    terminal.say("[[main]]")
    first = api.wait_for("w").session
    terminal.see("main finished")
    terminal.say("/clear")
    until(lambda: home.status()["sessions"][0]["id"] != first)
    (cleared,) = home.status()["sessions"]
    assert (cleared["values"]["effort"], len(cleared["agents"])) == ("low", 1)
    terminal.say("/subagent-models effort max")
    terminal.see("1 running subagent will change")
    release.set()
    assert api.wait_for("w", 2).effort == "max"
    terminal.see("None finished")

    terminal.say(f"/resume {first}")
    terminal.see(r"◈ opus/low\*")
    terminal.say("[[resumed]]")
    assert api.wait_for("last").effort == "low"


def test_a_reloaded_mod_comes_back_with_its_bindings(home, api):
    home.set("applyToRunning off", "rule Plan haiku high")

    def reload(_):
        home.set("rule Plan off")
        (old,) = home.processes("hooks.relay")
        with Path(home.plugin, "hooks/known.ts").open("a") as file:
            file.write("// touched\n")
        terminal.say("/reload-plugins")
        until(lambda: old not in home.processes("hooks.relay") and home.agents())
        return READ

    api.scripts |= {
        "main": [agent("w", "Plan", background=True)],
        "w": [reload, home.then(READ, "apply")],
    }
    terminal = Terminal(home)
    terminal.say("[[main]]")
    api.wait_for("w", 3)
    assert api.ran("w") == ["haiku/high", "haiku/high", "haiku/medium"]


def test_an_interrupt_is_not_retried_and_frees_its_slot(home, api):
    home.set("fallback haiku")
    release = threading.Event()
    api.scripts |= {"main": [agent("w")], "w": [lambda _: release.wait(60) and None]}
    terminal = Terminal(home, env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"})
    terminal.say("[[main]]")
    api.wait_for("w")
    terminal.press(ESCAPE)
    terminal.see("Interrupted")
    until(lambda: not home.agents())
    release.set()
    assert api.ran("w") == ["opus/medium"]


def test_the_main_conversations_side_requests_are_left_alone(home, api):
    home.set("effort low")
    terminal = Terminal(home, "--model", "fable", "--effort", "high")
    terminal.say("hello")
    terminal.see("None finished")
    terminal.say("/compact")
    terminal.see("Compacted")
    terminal.say("/btw [[aside]]")
    api.wait_for("aside")
    assert {request.family for request in api.requests if request.body.get("tools")} == {"fable"}
    assert "low" not in {request.effort for request in api.requests}


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_teammates(home, api, mode):
    if mode == "tmux" and not shutil.which("tmux"):
        pytest.skip("a teammate's pane needs tmux")
    home.set("agent Plan off")
    seen = []

    def change(request):
        (session,) = home.status()["sessions"]
        seen.extend(session["agents"])
        home.cli("effort", "xhigh", "--session", session["id"])
        return READ

    mates = [agent("no", "Plan", name="planner"), agent("mate", name="scout")]
    api.scripts |= {"main": mates, "mate": [READ, change, READ]}
    under = ("tmux", "-S", str(home.path / "tmux"), "-u", "new") if mode == "tmux" else ()
    flags = ("--model", "fable", "--effort", "high", "--teammate-mode", mode)
    terminal = Terminal(home, *flags, columns=200, env=TEAMS, under=under)
    terminal.say("/subagent-models effort low")
    terminal.say("[[main]]")
    api.wait_for("mate", 4)
    assert api.ran("mate") == ["opus/low", "opus/low", "opus/xhigh", "opus/xhigh"]
    assert "failed to produce" not in api.of("mate")[-1].text
    assert set(api.ran("main")) == {"fable/high"} and not api.of("no")
    assert len(seen) == 1 and ("@" in seen[0]["id"]) == (mode == "tmux")
    if mode == "tmux":
        until(lambda: not home.agents())
        typed = ("/subagent-models effort max", "Enter")
        for keys in typed:
            home.run(*under[:3], "send-keys", "-t", ":.1", keys)
            terminal.see("/subagent-models")
        terminal.see("A teammate follows its lead")


@pytest.mark.skipif(not shutil.which("tmux"), reason="a teammate's pane needs tmux")
def test_a_pane_is_priced_and_finished(home, api):
    home.set("maxAgentCost 0.001")
    api.scripts |= {"main": [agent("mate", name="scout")], "mate": [["THE FINDING", READ]] * 9}
    under = "tmux", "-S", str(home.path / "tmux"), "-u", "new"
    Terminal(home, "--teammate-mode", "tmux", columns=200, env=TEAMS, under=under).say("[[main]]")
    until(lambda: any("maxAgentCost" in each.text for each in api.of("main")))
    assert len(api.of("mate")) == 4 and "THE FINDING" in api.of("main")[-1].text
    until(lambda: home.log("end"))
    assert home.log("end")[0]["cost"] == pytest.approx(4 * 0.0006)


def test_a_reload_costs_a_workflow_none_of_its_waiting_agents(home, api):
    home.set("maxRunning 1")

    def reload(_):
        until(lambda: len(home.processes("cat\0")))
        (old,) = home.processes("hooks.relay")
        with Path(home.plugin, "hooks/known.ts").open("a") as file:
            file.write("// touched\n")
        terminal.say("/reload-plugins")
        until(lambda: old not in home.processes("hooks.relay"))
        return READ

    start = "(tag, n) => agent(`[[${tag}]] ${n}`, {model: 'fable'})"
    flow = f"await Promise.all(['first', 'w', 'w', 'w'].map({start}))"
    api.scripts |= {"main": [workflow(flow)], "first": [reload]}
    terminal = Terminal(home)
    terminal.say("[[main]]")
    api.wait_for("w", 3), api.wait_for("first", 2)
    assert set(api.ran("w") + api.ran("first")) == {"opus/medium"}


def test_a_typed_forked_skill_inherits_the_model_that_was_just_chosen(home, api):
    home.define_skill("dig", "[[w]]", context="fork")
    terminal = Terminal(home)
    terminal.say("hello")
    terminal.see("None finished")
    terminal.say("/model sonnet")
    terminal.see("(?i)switch model|set model")
    if "Set model" not in terminal.text:
        terminal.press("\r")
    terminal.see("Set model")
    terminal.say("/dig")
    assert api.wait_for("w").family == "sonnet"


def test_cd_brings_the_rules_of_the_new_folder(home, api):
    there = home.write("inner/.claude/subagent-models.toml", "paused = true").parents[1]
    api.scripts["main"] = [agent("w")]
    terminal = Terminal(home)
    terminal.say(f"/cd {there}")
    terminal.see("◈ opus/medium paused")
    terminal.say("[[main]]")
    assert "has paused" in api.wait_for("main", 2).results[0] and not api.of("w")
