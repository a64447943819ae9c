"""`install`, `doctor` and the settings hook, judged by what plain `claude` then sends."""

import re

import pytest

from rig import agent
from rig.builds import OLDEST, build
from rig.installs import THEIRS, settings


def test_install_governs_plain_claude_and_uninstall_undoes_it(home, api):
    settings(home, THEIRS)
    home.set("effort low")
    assert "would install" in home.cli("install", "--dry-run")
    assert settings(home) == THEIRS and not (home.path / ".local/share").exists()
    assert "not installed" in home.cli("doctor", status=1)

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


def files_of(home):
    return {path: path.read_bytes() for path in home.path.rglob("*.*") if path.is_file()}


@pytest.mark.parametrize(
    ("version", "words", "needed"),
    [("2.1.335", [], OLDEST), ("2.1.341", ["--settings-hooks"], "2.1.345")],
)
def test_install_refuses_the_last_build_that_is_too_old(home, version, words, needed):
    home.use(build(version))
    before = files_of(home)
    said = home.cli("install", *words, status=1)
    assert f"{version} is too old: {needed} or later" in said and "governed" not in said
    assert files_of(home) == before and not home.processes()


def test_doctor_fails_after_a_downgrade(home):
    home.set("install")
    home.use(build("2.1.335"))
    assert f"{OLDEST} or later" in home.cli("doctor", status=1)


def test_install_says_what_the_settings_do(home):
    assert "one that would run on Fable runs on Opus" in home.cli("install")
    home.set("effort low", "fable on")
    said = home.cli("install")
    assert "in force: effort low, fable on." in said and "medium" not in said


def test_install_does_not_say_governed_where_the_mod_will_not_load(home):
    settings(home, {"disableAllHooks": True})
    said = home.cli("install", status=1)
    assert "disableAllHooks" in said and "NOT governed" in said and "now run" not in said


def test_every_account_is_covered_or_named(home, api):
    usual, work, profile = (home.path / n for n in (".claude", ".claude-w", ".claude-profiles/p"))
    for folder in (usual, work, profile):
        (folder / "projects").mkdir(parents=True)
    (home.path / ".claude-alias").symlink_to(work)
    (home.path / ".claude-notes").mkdir()

    said = home.cli("install", "--config-dir", str(work))
    assert re.findall(r"account in (.*) was left out", said) == [str(usual), str(profile)]
    said = home.cli("doctor", status=1)
    assert re.findall(r"not installed for (.*)", said) == [str(usual), str(profile)]

    assert home.cli("install").count("done: install") == 3
    for folder in (usual, work, profile):
        env = {"CLAUDE_CONFIG_DIR": str(folder)}
        home.play(mod=False, env=env, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"] * 3
    assert not any((home.path / ".claude-notes").iterdir())
    home.set("uninstall")
    assert [settings(home, folder=folder) for folder in (usual, work, profile)] == [{}] * 3


def test_a_purge_under_an_open_session_stays_done(home, api):
    said = []
    home.set("install", "effort low")
    main = [lambda _: said.append(home.set("uninstall --purge")) or agent("w", model="fable")]
    home.play(mod=False, main=main)
    assert "1 open session will keep the last settings" in said[0]
    assert api.ran("w") == ["opus/low"]
    assert not home.state.exists() and not home.config.parent.exists() and not home.processes()
