"""Clicks and keys in the interactive Claude Code, and what they do to the next request."""

import json
import os
import signal
import threading
import time

import pytest

from rig import READ, Terminal, agent, skill, until
from rig.terminal import DOWN, ENTER, ESCAPE, FOCUS_BAND, TAB


def spawn(terminal, api, tag, **fields):
    api.scripts[f"start-{tag}"] = [agent(tag, **fields)]
    terminal.say(f"[[start-{tag}]]")
    terminal.see(f"start-{tag} finished")
    api.wait_for(tag)
    return api.ran(tag)


def held(api, tag, then=READ):
    """Scripts a subagent that waits in its first request until the returned event is set."""
    release = threading.Event()
    api.scripts[tag] = [lambda _: release.wait(60) and then]
    return release


@pytest.mark.parametrize(("columns", "theme"), [(80, "light"), (200, "dark")])
def test_clicks_change_the_next_request(home, api, columns, theme):
    terminal = Terminal(home, columns=columns, theme=theme)
    terminal.click("◈ opus/medium ▴")
    terminal.see("opus · medium · 2 of 4 models on")
    starts = [line for line in terminal.lines if "● opus" in line or "default: " in line]
    assert [starts[0].index(dot) for dot in ("● opus", "○ sonnet", "● haiku", "○ fable")] == [
        starts[1].index(label) for label in ("default:", "pin:", "effort:", "profile:")
    ]
    terminal.click(r"sonnet +\[ (off)")
    terminal.see("sonnet is on in this session")
    terminal.click("effort: medium")
    terminal.click(r"  (low)  ")
    terminal.see(r"◈ opus/low\* ▾")
    terminal.click("default: opus")
    terminal.see(r"  haiku  .*  │")
    assert "  fable  " not in terminal.text.split("default:")[1]
    terminal.click(r"  (haiku)  .*  │", watching="default: opus")
    terminal.see("default: haiku")
    terminal.click("more ▾")
    terminal.click("save as defaults", watching="◈ haiku")
    terminal.see("◈ haiku/low ▾")
    terminal.click("minimize")
    terminal.see_no("models on")
    assert spawn(terminal, api, "w", model="sonnet") == ["sonnet/low"]


def test_the_keyboard_alone(home, api):
    terminal = Terminal(home)
    terminal.say("/subagent-models bar")
    terminal.see("2 of 4 models on")
    terminal.press(FOCUS_BAND)
    for control in ("minimize", r"sonnet +\[ (off)"):
        terminal.see_focus(control)
        terminal.press(TAB if "sonnet" not in control else ENTER)
    terminal.see("3 of 4 models on")
    for control in (r"haiku +\[ (on)", r"fable +\[ (off)"):
        terminal.press(TAB)
        terminal.see_focus(control)
    terminal.press(TAB)
    terminal.see("default: opus ▴")
    terminal.press(TAB)
    terminal.see("pin: off ▴")
    terminal.press(TAB)
    terminal.see("effort: medium ▴")
    terminal.press(DOWN)
    terminal.see_focus("  (high)")
    terminal.press(ENTER)
    terminal.see("◈ opus/high")
    terminal.press(ESCAPE)
    terminal.see(r"\? for shortcuts")
    assert spawn(terminal, api, "w", model="sonnet") == ["sonnet/high"]


def test_changes_from_elsewhere_and_trouble_show(home):
    terminal = Terminal(home)
    terminal.click("◈")
    terminal.see("models on")
    home.set("effort high")
    terminal.see(r"effort medium → high \(from a shell\)")
    home.config.write_text('effort = "low"\n')
    terminal.see(r"high → low \(from config.toml\)")
    terminal.see("effort: low")
    home.config.write_text('effort = "low"\nopus = \n')
    terminal.see("◈ opus/low ⚠ config.toml: line 2")
    home.set("stop")
    terminal.click("◈ daemon unreachable")
    terminal.see("opus · low · 2 of 4 models on")  # the open bar is remembered


