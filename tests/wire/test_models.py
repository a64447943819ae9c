"""Which model a subagent's requests name, on each path by which one can start."""

import pytest

from rig import READ, Fail, agent, resume, skill, workflow

UNREADABLE = ">-\n  {}"  # YAML that only the host reads, so the model is known only at a step
FORKS = {"CLAUDE_CODE_FORK_SUBAGENT": "1"}


def test_a_named_model_that_is_off_moves_and_an_allowed_one_stays(home, api):
    home.play(main=[[agent("off", model="sonnet"), agent("on", model="haiku")]], off=[READ])
    assert api.ran("off") == ["opus/medium"] * 2
    assert api.ran("on") == ["haiku/medium"]


def test_deny_names_the_model_to_use_and_not_how_to_lift_the_rule(home, api):
    home.set("offAction deny")
    home.play(main=[agent("off", model="fable")])
    (refusal,) = api.of("main")[-1].results
    assert not api.of("off")
    assert r"Use model \"opus\"" in refusal
    assert "subagent-models" not in refusal and "offAction" not in refusal


@pytest.mark.parametrize("action", ["move", "deny"])
def test_a_dear_parent_is_not_inherited_and_is_itself_left_alone(home, api, action):
    home.set(f"offAction {action}", "effort low")
    home.define_agent("plain")
    home.define_agent("dear", model="sonnet", effort="max")
    home.define_agent("cheap", model="haiku")
    types = ["general-purpose", "Plan", "Explore", "plain", "dear", "cheap"]
    home.play("--model", "fable", "--effort", "xhigh", main=[[agent(t, t) for t in types]])
    assert [api.ran(type) for type in types] == [["opus/low"]] * 5 + [["haiku/low"]]
    assert set(api.ran("main")) == {"fable/xhigh"}


def test_nested_background_and_workflow_agents(home, api):
    home.set("effort high")
    flow = workflow(
        "await agent('[[named]]', {model: 'sonnet', effort: 'max'}); await agent('[[bare]]')"
    )
    main = [[agent("outer", background=True, model="sonnet"), flow]]
    home.play("--model", "fable", main=main, outer=[agent("inner", model="fable")], named=[READ])
    for tag in ("outer", "inner", "named", "bare"):
        assert set(api.ran(tag)) == {"opus/high"}, tag


@pytest.mark.parametrize("typed", [False, True])
def test_a_forked_skill(home, api, typed):
    home.set("offAction deny")
    home.define_skill("dig", "[[forked]]", context="fork", model="fable", effort="max")
    api.scripts |= {"main": [skill("dig")], "forked": [READ]}
    home.claude("/dig" if typed else "[[main]]")
    assert api.ran("forked") == ["opus/medium"] * 2


def test_a_fork_of_the_main_conversation_keeps_its_model_and_effort(home, api):
    home.set("effort low")
    main, fork = [agent("fork", "fork")], [home.then(READ, "effort max", "apply")]
    home.play("--model", "fable", "--effort", "high", env=FORKS, main=main, fork=fork)
    assert api.ran("fork") == ["fable/high"] * 2
    assert [entry.get("exception") for entry in home.log("spawn")] == [True]


def test_a_subagents_fork_takes_its_binding_not_what_it_asked_for(home, api):
    home.set("rule kit:dear low")
    flags = home.define_plugin("kit")
    home.define_agent("dear", root="kit", model=UNREADABLE.format("fable"), effort="max")
    home.play(*flags, env=FORKS, main=[agent("parent", "kit:dear")], parent=[agent("fork", "fork")])
    assert api.ran("fork") == ["opus/low"]


def test_a_model_change_counts_from_the_next_resume(home, api):
    replies = []
    first = [lambda _: (replies.append(home.set("haiku off")), READ)[1]]
    home.play(main=[agent("first", model="haiku"), resume("second")], first=first)
    assert "1 running subagent still on a turned-off model" in replies[0]
    assert api.ran("first") == ["haiku/medium"] * 2
    assert api.ran("second") == ["opus/medium"]


def test_apply_moves_a_running_subagent(home, api):
    home.play(main=[agent("w", model="haiku")], w=[home.then(READ, "haiku off", "apply"), READ])
    assert api.ran("w") == ["haiku/medium", "opus/medium", "opus/medium"]


def test_the_hosts_own_fallback_is_not_undone(home, api):
    overloaded = lambda request: Fail(529) if request.family == "opus" else "done"  # noqa: E731
    env = {"CLAUDE_CODE_MAX_RETRIES": "3"}
    home.play("--fallback-model", "haiku", env=env, main=[agent("w")], w=[READ, overloaded])
    assert api.ran("w")[-1] == "haiku/medium"


