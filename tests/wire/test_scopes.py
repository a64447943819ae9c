"""Types, listings, profiles and `pin parent`, on the wire of the real Claude Code."""

import json
import signal

import pytest

from rig import READ, Fail, agent, resume, skill, until, workflow

PROFILE = "SUBAGENT_MODELS_PROFILE"


def crowd(home):
    about = (
        "Use it when a task needs care in this one area, and report back on what was found. " * 2
    )
    for number in range(200):
        home.define_agent(f"type{number}", description=about)
    for number in range(100):
        home.define_skill(f"skill{number}", f"TEXT {number}.", description=about)


def test_a_type_has_its_own_models_limits_fallback_and_skills(home, api):
    home.define_agent("reviewer"), home.define_skill("tdd", "THE TEXT")
    home.set("fable on --type reviewer", "maxAgentRequests 1 --type Explore")
    home.set("fallback haiku --type rev*", "skill tdd off --type reviewer")
    limited = lambda request: Fail(429) if request.family == "fable" else None  # noqa: E731
    calls = [
        agent("r", "reviewer", model="fable"),
        agent("g", model="fable"),
        agent("e", "Explore"),
    ]
    home.play(main=[calls], r=[skill("tdd"), limited], g=[skill("tdd"), READ], e=[READ] * 9)
    assert [each.family for each in api.of("r")] == ["fable", "fable", "haiku"]
    assert api.ran("g") == ["opus/medium"] * 3 and len(api.of("e")) == 3
    assert "THE TEXT" in api.of("g")[-1].text and "THE TEXT" not in api.of("r")[-1].text


def test_a_types_skills_follow_the_general_list_and_can_exempt_from_it(home, api):
    home.define_skill("tdd", "TEST FIRST"), home.define_skill("deploy", "SHIP IT")
    home.set("skill tdd off", "skill tdd on --type Plan", "skill deploy off")
    calls = [skill("tdd"), skill("deploy")]
    home.play(main=[agent("p", "Plan"), agent("g")], p=calls, g=calls)
    heard = [(text in api.of(tag)[-1].text) for tag in "pg" for text in ("TEST FIRST", "SHIP IT")]
    assert heard == [True, False, False, False]


def test_listings_off_halve_what_subagents_send_and_spare_the_main_conversation(home, api):
    crowd(home)
    home.define_agent("loaded", skills="[skill7]")

    def sent(mod):
        api.requests.clear()
        home.play(mod=mod, main=[agent("w")], w=[READ, READ])
        return sum(len(json.dumps(each.body)) for each in api.of("w"))

    home.set("skillListing off", "agentListing off")
    assert sent(mod=True) <= sent(mod=False) / 2
    home.play(main=[agent("p", "loaded")], p=[skill("skill9"), agent("deep", "type5")])
    assert (
        "TEXT 7." in api.of("p")[-1].text and "TEXT 9." in api.of("p")[-1].text and api.of("deep")
    )
    assert "type199" not in api.of("p")[-1].text and "skill99" not in api.of("p")[-1].text
    assert "type199" in api.of("main")[-1].text and "skill99" in api.of("main")[-1].text


def test_a_listing_follows_its_patterns_on_every_path_and_no_history_changes(home, api):
    for name in ("tdd", "deploy"):
        home.define_skill(name)
    home.define_skill("forked", "[[f]]", context="fork", agent="Plan")
    home.set("skillListing t*", "agentListing Plan", "skillListing deploy --type Plan")
    flow = workflow("return await agent('[[flow]]')")

    def lift(request):
        home.set("skillListing on", "agentListing on")
        return resume("more")(request)

    script = [agent("w"), lift]
    home.play(
        main=[skill("forked"), flow, lambda _: api.wait_for("flow") and READ, *script], w=[READ]
    )
    for tag in ("w", "flow", "more"):
        assert "- tdd:" in api.of(tag)[-1].text and "- deploy:" not in api.of(tag)[-1].text
    assert "- Plan:" in api.of("w")[-1].text and "- Explore:" not in api.of("w")[-1].text
    assert "- deploy:" in api.of("f")[0].text and "- tdd:" not in api.of("f")[0].text


