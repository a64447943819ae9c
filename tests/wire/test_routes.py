"""Each way in which Claude Code is told of a model: definitions, variables and mappings."""

import json

import pytest

from rig import CLAUDE, READ, agent

UNREADABLE = ">-\n  {}"


def test_definitions_that_only_the_host_can_read(home, api):
    flags = home.define_plugin("kit")
    home.define_agent("dear", root="kit", model=UNREADABLE.format("sonnet"))
    home.define_agent("cheap", root="kit", model=UNREADABLE.format("haiku"))
    main = [[agent("dear", "kit:dear"), agent("cheap", "kit:cheap")]]
    home.play(*flags, "--model", "fable", main=main, dear=[READ])
    assert api.ran("dear") == ["opus/medium"] * 2
    assert api.ran("cheap") == ["haiku/medium"]


@pytest.mark.parametrize("force", [{}, {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}])
def test_a_model_from_the_environment(home, api, force):
    home.play(env={"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet", **force}, main=[agent("w")], w=[READ])
    assert api.ran("w") == ["opus/medium"] * 2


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


@pytest.mark.parametrize("source", ["built-in", "user", "flag", "inline", "installed"])
def test_a_web_search_stays_off_the_parents_model(home, api, source):
    flags = home.define_plugin("kit")
    root = str(home.path / ".claude") if source == "user" else "kit"
    home.define_agent("plain", root=root)
    home.define_agent("cheap", root=root, model="haiku")
    if source == "installed":
        listed = {
            "name": "m",
            "owner": {"name": "m"},
            "plugins": [{"name": "kit", "source": "./kit"}],
        }
        home.write(".claude-plugin/marketplace.json", json.dumps(listed))
        home.run(CLAUDE, "plugin", "marketplace", "add", home.project)
        home.run(CLAUDE, "plugin", "install", "kit@m")
        flags = ()
    elif source == "flag":
        plain = {"description": "d", "prompt": "p"}
        flags = "--agents", json.dumps({"plain": plain, "cheap": plain | {"model": "haiku"}})
    prefix = "" if source in ("user", "flag") else "kit:"
    main = [
        agent("w", None if source == "built-in" else f"{prefix}plain"),
        agent("cheap", f"{prefix}cheap"),
    ]
    search = [("ToolSearch", {"query": "select:WebSearch"}), ("WebSearch", {"query": "[[search]]"})]
    home.play(*flags, "--model", "fable", main=main, w=search)
    assert [request.family for request in api.of("search")] == ["opus"]
    assert api.ran("cheap") == ["haiku/medium"]