def test_pinning(home, api):
    home.define_agent("cheap", model="haiku")
    home.define_skill("dig", "[[forked]]", context="fork")
    home.set("pin claude-sonnet-4-6")
    assert "pin is claude-sonnet-4-6" in home.set("pin")
    main = [skill("dig"), agent("parent", "cheap"), agent("later", "cheap")]
    home.play(main=main, parent=[home.then(agent("child", model="opus"), "pin off", "apply")])
    pinned = {request.model for tag in ("forked", "parent", "child") for request in api.of(tag)}
    assert pinned == {"claude-sonnet-4-6"} and api.of("child") and api.of("forked")
    assert api.ran("later") == ["haiku/medium"]


def on_each_path(home, api, *flags, **options):
    """The family that each way of merely inheriting the main conversation's model ends on."""
    home.define_agent("plain")
    home.define_skill("dig", "[[forked]]", context="fork")
    api.requests.clear()
    main = [agent("plan", "Plan"), agent("bare"), agent("plain", "plain"), resume("resumed")]
    main += [skill("dig"), workflow("await agent('[[flow]]')")]
    home.play(*flags, main=main, bare=[home.then(agent("nested"), "apply"), READ], **options)
    tags = ("bare", "nested", "plain", "forked", "resumed", "flow", "plan")
    assert all(map(api.of, tags))
    return {request.family for tag in tags for request in api.of(tag)}


def test_a_subagent_that_only_inherits_sonnet_is_not_raised(home, api):
    assert on_each_path(home, api, "--model", "sonnet") == {"sonnet"}
    assert not any(entry.get("exception") for entry in home.log())
    home.set("defaultModel haiku")
    assert on_each_path(home, api, "--model", "sonnet") == {"haiku"}


@pytest.mark.parametrize("layer", ["defaults", "session", "project"])
def test_the_users_own_off_is_a_rule(home, api, layer):
    if layer == "project":
        home.write(".claude/subagent-models.toml", "sonnet = false")
    elif layer == "session":
        home.claude("/subagent-models sonnet off")
    else:
        home.set("sonnet off")
    flags = ("--continue",) * (layer == "session")
    assert on_each_path(home, api, "--model", "sonnet", *flags) == {"opus"}


def test_sonnet_is_raised_where_it_is_named_also_under_a_parent_on_sonnet(home, api):
    home.define_agent("fond", model="sonnet")
    home.define_skill("dig", "[[forked]]", context="fork", model="claude-sonnet-4-6")
    home.set("rule Plan opus")
    main = [agent("called", model="sonnet"), agent("defined", "fond"), skill("dig")]
    home.play("--model", "sonnet", main=[*main, agent("ruled", "Plan")])
    for tag in ("called", "defined", "forked", "ruled"):
        assert api.ran(tag) == ["opus/medium"], tag


def test_turning_sonnet_off_reaches_one_that_inherited_it(home, api):
    said = []
    w = [lambda _: said.append(home.set("sonnet off")) or READ, home.then(READ, "apply")]
    home.play("--model", "sonnet", main=[agent("w")], w=w)
    assert "1 running subagent still on a turned-off model" in said[0]
    assert [request.family for request in api.of("w")] == ["sonnet", "sonnet", "opus"]


@pytest.mark.parametrize("id", ["kimi", "qwen-local", "router,z-ai/glm-5:free", "a+b=c#d~(e)|f"])
def test_any_id_of_a_gateways_can_be_set(home, api, id):
    listed = id.replace(",", r"\,")
    ways = {"pin": id, "defaultModel": id, "rules": f"general-purpose={listed}", "fallback": listed}
    for name, typed in ways.items():
        home.config.unlink(missing_ok=True)
        home.cli(name, typed)
        script = {name: [lambda request: Fail(429) if request.family == "opus" else None]}
        home.play("--model", "fable", main=[agent(name)], **script)
        assert api.of(name)[-1].model == id, name


def test_being_over_budget_raises_none_that_inherits(home, api):
    home.set("dailyTokens 1", "overBudget opus")
    home.play("--model", "haiku", main=[agent("w"), agent("w")])
    assert api.ran("w") == ["haiku/medium"] * 2


@pytest.mark.parametrize("model", ["claude-opus-4-6", "claude-haiku-4-5", "claude-opus-4-5"])
def test_explain_names_the_effort_that_is_sent(home, api, model):
    home.set("effort xhigh")
    home.play("--model", model, main=[agent("w")])
    assert f"at {api.of('w')[0].effort or 'no set'} effort" in home.cli(
        "explain", "--parent", model
    )