def test_doctor_points_out_large_listings_until_they_are_off(home):
    home.project = home.path  # so that they are the user's own
    crowd(home)
    assert "agentListing off" in home.cli("install") and "skillListing off" in home.cli("doctor")
    home.set("agentListing off", "skillListing tdd")
    assert "listings add" not in home.cli("doctor")


def test_agents_lists_every_type_before_any_session(home):
    home.define_agent("mine")
    listed = [line.split()[0] for line in home.cli("agents").splitlines()]
    assert {"mine", "Explore", "workflow-subagent", "fork"} <= set(listed)
    assert "has been seen" not in home.set("rule mine low", "effort low --type workflow*")
    assert "No agent type that matches kit:*" in home.set("rule kit:* low")


@pytest.mark.parametrize(
    ("variable", "ran"), [({}, "opus/medium"), ({PROFILE: "thrifty"}, "sonnet/low")]
)
def test_a_variable_picks_a_profile_and_a_repository_cannot(home, api, variable, ran):
    home.write(".claude/settings.json", json.dumps({"env": {PROFILE: "observe"}}))
    home.set("maxDepth 1")
    home.play(env=variable, main=[agent("w", model="sonnet", effort="low")], w=[agent("deep")])
    assert set(api.ran("w")) == {ran} and not api.of("deep")


def test_observe_changes_and_refuses_nothing_and_logs_what_would_have_been(home, api):
    home.define_skill("tdd", "THE TEXT")
    home.set(
        "agent Plan off",
        "skill tdd off",
        "maxAgentRequests 2",
        "skillListing off",
        "profile observe",
    )

    def run(mod):
        api.requests.clear()
        calls = [agent("w", model="fable", effort="high"), agent("p", "Plan"), skill("tdd")]
        home.play(mod=mod, main=calls, w=[READ] * 4)
        return [
            (r.tag, r.model, r.effort, "THE TEXT" in r.text, "- tdd" in r.text)
            for r in api.requests
        ]

    assert run(mod=True) == run(mod=False)
    said = [
        line.split("observe", 1)[1].strip()
        for line in home.cli("log").splitlines()
        if " observe  " in line
    ]
    assert said[0].startswith(
        "general-purpose would run: fable → opus (off, built-in), high → medium"
    )
    assert [
        "would be finished" in said[1],
        "Plan would be refused" in said[2],
        "skill tdd" in said[3],
    ] == [True] * 3
    assert len(said) == 4, said


def test_pin_parent_keeps_every_path_on_the_one_model_that_is_served(home, api):
    api.serves = "^kimi$"
    home.define_agent("dear", model="opus")
    home.define_skill("forked", "[[f]]", context="fork", model="haiku")
    home.set("pin parent")
    calls = [agent("a", "dear"), agent("b", model="haiku"), agent("c", "Explore"), skill("forked")]
    flow = workflow("return await agent('[[flow]]', {model: 'sonnet'})")
    main = [*calls, flow, lambda _: api.wait_for("flow") and None]
    home.play("--model", "kimi", main=main, a=[agent("deep", model="fable")])
    assert {(each.tag, each.model) for each in api.requests} == {
        (tag, "kimi") for tag in ("main", "a", "b", "c", "f", "flow", "deep")
    }


def test_a_change_lapses_with_no_daemon_and_undo_outlasts_one(home, api):
    home.set("effort high", "fable on --for 1s")
    home.signal(home.daemon_pid(), signal.SIGKILL)
    until(
        lambda: (
            not json.loads(home.run(home.executable, "status", "--json").stdout)["defaults"][
                "fable"
            ]
        )
    )
    assert "has lapsed already" in home.cli("undo", status=1)
    assert "effort high → medium" in home.cli("undo")
    home.play(main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"] and "until" not in home.config.read_text()
