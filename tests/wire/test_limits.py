"""Limits across sessions, fallback, and the record of what ran."""

import json
import threading
import time

import pytest

from rig import READ, Fail, agent, resume, skill, until, workflow


def refusals(api, tag="main"):
    return [result for result in api.of(tag)[-1].results if "The user" in result]


def test_parallel_calls_wait_their_turn_in_order(home, api):
    home.set("maxRunning 3")
    running, most = set(), []

    def begin(request):
        running.add(request.agent)
        most.append(len(running))
        api.wait_for("w2")
        return READ

    tags = [f"w{n}" for n in range(8)]
    script = [begin, lambda request: running.discard(request.agent)]
    home.play(main=[list(map(agent, tags))], **dict.fromkeys(tags, script))
    assert len(most) == 8 and max(most) <= 3 and not refusals(api)
    home.set("maxRunning 1")
    api.requests.clear()
    home.play(**{tag: [] for tag in tags})
    assert [request.tag for request in api.requests if request.tag != "main"] == tags


def test_nested_calls_wait_unless_that_would_be_for_ever(home, api):
    home.set("maxRunning 2")
    home.play(main=[agent("outer")], outer=[[agent("inner")] * 3])
    assert len(api.of("inner")) == 3
    both_run = lambda _: api.wait_for("pair", 2) and agent("child")  # noqa: E731
    home.play(main=[[agent("pair")] * 2], pair=[both_run])
    refused = [request for request in api.of("pair") if "running at once" in request.text]
    assert len(refused) == len(api.of("child")) == 1


def test_a_workflows_agents_wait_for_a_slot_past_the_hooks_time_budget(home, api):
    home.set("maxRunning 2")
    running, most, first = set(), [], threading.Event()

    def begin(request):
        running.add(request.agent)
        most.append(len(running))
        api.wait_for("w", 2)
        first.wait(11)  # the host gives a hook ten seconds, and never says when they are up
        first.set()
        return READ

    flow = workflow("await Promise.all([1, 2, 3, 4, 5].map(n => agent('[[w]] ' + n)))")
    home.play(main=[flow], w=[begin, lambda request: running.discard(request.agent)])
    assert len(most) == 5 and max(most) <= 2


@pytest.mark.parametrize("start", [agent("w"), skill("dig")], ids=["call", "skill"])
def test_slots_are_shared_by_sessions_and_come_back_from_a_dead_one(home, api, start):
    home.set("maxRunning 1")
    home.define_skill("dig", "[[w]]", context="fork")
    released = threading.Event()
    api.scripts |= {"other": [agent("hog")], "hog": [lambda _: released.wait(60) and None]}
    api.scripts |= {"main": [home.then(start, "stop")]}
    other = home.start(*home.claude_argv("-p", "[[other]]"))
    other.stdin.close()
    api.wait_for("hog")
    ours = home.start(*home.claude_argv("-p", "[[main]]"))
    ours.stdin.close()
    until(lambda: "1 subagent waiting for a slot" in home.run(home.executable, "status").stdout)
    assert not api.of("w")
    other.kill()
    assert ours.wait(30) == 0 and api.of("w") and not refusals(api)
    released.set()


def test_max_spawns_counts_every_path_but_not_resumes(home, api):
    home.set("maxSpawns 3")
    home.define_skill("dig", "[[w]]", context="fork")
    flow = workflow("for (const n of [1, 2]) await agent('[[w]] ' + n).catch(() => {})")
    home.play(main=[agent("w"), resume("again"), skill("dig"), flow])
    assert len(api.of("w")) == 3 and api.of("again")


def test_pause_refuses_new_spawns_and_lets_running_work_finish(home, api):
    main = [agent("w"), agent("refused"), home.then(agent("later"), "unpause")]
    home.play(main=main, w=[home.then(READ, "pause"), READ])
    assert len(api.of("w")) == 3 and api.of("later") and not api.of("refused")


