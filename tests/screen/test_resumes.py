"""/clear, /resume and a reload, with skills switched on the way, also under managed settings."""

from pathlib import Path

import pytest

from rig import Terminal, agent, until
from rig.managed import manage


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