def test_a_frozen_daemon_does_not_freeze_the_screen(home):
    terminal = Terminal(home)
    os.kill(home.daemon_pid(), signal.SIGSTOP)
    terminal.click_at(*terminal.find("◈")[0])
    terminal.say("hello")
    terminal.see("None finished")
    terminal.see("◈ daemon unreachable")


def test_the_agents_panel(home, api):
    home.define_agent("wide-日本語")
    terminal = Terminal(home)
    terminal.say("hello")
    terminal.see("None finished")
    terminal.see(r"\? for shortcuts")
    terminal.click("◈")
    terminal.click("agents ▴")
    terminal.click(r"Plan +\[ (on)")
    terminal.see(r"○ Plan +\[ off")
    rows = [line for line in terminal.lines if "● claude " in line or "wide-" in line]
    assert rows[0].index("[") == rows[-1].index("[")
    api.scripts["again"] = [agent("refused", "Plan")]
    terminal.say("[[again]]")
    assert "is turned off" in api.wait_for("again", 2).results[-1]


def test_the_skills_pane_with_500_skills(home, api):
    flags = home.define_plugin("pstack")
    for number in range(500):
        home.define_skill(f"s{number:03}", f"TEXT {number}", root="pstack")
    dates = {"pstack:s001": time.time() - 20 * 86400, "pstack:s002": time.time() - 86400 * 1.5}
    home.cli("seed", str(home.write("seed.json", json.dumps(dates))))
    terminal = Terminal(home, *flags, columns=200, rows=60)
    terminal.click("◈")
    terminal.click("skills ▸")
    terminal.click("▸ PSTACK 500")
    terminal.click(r"show more \(460\)")
    terminal.click(r"s079 +\[ (on)")
    terminal.see("○ s079")
    terminal.see(r"Skills +5\d\d of 5\d\d on")
    terminal.click("sort: name")
    terminal.see(r"UNUSED 14\+ DAYS 1[^●]*● pstack:s001 +20d")
    terminal.click(r"turn off unused 14d\+ \(1\)")
    terminal.see("○ pstack:s001")
    terminal.click("✕")
    terminal.see("skills ▸")
    api.scripts["go"] = [[skill(f"pstack:s{number:03}") for number in (1, 2, 79)]]
    terminal.say("[[go]]")
    told = api.wait_for("go", 2).text
    assert [f"TEXT {number}" in told for number in (1, 2, 79)] == [False, True, False]


def test_the_skills_pane_filters_and_switches_a_whole_plugin(home):
    flags = home.define_plugin("kit")
    for number in range(30):
        home.define_skill(f"s{number:02}", root="kit")
    terminal = Terminal(home, *flags, columns=200, rows=60)
    terminal.click("◈")
    terminal.click("skills ▸")
    terminal.click(r"KIT 30 +\[ (on)")
    assert home.status()["sessions"][0]["own"] == {"disabledSkills": ["kit:*"]}
    terminal.click_at(*terminal.find(r"\[ (filter)")[0])
    terminal.see("⏎ submit")
    terminal.press("s17")
    terminal.see(r"KIT 1\b[\s\S]*○ s17")
    terminal.see_no("GENERAL")


def test_a_short_terminal_gets_one_line_and_tables_line_up(home, api):
    releases = [held(api, f"w{number}") for number in range(4)]
    api.scripts["main"] = [[agent(f"w{number}", background=True) for number in range(4)]]
    terminal = Terminal(home, columns=80, rows=24)
    terminal.say("/subagent-models models")
    terminal.see("fable +off")
    assert (
        len(
            {
                line.index(word)
                for line in terminal.lines
                for word in ("opus ", "model  ")
                if word in line
            }
        )
        == 1
    )
    terminal.say("[[main]]")
    terminal.see_rest(agents=4)
    terminal.say("/subagent-models bar")
    terminal.see("pin: off ↻ +effort: medium ↻ .* running")
    assert " more" not in terminal.text.split("pin: off")[1].split("❯")[0]
    terminal.click("effort: (medium)")
    terminal.see("effort: high")
    for release in releases:
        release.set()


