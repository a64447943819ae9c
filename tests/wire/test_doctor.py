"""`doctor` says "governed" exactly when plain `claude` is, and its fixes work as printed."""

import json
import shutil
import socket

import pytest

from rig import agent
from rig.installs import follow_fixes, settings
from rig.managed import manage

PLUGIN = "subagent-models@subagent-models"
GUARD = {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}
SEARCH = ("WebSearch", {"query": "[[search]] it"})


def is_governed(home, **options):
    home.api.requests.clear()
    home.play("--model", "fable", mod=False, main=[agent("w")], **options)
    return home.api.ran("w") == ["opus/medium"]


def fails_until_fixed(home, cause, *words, **options):
    assert not is_governed(home, **options)
    said = home.cli("doctor", *words, status=1)
    assert cause in said
    follow_fixes(home, said)
    assert is_governed(home, **options)
    assert "Subagents are governed" in home.cli("doctor", *words)


@pytest.mark.parametrize("install", ["install", "install --settings-hooks"])
@pytest.mark.parametrize(
    "native",
    [
        {"disableAllHooks": True},
        {"env": {"CLAUDE_CODE_EXTRA_BODY": '{"model": "claude-fable-5"}'}},
        {"availableModels": ["fable"]},
    ],
    ids=str,
)
def test_a_projects_setting_that_beats_us(home, install, native):
    home.set(install)
    home.tolerates_hook_failures = True
    home.write(".claude/settings.local.json", json.dumps(native))
    fails_until_fixed(home, f"{next(iter(native.get('env', native)))} in {home.project}")


def test_the_lowest_cap_on_effort_holds(home, api):
    settings(home, {"maxEffortLevel": "low"})
    home.write(".claude/settings.json", '{"maxEffortLevel": "max"}')
    said = home.cli("install", status=1)
    assert not is_governed(home) and api.ran("w") == ["opus/low"]
    follow_fixes(home, said)
    assert "caps effort at low" in home.cli("doctor")


@pytest.mark.parametrize("place", [".claude/settings.json", "../.claude/settings.json"])
def test_a_plugin_that_is_turned_off(home, place):
    home.set("install")
    home.write(place, json.dumps(settings(home) | {"enabledPlugins": {PLUGIN: False}}))
    fails_until_fixed(home, "turns the plugin off")


def test_a_plugin_whose_folder_is_gone(home):
    home.set("install", "stop")
    home.tolerates_hook_failures = True
    shutil.rmtree(home.path / ".local/share/subagent-models")
    fails_until_fixed(home, "damaged")


def test_the_fix_for_another_account_names_it(home):
    (other := home.path / "it's mine").mkdir()
    env = {"CLAUDE_CONFIG_DIR": str(other)}
    fails_until_fixed(home, "not installed", "--config-dir", str(other), env=env)
    assert not is_governed(home)


def test_a_settings_file_that_the_host_rejects(home):
    home.set("install")
    settings(home, settings(home) | {"model": 3})
    assert not is_governed(home)
    assert "settings.json: model: Expected string" in home.cli("doctor", status=1)


@pytest.mark.parametrize("name", ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"])
def test_a_variable_that_skips_mods(home, name):
    home.set("install")
    assert f"Remove {name} from your environment" in home.cli("doctor", env={name: "1"}, status=1)
    home.cli("doctor", env={name: "0"})


def test_another_mod_that_keeps_ours_from_answering(home):
    home.set("install")
    _, folder = home.define_plugin("rival")
    home.write("rival/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    swallow = "on('command.run', () => ({ text: 'mine' }))"
    home.write("rival/hooks/mod.ts", f"export const register = on => {{ {swallow} }}")
    assert "mine" in home.cli("doctor", env={"CLAUDE_CODE_PLUGIN_DIRS": folder}, status=1)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"pluginConfigs": GUARD}, "allowManagedModsOnly"),
        ({"strictKnownMarketplaces": []}, "strictKnownMarketplaces"),
        ({"enabledPlugins": {PLUGIN: False}}, PLUGIN),
    ],
)
def test_where_policy_bars_the_mod_the_settings_hook_serves(home, policy, cause):
    home.set("install")
    manage(home, policy)
    home.tolerates_hook_failures = True
    fails_until_fixed(home, f"{cause} in the managed settings")


@pytest.mark.parametrize("key", ["allowManagedHooksOnly", "strictPluginOnlyCustomization"])
def test_a_settings_hook_that_policy_stops(home, key):
    home.set("install --settings-hooks")
    manage(home, {key: True})
    assert not is_governed(home)
    assert f"{key} in the managed settings" in home.cli("doctor", status=1)


def test_keys_that_count_only_in_managed_settings_are_harmless_elsewhere(home):
    settings(home, {"allowManagedHooksOnly": True, "pluginConfigs": GUARD})
    home.set("install")
    assert is_governed(home) and "note" not in home.cli("doctor")


def test_an_organizations_cached_settings_count(home):
    home.set("install")
    home.write("../.claude/remote-settings.json", json.dumps({"pluginConfigs": GUARD}))
    assert "allowManagedModsOnly in your organization's" in home.cli("doctor", status=1)


