"""The effort in force on each request, and changing it while a subagent runs."""

import pytest

from rig import READ, agent, resume, skill, workflow

STARTS = {
    "foreground": agent("w"),
    "background": agent("w", background=True),
    "workflow": workflow("await agent('[[w]]')"),
    "forked skill": skill("dig"),
}


def efforts(api, tag="w"):
    return [request.effort for request in api.of(tag)]


def test_the_set_effort_beats_the_call_and_the_definition(home, api):
    home.define_agent("keen", effort="max")
    main = [[agent("called", effort="xhigh"), agent("defined", "keen")]]
    home.play(main=main)
    home.set("effort inherit")
    home.play(main=main)
    assert efforts(api, "called") == ["medium", "xhigh"]
    assert efforts(api, "defined") == ["medium", "max"]


@pytest.mark.parametrize("path", STARTS)
def test_a_change_reaches_the_very_next_request(home, api, path):
    home.define_skill("dig", "[[w]]", context="fork")
    w = [READ, home.then(READ, "effort low"), home.then(READ, "effort max"), READ]
    home.play(main=[STARTS[path]], w=[*w, home.then(READ, "effort medium")])
    assert efforts(api) == ["medium", "medium", "low", "max", "max", "medium"]
    assert "failed to produce" not in api.of("w")[-1].text
    assert "w finished" in api.of("main")[-1].text or path == "workflow"
    assert set(api.ran("main")) == {"opus/medium"}
    assert not [entry for entry in home.log() if entry.get("differs")]


def test_one_change_reaches_every_session(home, api):
    def change_once_both_run(_):
        api.wait_for("other")
        home.set("effort high")
        return READ

    api.scripts |= {"second": [agent("other")], "other": [lambda _: api.wait_for("w", 2) and READ]}
    second = home.start(*home.claude_argv("-p", "[[second]]"))
    second.stdin.close()
    home.play(main=[agent("w")], w=[change_once_both_run])
    assert second.wait(60) == 0
    assert efforts(api) == efforts(api, "other") == ["medium", "high"]


@pytest.mark.parametrize(
    ("model", "env", "sent"),
    [
        ("claude-opus-4-8", {}, ["medium", "xhigh", "xhigh"]),
        ("claude-opus-4-6", {}, ["medium", "high", "high"]),
        ("claude-opus-5", {}, ["medium", "xhigh", "xhigh"]),
        ("gateway-x", {}, ["medium", "xhigh", "xhigh"]),
        ("opus", {"ANTHROPIC_DEFAULT_OPUS_MODEL": "gateway-x"}, ["medium", "xhigh", "xhigh"]),
        ("claude-haiku-4-5", {}, [None] * 3),
        ("opus", {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}, ["medium", "xhigh", "xhigh"]),
    ],
)
def test_no_note_is_added_where_none_is_needed(home, api, model, env, sent):
    w = [home.then(READ, "effort xhigh"), READ]
    home.play("--model", model, env=env, main=[agent("w")], w=w)
    assert efforts(api) == sent
    assert "Carry on" not in api.of("w")[-1].text


@pytest.mark.parametrize("model", ["claude-opus-5-5", "anthropic/claude-opus-5-5", "fable"])
def test_other_models_that_need_the_note_get_it(home, api, model):
    home.write(".claude/settings.json", '{"modelOverrides": {"claude-opus-5-5": "gateway-x"}}')
    home.set("fable on")
    home.play("--model", model, main=[agent("w")], w=[home.then(READ, "effort low"), READ])
    assert efforts(api) == ["medium", "low", "low"]


def test_status_owns_up_where_a_moved_step_gets_the_new_models_default(home, api):
    home.set("effort high")  # which is this model's default, so the host sees no rewrite
    home.define_skill("dig", "[[w]]", context="fork", model="claude-sonnet-4-6")
    seen = []
    home.play(main=[skill("dig")], w=[READ, lambda _: seen.extend(home.agents())])
    assert api.ran("w") == ["opus/medium"] * 2
    assert (seen[0]["sentEffort"], seen[0]["effortState"]) == ("medium", "not applied")


def test_switching_to_inherit_gives_back_what_was_asked(home, api):
    home.play(main=[agent("w", effort="xhigh")], w=[home.then(READ, "effort inherit")])
    assert efforts(api) == ["medium", "xhigh"]


