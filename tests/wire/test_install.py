"""`install`, `doctor` and the settings hook, judged by what plain `claude` then sends."""

import json
import os
import signal

import pytest

from rig import agent, skill

THEIRS = {
    "theme": "light",
    "hooks": {
        "PreToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "true"}]}]
    },
}


def settings(home, text=None, folder=".claude"):
    path = home.path / folder / "settings.json"
    if text is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(text))
    return {key: value for key, value in json.loads(path.read_text()).items() if value != {}}


def test_install_governs_plain_claude_and_uninstall_undoes_it(home, api):
    settings(home, THEIRS)
    home.set("effort low")
    assert "would install" in home.cli("install", "--dry-run")
    assert settings(home) == THEIRS and not (home.path / ".local/share").exists()
    assert "fix: Run `subagent-models install`" in home.cli("doctor", status=1)

    home.set("install", "install")
    assert "Subagents are governed" in home.cli("doctor")
    home.play(mod=False, main=[agent("governed", model="fable")])
    home.set("uninstall", "uninstall")
    home.play(mod=False, main=[agent("free", model="fable")])
    assert settings(home) == THEIRS

    home.set("install")
    home.play(mod=False, main=[agent("governed", model="fable")])
    assert api.ran("governed") + api.ran("free") == ["opus/low", "opus/low", "fable/medium"]
    home.set("uninstall --purge")
    assert not home.config.parent.exists() and not home.state.exists()


def test_install_for_another_account(home, api):
    other = home.path / "work account"
    home.cli("install", "--config-dir", str(other))
    home.play(mod=False, env={"CLAUDE_CONFIG_DIR": str(other)}, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"]
    assert not (home.path / ".claude/settings.json").exists()
    home.cli("uninstall")
    assert settings(home, folder=other) == {}


def test_install_leaves_a_broken_settings_file_alone(home):
    settings(home, {})
    (path := home.path / ".claude/settings.json").write_text('{"theme": ')
    assert "settings.json cannot be read" in home.cli("install", "--settings-hooks", status=1)
    assert path.read_text() == '{"theme": '


@pytest.mark.parametrize(
    ("native", "status"),
    [
        ({"disableAllHooks": True}, 1),
        ({"availableModels": ["sonnet"]}, 1),
        ({"availableModels": ["opus"]}, 0),
        ({"maxEffortLevel": "low"}, 1),
        ({"env": {"CLAUDE_CODE_EXTRA_BODY": '{"model": "x"}'}}, 1),
    ],
)
def test_doctor_names_native_settings_that_override_us(home, native, status):
    home.set("install")
    home.write(".claude/settings.local.json", json.dumps(native))
    said = home.cli("doctor", status=status)
    assert f"{next(iter(native.get('env', native)))} in {home.project}" in said and "fix:" in said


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


def test_the_settings_hook_beside_the_mod_counts_nothing_twice(home, api):
    home.set("install --settings-hooks", "maxSpawns 2")
    home.play(main=[agent("w", model="fable")] * 3)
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