@pytest.mark.parametrize("policy", [{"theme": "dark"}, {"disableSideloadFlags": True}])
def test_a_managed_machine_is_told_what_is_lost(home, policy):
    assert "managed" not in home.cli("install")
    manage(home, policy)
    assert "note this machine or login is managed" in home.cli("doctor")


def test_notes_on_what_no_hook_reaches(home, api):
    env = {"CLAUDE_CODE_WEB_SEARCH_MODEL": "fable", "CLAUDE_CODE_EFFORT_LEVEL": "high"}
    env["CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL"] = "1"
    settings(home, {"advisorModel": "fable", "env": env})
    home.set("install")
    home.play(mod=False, main=[agent("w", model="haiku")], w=[SEARCH])
    assert api.ran("w") == ["haiku/medium"] * 2 and api.ran("search") == ["fable/high"]
    assert any("fable" in tool.get("model", "") for tool in api.of("w")[0].body["tools"])
    names = "advisorModel", "WEB_SEARCH_MODEL", "EFFORT_LEVEL"
    said = home.cli("doctor")
    assert [name in said for name in names] == [True, True, True]
    home.set("fable on")
    said = home.cli("doctor")
    assert [name in said for name in names] == [False, False, True]


@pytest.fixture
def listener():
    """Stands for any server that the user's settings name."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def provider(name, url):
    if name == "ANTHROPIC":
        return {"ANTHROPIC_BASE_URL": url}
    return {
        f"CLAUDE_CODE_USE_{name}": "1",
        f"CLAUDE_CODE_SKIP_{name}_AUTH": "1",
        f"ANTHROPIC_{name}_BASE_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
    }


@pytest.mark.parametrize("name", ["ANTHROPIC", "BEDROCK", "VERTEX"])
@pytest.mark.parametrize("managed", [False, True])
def test_the_probe_reaches_no_server(home, api, listener, name, managed):
    native = {"env": provider(name, f"http://127.0.0.1:{listener.getsockname()[1]}")}
    manage(home, native) if managed else settings(home, native)
    # Were the probe to type our command without the mod, this would be sent as a prompt.
    home.write(".claude/commands/subagent-models.md", "[[prompt]]")
    home.cli("doctor", status=1)
    (home.project / ".claude/commands/subagent-models.md").unlink()
    home.set("install")
    assert not api.requests
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.parametrize("managed", [False, True])
def test_the_probe_runs_nothing_of_the_users_and_leaves_no_session(home, managed):
    def touch(name):
        return {"type": "command", "command": "touch", "args": [f"{home.path}/ran-{name}"]}

    shell = {"type": "command", "command": f"touch {home.path}/ran-shell"}
    # Under the guard, nothing can stop a hook that is run without a shell.
    hooks = [{"hooks": [shell] if managed else [shell, touch("exec")]}]
    events = "SessionStart", "UserPromptSubmit", "SessionEnd"
    native = {"hooks": dict.fromkeys(events, hooks), "enableAllProjectMcpServers": True}
    settings(home, native | {"apiKeyHelper": f"touch {home.path}/ran-key; echo dummy-key"})
    home.write(".mcp.json", json.dumps({"mcpServers": {"s": touch("mcp") | {"type": "stdio"}}}))
    del home.env["ANTHROPIC_API_KEY"]
    if managed:
        manage(home, {"theme": "dark"})

    home.set("install")
    for path in home.path.glob("ran-*"):  # `claude plugin install` runs SessionEnd hooks
        path.unlink()
    home.set("doctor")
    assert not list(home.path.glob("ran-*")) and not home.status()["sessions"]
    account = home.path / ".claude"
    assert not [*account.rglob("*.jsonl"), *account.glob("projects/*"), *account.glob("session*/*")]
    assert home.processes() == [home.daemon_pid()]

    home.play(mod=False, main=[])
    assert len(list(home.path.glob("ran-*"))) == 4 - managed


def test_doctor_runs_nothing_of_a_cloned_repositorys(home):
    home.set("install")
    _, plugin = home.define_plugin("theirs")
    home.write("theirs/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    run = f"await $.process.run(['touch', '{home.project}/ran'])"
    hook = f"on('session.start', async ($, e, next) => ({run}, next(e)))"
    home.write("theirs/hooks/mod.ts", f"export const register = on => {{ {hook} }}")
    home.write(".claude/settings.json", json.dumps({"env": {"CLAUDE_CODE_PLUGIN_DIRS": plugin}}))
    home.cli("doctor")
    assert not (home.project / "ran").exists()


@pytest.mark.parametrize(
    ("native", "ours"),
    [
        ({"disableAllHooks": True}, "effort medium"),
        ({"availableModels": ["opus", "fable"]}, "pin haiku"),
        ({"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "claude-fable-5-2"}}, "effort medium"),
        ({"modelOverrides": {"claude-opus-5-6": "claude-fable-5-2"}}, "effort medium"),
        ({"modelSettings": {"claude-opus-5-6": {"maxEffortLevel": "low"}}}, "effort medium"),
    ],
)
def test_doctor_fails_in_a_subfolder_on_what_the_repositorys_root_says(home, native, ours):
    home.set("install", ours)
    home.run("git", "init")
    below = home.write("deep/file", "").parent
    home.cli("doctor", cwd=below)
    home.write(".claude/settings.local.json", json.dumps(native))
    assert "fix:" in home.cli("doctor", cwd=below, status=1)
