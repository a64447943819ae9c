"""Each way in which Claude Code is told of a model: variables and mappings."""

import json
import sys

import pytest

from rig import agent, until, workflow
from rig.managed import lay_over_etc
from rig.routes import debug_log, explain, told
from subagent_models.hooks.claude_code import processes as host


def test_full_ids_count_by_family_and_allowed_ones_are_untouched(home, api):
    ids = {
        "dated": "claude-sonnet-4-5-20250929",
        "bedrock": "us.anthropic.claude-sonnet-5-6-v1:0",
        "vertex": "claude-sonnet-5-6@20261101",
        "mapped": "gateway-mid",
        "old": "claude-opus-4-8",
        "long": "claude-opus-4-6[1m]",
        "other": "gateway-unknown",
    }
    for name, id in ids.items():
        home.define_agent(name, model=f'"{id}"')
    env = {"ANTHROPIC_DEFAULT_SONNET_MODEL": "gateway-mid"}
    home.play(env=env, main=[[agent(name, name) for name in ids]])
    sent = [api.of(name)[0].model for name in ids]
    assert sent == ["claude-opus-5-6"] * 4 + [
        "claude-opus-4-8",
        "claude-opus-4-6",
        "gateway-unknown",
    ]
    assert "context-1m" in api.of("long")[0].betas

    home.set("otherModels off")
    home.play(env=env, main=[agent("refused", "other")])
    assert api.ran("refused") == ["opus/medium"]


ARN = "arn:aws:bedrock:us-east-1:1:application-inference-profile/"
OVERRIDES = {"claude-fable-5-2": f"{ARN}a1", "claude-haiku-5-5": f"{ARN}b2"}
ALIASES = {"ANTHROPIC_DEFAULT_FABLE_MODEL": f"{ARN}a1", "ANTHROPIC_DEFAULT_HAIKU_MODEL": f"{ARN}b2"}
FILES = {
    "user": "../.claude/settings.json",
    "project": ".claude/settings.json",
    "local": ".claude/settings.local.json",
    "flag": "given.json",
    "managed": "../etc/claude-code/managed-settings.d/models.json",
}


@pytest.mark.parametrize("by", ["mod", "settings hook"])
@pytest.mark.parametrize("settings", [{"modelOverrides": OVERRIDES}, {"env": ALIASES}], ids=min)
@pytest.mark.parametrize("source", FILES)
def test_a_mapped_id_counts_by_its_family(home, api, source, settings, by):
    home.write(FILES[source], json.dumps(settings))
    home.define_agent("cheap", model=f"{ARN}b2")
    if by == "settings hook":
        home.set("install --settings-hooks")
    if source == "managed":
        lay_over_etc(home)
    flags = ("--settings", "given.json") if source == "flag" else ()
    main = [[agent("heir"), agent("explorer", "Explore"), agent("cheap", "cheap")]]
    home.play(*flags, "--model", "fable", mod=by == "mod", main=main)
    assert api.of("main")[0].model == f"{ARN}a1"
    assert [told(api, tag) for tag in ("heir", "explorer")] == ["opus"] * 2
    assert api.ran("heir") == api.ran("explorer") == ["opus/medium"]

    home.set("otherModels off")
    home.play(*flags, "--model", "fable", mod=by == "mod", main=[agent("strict", "cheap")])
    assert api.of("cheap")[0].model == api.of("strict")[0].model == f"{ARN}b2"


def test_a_mapping_too_long_for_the_socket_refuses_no_spawn(home, api):
    junk = {f"claude-opus-{n}": "x" * 300 for n in range(4000)}
    home.write(FILES["project"], json.dumps({"modelOverrides": OVERRIDES | junk}))
    home.play("--model", "fable", main=[agent("w")])
    assert api.ran("w") == ["opus/medium"]
    assert not any(entry.get("offline") for entry in home.log("spawn"))


def test_an_override_that_sends_another_family_counts_as_that(home, api):
    overrides = {"claude-haiku-4-5-20251001": "claude-fable-5-2"}
    home.write(FILES["project"], json.dumps({"modelOverrides": overrides}))
    home.define_agent("dear", model="claude-haiku-4-5-20251001")
    home.play(mod=False, main=[agent("alone", "dear")])
    home.play(main=[agent("w", "dear")])
    assert [api.of(tag)[0].family for tag in ("alone", "w")] == ["fable", "opus"]


@pytest.mark.parametrize("daemon", ["running", "stopped"])
@pytest.mark.parametrize("key", ["modelOverrides", "env"])
def test_a_mapping_made_in_mid_session_is_followed(home, api, key, daemon):
    home.write(FILES["project"], "{}")
    home.define_agent("dear", model=f"{ARN}a1")

    def change(_):
        if daemon == "stopped":
            home.set("stop")
        home.write(FILES["project"], json.dumps({key: ALIASES if key == "env" else OVERRIDES}))
        until(lambda: "Settings changed from projectSettings" in debug_log(home))
        return agent("after", "dear")

    home.play(main=[agent("before", "dear"), change])
    assert api.of("before")[0].model == f"{ARN}a1"
    assert (api.ran("after"), told(api, "after")) == (["opus/medium"], "opus")


