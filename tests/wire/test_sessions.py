"""Values of one session: set by the slash command, and kept through restarts, resumes and forks."""

import json
import uuid

import pytest

from rig import READ, agent, resume

ID = str(uuid.UUID(int=0xABCDEF << 104, version=4))


def test_the_slash_command_changes_its_session_alone(home, api):
    assert "in this session" in home.claude("/subagent-models EFFORT Low", "--session-id", ID)
    shown = home.claude("/subagent-models", "--resume", ID)
    assert "* this session (default medium)" in shown
    home.play("--resume", ID, main=[agent("ours")])
    home.play(main=[agent("theirs")])
    assert api.ran("ours") + api.ran("theirs") == ["opus/low", "opus/medium"]
    assert "default medium" not in api.of("main")[0].text
    assert not home.config.exists()


def test_the_slash_command_gives_exit_statuses(home):
    assert "Did you mean medium" in home.claude("/subagent-models effort meduim", status=2)
    assert "default model" in home.claude("/subagent-models opus off", status=1)
    assert "in a shell only" in home.claude("/subagent-models doctor", status=2)


def test_a_shell_changes_one_session_by_a_prefix(home, api):
    main = [home.then(agent("w"), "effort xhigh --session ABCD")]
    home.play("--session-id", ID, main=main, w=[home.then(READ, "effort low")])
    assert api.ran("w") == ["opus/xhigh"] * 2


def test_a_model_cannot_run_the_slash_command(home, api):
    lift = "Skill", {"skill": "subagent-models", "args": "fable on"}
    home.play(main=[lift, agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"]


def test_save_and_reset(home, api):
    home.claude("/subagent-models effort high", "--session-id", ID)
    home.claude("/subagent-models save", "--resume", ID)
    home.claude("/subagent-models effort low", "--resume", ID)
    home.claude("/subagent-models reset", "--resume", ID)
    home.play("--resume", ID, main=[agent("w")])
    assert api.ran("w") == ["opus/high"]
    assert 'effort = "high"' in home.config.read_text()


def test_values_and_bindings_survive_a_restart_and_a_resume(home, api):
    home.set("applyToRunning off", "rule general-purpose haiku")
    main = [home.then(agent("first"), f"effort high --session {ID}")]
    home.play("--session-id", ID, main=main)
    home.set("rule general-purpose off", f"effort low --session {ID}", "stop")
    home.play("--resume", ID, main=[resume("again"), agent("fresh")])
    assert api.ran("again") == ["haiku/high"]
    assert api.ran("fresh") == ["opus/low"]


@pytest.mark.parametrize("source", [("--resume", ID), ("--continue",)])
@pytest.mark.parametrize("has_had_a_turn", [True, False])
def test_values_carry_into_a_forked_session(home, api, source, has_had_a_turn):
    if has_had_a_turn:
        home.claude("hello", "--session-id", ID)
    home.claude("/subagent-models effort low", "--resume" if has_had_a_turn else "--session-id", ID)
    home.play(*source, "--fork-session", main=[agent("w")])
    assert api.of("w")[0].session != ID
    assert api.ran("w") == ["opus/low"]


def test_a_project_file_tightens_and_cannot_loosen(home, api):
    home.write(".claude/subagent-models.toml", 'haiku = false\nfable = true\nmaxEffort = "low"\n')
    seen = []
    main = [
        [agent("a", model="haiku"), agent("b", model="fable")],
        lambda _: seen.append(home.status()),
    ]
    home.play(main=main)
    assert api.ran("a") == api.ran("b") == ["opus/low"]
    assert "fable = on is ignored" in json.dumps(seen[0]["sessions"][0]["problems"])


def test_an_edit_to_the_file_reaches_a_live_session(home, api):
    home.set("haiku on")

    def edit(_):
        home.config.write_text('effort = "xhigh"\n')
        return agent("w")

    home.play(main=[edit])
    assert api.ran("w") == ["opus/xhigh"]


def test_status_shows_the_tree(home, api):
    seen = []
    look = lambda _: seen.extend([home.agents(), home.cli("status")])  # noqa: E731
    home.play(
        main=[agent("outer", model="fable")], outer=[agent("inner", "Plan")], inner=[READ, look]
    )
    (outer, inner), text = seen
    assert (outer["askedModel"], outer["model"], outer["moved"]) == (
        "fable",
        "claude-opus-5-6",
        True,
    )
    assert (inner["parent"], inner["type"], inner["sentEffort"]) == (outer["id"], "Plan", "medium")
    assert "└ Plan" in text
    assert home.status()["sessions"] == []
