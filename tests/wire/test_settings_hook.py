"""The settings hook, judged by what plain `claude` then sends."""

import json
import os
import signal

import pytest

from rig import agent, skill
from rig.builds import OLDEST, build
from rig.installs import THEIRS, follow_fixes, settings


def test_the_settings_hook_alone(home, api):
    settings(home, THEIRS)
    home.set("install --settings-hooks", "install --settings-hooks")
    home.set("effort low", "agent plan off", "skill tdd off")
    home.define_skill("tdd", "SECRET SAUCE")
    home.define_agent("cheap", model="haiku")
    main = [agent("named", model="sonnet"), agent("bare"), agent("cheap", "cheap")]
    home.play("--model", "fable", mod=False, main=[*main, agent("no", "Plan"), skill("tdd")])
    assert [api.ran(tag) for tag in ("named", "bare", "cheap")] == [["opus/low"]] * 2 + [
        ["haiku/low"]
    ]
    assert not api.of("no") and "SECRET SAUCE" not in api.requests[-1].text
    assert len(home.log("spawn")) == 3 and home.status()["daemon"]["running"] == 0
    assert "Subagents are governed" in home.cli("doctor")
    home.set("uninstall")
    assert settings(home) == THEIRS


@pytest.mark.parametrize("env", [{}, {"CLAUDE_CODE_EFFORT_LEVEL": "high"}])
def test_the_settings_hook_beside_the_mod_counts_nothing_twice(home, api, env):
    home.set("install --settings-hooks", "maxSpawns 2")
    home.play(env=env, main=[agent("w", model="fable")] * 3)
    assert api.ran("w") == ["opus/medium"] * 2
    assert (len(home.log("spawn")), len(home.log("deny"))) == (2, 1)


def test_the_settings_hook_with_a_frozen_daemon(home, api):
    home.set("install --settings-hooks", "effort low")
    os.kill(home.daemon_pid(), signal.SIGSTOP)
    home.play(mod=False, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/low"]


def test_a_settings_hook_that_cannot_start_refuses(home, api):
    home.set("install --settings-hooks")
    settings(home, json.loads(json.dumps(settings(home)).replace("-PE", "--no-such-flag")))
    home.tolerates_hook_failures = True
    home.play(mod=False, main=[agent("w")])
    assert not api.of("w") and "doctor" in api.of("main")[-1].results[0]
    follow_fixes(home, home.cli("doctor", status=1))
    home.play(mod=False, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"]


def logged(home):
    return [(entry.get("model"), entry.get("effort")) for entry in home.log("spawn")]


def test_on_its_oldest_build_it_moves_an_inherited_model(home, api):
    home.use(build("2.1.345"))
    home.set("install --settings-hooks", "effort low")
    home.play("--model", "fable", mod=False, main=[agent("w")])
    assert api.ran("w") == ["opus/low"] and logged(home) == [("opus", "low")]


def test_after_a_downgrade_the_log_claims_no_move_and_doctor_fails(home, api):
    home.set("install --settings-hooks", "effort low")
    home.use(build(OLDEST))
    home.play("--model", "fable", mod=False, main=[agent("w")])
    assert api.ran("w") == ["fable/low"] and logged(home) == [(None, "low")]
    follow_fixes(home, home.cli("doctor", status=1))
    home.play("--model", "fable", mod=False, main=[agent("mended")])
    assert api.ran("mended") == ["opus/low"] and len(logged(home)) == 2


FORCED = {"CLAUDE_CODE_SUBAGENT_MODEL": "fable", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}


@pytest.mark.parametrize(
    ("env", "ran", "entry", "status"),
    [
        ({"CLAUDE_CODE_EFFORT_LEVEL": "high"}, "opus/high", ("opus", None), 1),
        (FORCED, "fable/low", (None, "low"), 1),
        ({"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}, "haiku/low", ("haiku", "low"), 0),
        ({"CLAUDE_CODE_SUBAGENT_EFFORT": "high"}, "opus/low", ("opus", "low"), 0),
    ],
)
def test_the_log_and_doctor_agree_with_the_wire(home, api, env, ran, entry, status):
    home.set("install --settings-hooks", "effort low")
    home.play("--model", "fable", mod=False, env=env, main=[agent("w")])
    assert api.ran("w") == [ran] and logged(home) == [entry]
    home.cli("doctor", env=env, status=status)


def test_a_full_id_is_logged_as_the_model_that_went_in_its_place(home, api):
    home.set("install --settings-hooks", "pin claude-opus-4-6")
    home.play(mod=False, main=[agent("w")])
    (sent,) = api.of("w")
    assert sent.model != "claude-opus-4-6" and logged(home) == [(sent.model, "medium")]


def test_a_pin_that_the_hook_cannot_set_is_logged_as_the_refusal_that_it_is(home, api):
    home.set("install --settings-hooks", "pin gateway-x")
    home.play(mod=False, main=[agent("w")])
    assert not api.of("w") and (len(home.log("spawn")), len(home.log("deny"))) == (0, 1)