def test_the_running_panel_and_a_command_during_a_turn(home, api):
    first, second = held(api, "a"), held(api, "b")
    api.scripts["main"] = [
        [agent("a", model="fable"), agent("b", "Plan")],
        lambda _: api.wait_for("b", 2) and None,
    ]
    terminal = Terminal(home)
    terminal.say("[[main]]")
    api.wait_for("a"), api.wait_for("b")
    terminal.see(r"◯ general-purpose[\s\S]*◯ Plan")  # the host's list of them moves the pill up
    terminal.say("/subagent-models effort high")
    terminal.click(r"◈ opus/high\*")
    terminal.click("running ▴")
    home.set("maxRunning 9")  # after this, no redraw is due that would keep a menu from opening
    terminal.see("maxRunning 2 of 9")
    terminal.click(r"general-purpose .* (effort: high) ▾ +finish +↳ moved from fable")
    terminal.click(r"  (low)  ")
    terminal.see(r"effort: low . +finish +↳ moved from fable +↳ pending")
    first.set(), second.set()
    assert (api.wait_for("a", 2).effort, api.wait_for("b", 2).effort) == ("low", "high")


def test_the_finish_button_and_a_budget_in_the_pill(home, api):
    release, spend = held(api, "w"), held(api, "spender", then=None)
    api.scripts |= {"main": [agent("spender"), agent("w", background=True, description="dig deep")]}
    home.set("sessionCost 0.0007")
    terminal = Terminal(home)
    terminal.say("[[main]]")
    terminal.see_rest(agents=2)
    spend.set()
    terminal.see_rest(agents=1)
    terminal.see("◈ opus/medium ⚠ sessionCost 85%")
    terminal.click("85% ▴")
    terminal.click("running ▴")
    terminal.click(r"dig deep .* (finish)")
    terminal.click("end (now)")  # another place, or the host would take it for a double click
    until(lambda: [each["ending"] for each in home.log("end")] == ["completed", "cut off"])
    release.set()


def test_the_bar_is_read_only_over_a_subagents_transcript(home, api):
    release = held(api, "w")
    api.scripts["main"] = [agent("w", background=True, model="haiku")]
    terminal = Terminal(home)
    terminal.say("[[main]]")
    terminal.see_rest(agents=1)
    terminal.click("◈")
    terminal.see("default: opus")
    terminal.click("◯ (general-purpose)")
    terminal.see("general-purpose · claude-haiku-5-5 · medium · read-only")
    terminal.see_no("default: opus")
    release.set()


def test_config_rows_follow_the_file_and_write_to_it(home, api):
    home.config.parent.mkdir(parents=True)
    home.config.write_text("# mine\n")
    terminal = Terminal(home)
    home.set("effort xhigh", "fable on", "staleDays 30")
    terminal.say("/config")
    terminal.see("Search settings")
    terminal.press("Subagents:")
    terminal.see(r"Subagents: Effort .* xhigh")
    terminal.see(r"Subagents: Fable .* on")
    terminal.see(r"unused after .* 30")
    terminal.press(ENTER)
    terminal.see("❯ Subagents: Opus")
    terminal.press(" ")
    terminal.see("opus is the default model")
    terminal.press(DOWN)
    terminal.see("❯ Subagents: Sonnet")
    terminal.press(" ")
    terminal.see(r"Subagents: Sonnet .* on")
    assert home.config.read_text().startswith("# mine\n")
    assert "sonnet = true" in home.config.read_text()
    home.play(main=[agent("w", model="sonnet")])
    assert api.ran("w") == ["sonnet/xhigh"]


def test_disabling_all_skills_spares_the_hosts_commands(home):
    home.define_skill("mine")
    terminal = Terminal(home)
    terminal.click("◈")
    terminal.see("models on")
    home.cli("view", "skills", "--session", home.status()["sessions"][0]["id"])
    terminal.see("● mine")
    assert "● diff" not in terminal.text
    terminal.click("disable all", watching=". mine")
    terminal.click("minimize")
    terminal.say("/mine")
    terminal.see("has turned off the skill mine")
    terminal.say("/diff")
    terminal.see("(?i)git repo")
