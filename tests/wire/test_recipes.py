"""The manual's recipes, typed into a shell as they stand, grant their wishes."""

import json
from pathlib import Path

from rig import READ, agent, workflow
from rig.manual import blocks


def type_in(home, *scripts):
    path = f"{home.env['PATH']}:{Path(home.executable).parent}"
    done = home.run("sh", "-ec", "".join(scripts), env={"PATH": path})
    assert done.returncode == 0, done
    return done.stdout


def test_the_readme(home, api):
    (commands,) = blocks("Use", page="README.md")
    type_in(home, commands.replace("subagent-models top", ""))
    home.play(main=[agent("w", "Explore")])
    assert api.ran("w") == ["haiku/low"] and home.status()["defaults"]["maxRunning"] == "off"


def test_cap_a_workflows_cost(home, api):
    def dear(request):
        request.input_tokens = 150_000
        return READ

    type_in(home, *blocks("Cap a workflow's cost"))
    script = "for (let n = 0; n < 30; n++) await agent('[[w]]').catch(() => {})"
    home.play(main=[workflow(script)], w=[dear] * 20)
    home.play("--continue", main=[agent("plain")])
    spent = json.loads(home.cli("usage", "--by", "workflow", "--json"))["total"]["cost"]
    assert 5 <= spent < 7.5 and api.of("plain")


def test_stop_a_runaway(home, api):
    now, later = blocks("Stop a runaway")
    home.play(main=[agent("w"), agent("no")], w=[lambda _: (type_in(home, now), READ)[1]] * 9)
    assert len(api.of("w")) <= 3 and not api.of("no")
    type_in(home, "subagent-models unpause\n", later)
    api.scripts |= {"again": [agent("stuck")], "stuck": [READ] * 20}
    home.claude("[[again]]")
    assert 5 <= len(api.of("stuck")) <= 7


def test_stay_on_sonnet(home, api):
    type_in(home, *blocks("Stay on Sonnet"))
    calls = [agent("w", model=model) for model in ("opus", "fable", "haiku")]
    main = [agent("w"), *calls, agent("no", "fork")]
    home.play(main=main, env={"CLAUDE_CODE_FORK_SUBAGENT": "1"})
    assert sorted(each.family for each in api.of("w")) == ["haiku", *["sonnet"] * 3]
    assert not api.of("no")


def test_let_one_reviewer_use_fable(home, api):
    home.define_agent("reviewer")
    assert "is off" not in type_in(home, *blocks("Let one reviewer use Fable"))
    assert "fable is off" in home.cli("rule", "Plan", "fable")
    home.play(main=[agent("w", "reviewer"), agent("w", model="fable")])
    assert api.ran("w") == ["fable/high", "opus/medium"]


def test_send_less(home, api):
    type_in(home, *blocks("Send less with each request"))
    home.play(main=[agent("w")], w=[READ])
    assert "- Plan:" in api.of("main")[0].text and "- Plan:" not in api.of("w")[1].text


def test_run_in_ci(home, api):
    home.write("ci/subagent-models/config.toml", *blocks("Run in CI", "toml"))
    api.scripts[None] = [agent("w", model="fable")]
    assert '"requests":1' in type_in(home, *blocks("Run in CI")).replace(" ", "")
    assert api.ran("w") == ["opus/low"]


def test_a_typo_in_ci_lifts_no_budget(home, api):
    (config,) = blocks("Run in CI", "toml")
    home.write("ci/subagent-models/config.toml", config.replace("sessionCost", "sesionCost"))
    api.scripts[None] = [agent("w")]
    type_in(home, *blocks("Run in CI"))
    assert not api.of("w") and "sesionCost" in api.of(None)[-1].results[0]


def test_work_behind_a_gateway(home, api):
    only_one, its_own = blocks("Work behind a gateway")
    type_in(home, only_one)
    home.play("--model", "kimi", main=[agent("w", model="haiku")])
    type_in(home, "subagent-models undo\n", its_own)
    home.play(main=[agent("w", model="fable"), agent("w", "Explore")])
    assert [each.model for each in api.of("w")] == ["kimi", "z-ai/glm-5", "kimi"]
    assert json.loads(home.cli("usage", "--json"))["total"]["unpriced"] == 1