def test_the_daily_token_budget(home, api):
    home.set("dailyTokens 0.25k")
    main = [agent("w"), agent("w"), agent("w"), agent("refused")]
    home.play(main=[*main, home.then(agent("cheap"), "stop", "overBudget haiku")])
    assert len(api.of("w")) == 3 and not api.of("refused")
    assert api.ran("cheap") == ["haiku/medium"]
    assert home.log("warning")[0]["text"] == "dailyTokens 220 of 250, nearly reached"


@pytest.mark.parametrize("first", [agent("refused"), skill("dig")], ids=["call", "skill"])
def test_the_plan_budget_holds_from_a_sessions_first_reply(home, api, first):
    home.set("planPercent 50")
    api.headers = {
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": "0.62",
        "anthropic-ratelimit-unified-5h-reset": str(int(time.time()) + 3600),
    }
    home.env["CLAUDE_CODE_OAUTH_TOKEN"] = home.env.pop("ANTHROPIC_API_KEY")
    home.define_skill("dig", "[[refused]]", context="fork")
    home.play(main=[[first, *[agent("refused")] * 7]])
    assert not api.of("refused")
    assert ["plan budget" in refusal for refusal in refusals(api)] == [True] * 8


def test_forks_deny(home, api):
    home.set("forks deny")
    env = {"CLAUDE_CODE_FORK_SUBAGENT": "1"}
    home.play("--model", "fable", env=env, main=[agent("refused", "fork")])
    assert not api.of("refused") and "ordinary subagent" in api.of("main")[-1].results[0]
    home.play(env=env, main=[agent("allowed", "fork")])
    assert api.of("allowed")


def test_the_record_has_what_ran_and_nothing_of_the_prompts(home, api):
    home.set("rule Explore haiku")
    private = {"prompt": "[[w]] PRIVATE", "description": "PRIVATE"}
    home.play(main=[agent("w", model="fable", **private), agent("w", "Explore")], w=[READ])
    change, spawn, served, *_ = home.log()
    assert change["by"] == "a shell"
    assert (spawn["askedModel"], spawn["model"]) == ("fable", "claude-opus-5-6")
    assert spawn["reason"] == {"rule": "fable is off", "layer": "built-in"}
    assert (served["servedModel"], served["servedEffort"]) == ("claude-opus-5-6", "medium")
    totals = json.loads(home.cli("usage", "--by", "type", "--json"))["totals"]
    counts = {
        t["name"]: (t["subagents"], t["requests"], t["tokens"], t["cost"] > 0) for t in totals
    }
    assert counts == dict.fromkeys(("Explore", "general-purpose"), (1, 2, 220, True))
    assert "█" in home.cli("usage")
    home.cli("stop")
    assert not any(b"PRIVATE" in f.read_bytes() for f in home.state.iterdir() if f.is_file())


def test_a_served_model_that_differs_is_flagged(home, api):
    def answer_on_another(request):
        request.model = "claude-fable-5-2"

    home.play(main=[agent("w")], w=[answer_on_another])
    assert "DIFFERS" in home.cli("log")


def test_usage_counts_the_moves_each_way(home, api):
    home.set("fallback haiku")
    limited = [READ, lambda request: Fail(429) if request.family == "opus" else READ]
    main = [agent("w"), agent("w"), agent("w", model="sonnet"), agent("w", model="opus")]
    home.play("--model", "fable", main=[*main, agent("f", model="opus")], w=[READ], f=limited)
    assert "Moves: 3 to a cheaper model, 1 to a dearer one." in home.cli("usage")
    totals = json.loads(home.cli("usage", "--json"))["totals"]
    assert [(total["cheaper"], total["dearer"]) for total in totals] == [(2, 1), (1, 0)]


@pytest.mark.parametrize(("advisor", "warnings"), [("fable", 1), ("opus", 0)])
def test_the_log_names_an_advisor_that_is_off(home, api, advisor, warnings):
    home.write(".claude/settings.json", json.dumps({"advisorModel": advisor}))
    env = {"CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL": "1"}
    home.play(env=env, main=[agent("w", model="haiku")] * 2)
    assert advisor in json.dumps(api.of("w")[0].body["tools"][-1])
    assert home.cli("log").count(f"advisor on {advisor}") == warnings