ALL, WORKFLOWS = "CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL"
FORCE, UNCAP = f"{ALL}_FORCE", "CLAUDE_CODE_DISABLE_EXPLORE_INHERIT_CAP"
SPAWNS = [
    ("general-purpose", None),
    ("Explore", None),
    ("Plan", None),
    ("statusline-setup", None),
    ("cheap", None),
    ("cheap", "fable"),
    ("workflow-subagent", None),
    ("workflow-subagent", "fable"),
]


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        ({}, "fable opus fable sonnet haiku fable fable fable"),
        ({ALL: "haiku"}, "haiku opus fable sonnet haiku fable haiku fable"),
        ({ALL: "sonnet", FORCE: "no"}, "sonnet opus fable sonnet haiku fable sonnet fable"),
        ({WORKFLOWS: "haiku"}, "fable opus fable sonnet haiku fable haiku haiku"),
        ({ALL: "haiku", WORKFLOWS: "sonnet"}, "haiku opus fable sonnet haiku fable sonnet sonnet"),
        ({ALL: "haiku", WORKFLOWS: "inherit"}, "haiku opus fable sonnet haiku fable haiku fable"),
        ({FORCE: "1", WORKFLOWS: "haiku"}, "fable opus fable fable fable fable fable fable"),
        ({FORCE: "1", ALL: "haiku"}, "haiku " * 8),
        ({FORCE: "1", ALL: "sonnet"}, "sonnet " * 8),
        ({UNCAP: "1"}, "fable fable fable sonnet haiku fable fable fable"),
    ],
    ids=lambda value: ",".join(k[12:] for k in value) if isinstance(value, dict) else "",
)
def test_the_hosts_variables_count_in_the_hosts_order(home, api, variables, asked):
    home.define_agent("cheap", model="haiku")
    home.set("explain")  # starts a daemon that has none of the variables
    script = "await agent('[[s6]]'); await agent('[[s7]]', {model: 'fable'})"
    calls = [
        agent(f"s{n}", type, **({"model": model} if model else {}))
        for n, (type, model) in enumerate(SPAWNS[:6])
    ]

    def families(mod):
        api.requests.clear()
        home.play("--model", "fable", env=variables, mod=mod, main=[calls, workflow(script)])
        return [api.of(f"s{n}")[0].family for n in range(len(SPAWNS))]

    assert families(mod=False) == asked.split()
    right = ["haiku" if family == "haiku" else "opus" for family in asked.split()]
    assert families(mod=True) == right
    explained = [
        explain(home, "--type", type, *(("--model", model) if model else ()), env=variables)
        for type, model in SPAWNS
    ]
    assert explained == right
    if FORCE not in variables and WORKFLOWS not in variables:  # these two outrank a hook
        assert [told(api, f"s{n}") for n in range(len(SPAWNS))] == right


@pytest.mark.parametrize(
    ("variables", "family"),
    [({}, "opus"), ({UNCAP: "1"}, "haiku"), (ALIASES, "haiku"), ({"FOUNDRY": "1"}, "haiku")],
)
def test_explore_is_taken_for_opus_only_where_the_host_caps_it(home, api, variables, family):
    if "FOUNDRY" in variables:
        variables = {
            "CLAUDE_CODE_USE_FOUNDRY": "1",
            "ANTHROPIC_FOUNDRY_API_KEY": "dummy-key",
            "ANTHROPIC_FOUNDRY_BASE_URL": home.env["ANTHROPIC_BASE_URL"],
        }
    variables = variables | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "claude-haiku-5-5"}
    home.set("defaultModel haiku", "opus on")
    home.play("--model", "fable", env=variables, main=[agent("w", "Explore")])
    assert api.of("w")[0].family == told(api, "w") == family
    assert explain(home, "--type", "Explore", env=variables) == family


def test_explain_uses_the_shells_or_the_sessions_setup_and_never_the_daemons(home, api):
    for account, model in (("first", "sonnet"), ("second", "haiku")):
        home.define_agent("mine", root=f"../{account}", model=model)
    first = {"CLAUDE_CONFIG_DIR": f"{home.path}/first"}
    second = {"CLAUDE_CONFIG_DIR": f"{home.path}/second"}
    home.write("../second/settings.json", json.dumps({"env": {ALL: "haiku"}}))
    assert [explain(home, "--type", "mine", env=env) for env in (first, second)] == [
        "opus",
        "haiku",
    ]
    assert [explain(home, env=env) for env in (second, first)] == ["haiku", "opus"]
    assert "no definition of mine" in home.cli("explain", "--type", "mine")
    assert "Runs on haiku" in home.claude("/subagent-models explain --type mine", env=second)

    seen = []

    def ask(request):
        seen.append(explain(home, "--type", "mine", "--session", request.session, env=first))

    home.play(env=second, main=[ask])
    assert seen == ["haiku"]


def test_the_advisor_is_known_from_settings_and_from_the_flag(home):
    code = f"from {host.__name__} import of_hook; print(of_hook().environment.advisor)"

    def advisor(*flags):
        script = f'CLAUDE_PID=$$ {sys.executable} -c "$0"; true'
        return home.run("sh", "-c", script, code, *flags).stdout.strip()

    assert advisor() == "None"
    home.write(FILES["user"], json.dumps({"advisorModel": "fable"}))
    assert (advisor(), advisor("--advisor=opus")) == ("fable", "opus")
