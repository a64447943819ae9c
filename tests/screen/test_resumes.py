"""/clear, /resume and a reload, with skills switched on the way, also under managed settings."""

from pathlib import Path

import pytest

from rig import Terminal, agent, until
from rig.managed import manage
from rig.terminal import ENTER, UP


@pytest.mark.parametrize("is_managed", [False, True], ids=["plain", "managed"])
def test_each_session_keeps_its_values_and_its_history(home, api, is_managed):
    if is_managed:
        manage(home, {"cleanupPeriodDays": 30})
    home.define_skill("tdd", "SECRET SAUCE")
    home.define_agent("keen", skills="[tdd]")
    terminal = Terminal(home, env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"})

    def turn(tag):
        api.scripts[tag] = [agent(f"{tag}-w", "keen")]
        terminal.say(f"[[{tag}]]")
        terminal.see(f"● {tag} finished")
        return api.of(tag)[0], api.of(f"{tag}-w")[0]

    terminal.say("/subagent-models effort low")
    first, _ = turn("first")
    home.set("skill tdd off", "hideOffSkills on")
    terminal.say("/clear")
    until(lambda: home.status()["sessions"][0]["id"] != first.session)
    cleared, worker = turn("cleared")
    assert worker.effort == "low" and "about tdd" not in cleared.text
    terminal.say("/subagent-models effort max")
    terminal.see(r"◈ opus/max\*")

    terminal.say(f"/resume {first.session}")
    terminal.see(r"◈ opus/low\*")
    resumed, worker = turn("resumed")
    assert worker.effort == "low" and "about tdd" in resumed.text

    (old,) = home.processes("hooks.relay")
    with Path(home.plugin, "hooks/known.ts").open("a") as file:
        file.write("// touched\n")
    terminal.say("/reload-plugins")
    until(lambda: set(home.processes("hooks.relay")) - {old})
    terminal.see("Reloaded")
    reloaded, worker = turn("reloaded")
    assert "SECRET SAUCE" not in worker.text and "about tdd" not in worker.text
    kept = len(resumed.messages) - 2  # the last two hold the cache marks
    assert kept > 2 and reloaded.messages[:kept] == resumed.messages[:kept]


def test_switched_types_are_announced_once_after_a_resume_and_again_after_a_rewind(home, api):
    def notes(tag):
        terminal.say(f"[[{tag}]]")
        terminal.see(rf"{tag} finished[\s\S]*\? for shortcuts")
        text = api.of(tag)[0].text
        return text.count("- Plan: Software"), text.count("do not call them")

    home.set("agent Plan off")
    home.play()
    terminal = Terminal(home)
    terminal.say(f"/resume {api.of('main')[0].session}")
    terminal.see("main finished")
    home.set(*["agent Explore off", "agent Explore on"] * 2)
    assert notes("first") == (0, 0)
    home.set("agent Plan on", "agent Explore off")
    assert notes("second") == (1, 1)
    terminal.say("/rewind")
    terminal.see("(?i)restore")
    terminal.press(UP)
    terminal.see(r"❯ \[\[second")
    terminal.press(ENTER)
    terminal.see("Restore conversation")
    terminal.press(ENTER)
    terminal.see_no("second finished")
    terminal.see(r"❯\s\[\[second.*\n─")
    terminal.press("\x15")
    terminal.see_no(r"\[\[second")
    assert notes("third") == (1, 1) and "[[second]]" not in api.of("third")[0].text