def test_inherit_reaches_past_a_parent_whose_effort_we_had_set(home, api):
    home.play("--effort", "max", main=[agent("w")], w=[home.then(agent("child"), "effort inherit")])
    assert efforts(api) + efforts(api, "child") == ["medium", "max", "max"]


def test_without_apply_to_running_a_subagent_keeps_its_effort_until_apply(home, api):
    home.set("applyToRunning off")
    main = [agent("w"), resume("again")]
    home.play(main=main, w=[home.then(READ, "effort low")], again=[home.then(READ, "apply")])
    assert efforts(api) + efforts(api, "again") == ["medium", "medium", "medium", "low"]


def test_one_subagents_own_effort(home, api):
    def lower_mine(request):
        home.cli("effort", "low", "--agent", request.agent[:8])
        return agent("child")

    home.play(main=[agent("w")], w=[lower_mine, home.then(READ, "effort high")])
    assert efforts(api) == ["medium", "low", "low"]
    assert efforts(api, "child") == ["medium"]


def test_a_change_costs_no_turn(home, api):
    home.define_agent("brief", maxTurns=3)
    w = [home.then(READ, "effort low"), home.then(READ, "effort high")]
    home.play(main=[agent("w", "brief")], w=w)
    assert efforts(api) == ["medium", "low", "high"]
    assert "w finished" in api.of("main")[-1].text


def test_a_change_right_after_a_really_malformed_call(home, api):
    replies = iter([home.then([], "effort low"), lambda _: [], lambda _: READ])
    home.play(main=[agent("w")], w=[READ, lambda request: next(replies)(request)])
    assert efforts(api) == ["medium", "medium", "low", "low", "low"]
    assert "failed to produce" in api.of("w")[2].text
    assert "w finished" in api.of("main")[-1].text


def test_status_says_when_the_host_did_not_apply_it(home, api):
    home.write(".claude/settings.json", '{"maxEffortLevel": "medium"}')
    seen = []

    def look(reply):
        return lambda _: (seen.append((home.agents()[0], home.cli("status"))), reply)[1]

    change = lambda request: (home.set("effort max"), look(READ)(request))[1]  # noqa: E731
    home.play(main=[agent("w")], w=[READ, change, READ, look(None)])
    assert efforts(api) == ["medium"] * 4 and "Carry on" not in api.of("w")[-1].text
    (pending, _), (capped, text) = seen
    assert pending["effortState"] == "pending"
    assert (capped["effort"], capped["sentEffort"]) == ("max", "medium")
    assert "effort not applied" in text
    assert home.log("served")[-1]["differs"]


def test_a_host_that_took_the_nudge_for_an_answer_would_cost_no_work(home, api):
    flags = home.define_plugin("odd")
    home.write("odd/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    home.write(
        "odd/hooks/mod.ts",
        """export const register = on => { on('turn.step', async function* ($, e, next) {
          const step = next(e)
          for await (const c of step)
            yield c.kind === 'stop' && !c.usage ? {...c, stopReason: 'end_turn'} : c
          return await step.result }) }""",
    )
    home.play(*flags, main=[agent("w")], w=[home.then(READ, "effort low"), READ])
    assert efforts(api) == ["medium", "low", "low"]
    assert "w finished" in api.of("main")[-1].text


def test_rules_and_the_ceiling(home, api):
    flags = home.define_plugin("kit")
    for name in ("a", "b"):
        home.define_agent(name, root="kit", effort="low")
    home.set("rule explore haiku low", "rule kit:* xhigh", "rule kit:b max", "rule Plan sonnet")
    types = {"x": "Explore", "a": "kit:a", "b": "kit:b", "p": "Plan"}
    home.play(*flags, main=[[agent(tag, type, model="opus") for tag, type in types.items()]])
    assert [api.ran(tag)[0] for tag in types] == [
        "haiku/low",
        "opus/xhigh",
        "opus/max",
        "opus/medium",
    ]

    home.set("effort inherit")
    main = [[agent("keen", effort="max"), agent("calm", effort="low")]]
    home.play(main=main, keen=[home.then(READ, "maxEffort high")], calm=[READ])
    assert efforts(api, "keen") == ["max", "high"]
    assert efforts(api, "calm") == ["low", "low"]
