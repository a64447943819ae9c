"""Refusals, limits, finishing and the record, on the wire of the real DeepSeek Harness."""

import json
import threading

import pytest

from rig import READ as CLAUDES_READ
from rig import Fail, agent, until
from rig.dsh import PRO, READ, resume, skill, subagent, workflow

LOOP = [["Clue 1.", READ], ["Clue 2.", READ], *[READ] * 20]


def test_pause_refuses_calls_and_resumes_with_the_reason(dsh, home, api):
    dsh.play(main=[subagent("w")])
    home.set("pause")
    dsh.play("--session-id", dsh.root, tag="later", later=[subagent("no"), resume("more")])
    assert not api.of("no") and not api.of("more")
    assert all("paused new subagents" in each for each in api.of("later")[-1].results[-2:])


def test_a_refused_workflow_agent_costs_the_script_nothing_else(dsh, home, api):
    home.set("maxSpawns 1")
    script = "return [await agent('[[a]]'), await agent('[[b]]'), await agent('[[c]]')]"
    dsh.play(main=[workflow(script)])
    assert not api.of("b") and not api.of("c")
    assert "a finished" in api.of("main")[1].results[0] and "null" in api.of("main")[1].results[0]
    assert dsh.heard().count("all the subagents that the user allows") == 1


def test_a_turned_off_tool_and_too_deep_a_nesting_are_refused(dsh, home, api):
    home.set("agent workflow off", "maxDepth 1")
    dsh.play(main=[workflow("return agent('[[flow]]')"), subagent("w")], w=[subagent("deep")])
    assert not api.of("flow") and not api.of("deep")
    assert "workflow is turned off" in dsh.heard() and "nest this deep" in dsh.heard("w")


@pytest.mark.parametrize(
    ("limit", "crossed_at"),
    [
        ("maxAgentRequests 3", 3),
        ("maxAgentTokens 300", 3),
        ("maxRepeats 4", 4),
        ("maxAgentCost 0.2", 2),
        ("sessionCost 0.2", 2),
        ("dailyCost 0.2", 2),
        ("dailyTokens 400", 4),
    ],
)
def test_a_runaway_is_ended_and_its_parent_gets_its_words(dsh, home, api, limit, crossed_at):
    home.set(limit, "prices flash=1000/1000 --host dsh")
    dsh.play(main=[subagent("w")], w=LOOP)
    assert len(api.of("w")) == crossed_at + 2
    assert "has to finish now" in json.dumps(api.of("w")[crossed_at].messages[-1])
    assert "has to finish now" in api.of("w")[-1].results[-1]
    assert "Clue 2." in dsh.heard() and f"limit {limit.split()[0]}" in dsh.heard()
    assert [entry["ending"] for entry in home.log("end")] == ["cut off"]


def test_a_finished_subagent_reports_and_can_be_resumed(dsh, home, api):
    def finish(request):
        home.set(f"finish {request.dsh_agent[:6]}")
        return READ

    dsh.play(main=[subagent("w")], w=[finish, "My report."])
    assert "My report.\\n\\n[This subagent was finished early: the user asked" in dsh.heard()
    api.rules = type(api.rules)()  # the reason is now a part of its reply
    dsh.play("--session-id", dsh.root, tag="later", later=[resume("more")], more=[READ])
    assert "a note" in api.of("more")[-1].results[-1] and "more finished" in dsh.heard("later")
    assert [entry["ending"] for entry in home.log("end")] == ["finished", "completed"]


def test_finish_now_cuts_off_a_request_and_a_workflow_still_gets_the_words(dsh, home, api):
    released = threading.Event()

    def hang(_):
        home.set("finish --all --now")
        assert released.wait(60)

    try:
        dsh.play(main=[workflow("return agent('[[w]]')")], w=[["Clue 1.", READ], hang])
    finally:
        released.set()
    assert len(api.of("w")) == 2
    assert "Clue 1." in api.of("main")[1].results[0] and "finished early" in dsh.heard()


def test_the_words_of_an_agent_that_owes_a_structure_reach_the_conversation(dsh, home, api):
    home.set("maxAgentRequests 2")
    schema = "{type: 'object', properties: {n: {type: 'number'}}, required: ['n']}"
    script = (
        f"return parallel(['[[w]]', '[[good]]'].map(p => () => agent(p, {{schema: {schema}}})))"
    )
    dsh.play(main=[workflow(script)], w=LOOP, good=[READ, READ, ("structured_output", {"n": 77})])
    assert "77" in api.of("main")[1].results[0]
    assert "gave no result" in dsh.heard() and "Clue 2." in dsh.heard()


def test_the_words_of_one_whose_last_request_fails_reach_its_parent(dsh, home):
    home.set("maxAgentRequests 2")
    dsh.play(main=[subagent("w")], w=[*LOOP[:2], Fail(529)])
    assert "Clue 2." in dsh.heard() and "finished early" in dsh.heard()


def test_where_tools_are_called_from_code_only_handing_back_is_left(dsh, home, api):
    def code(body):
        return "run_code", {"code": body, "description": "run"}

    dsh.rows["tools"] = {"mode": "ptc"}
    home.set("maxAgentRequests 1")
    read = code("return await tools.read({file_path: 'note.txt'})")
    script = "return agent('[[w]]', {schema: {type: 'object', properties: {n: {type: 'number'}}}})"
    flow = code(f"return await tools.workflow({json.dumps(workflow(script)[1])})")
    dsh.play(main=[flow], w=[read, read, code("await tools.structured_output({n: 77})")])
    assert "has to finish" in api.of("w")[2].results[-1] and "77" in api.of("main")[1].results[0]


def test_children_finish_before_their_parent(dsh, home, api):
    def finish_parent(_):
        api.wait_for("w", 2)
        home.set(f"finish {api.of('w')[0].dsh_agent}")
        return READ

    report = lambda r: "Passing on: " + ("deep report" if "deep report" in r.text else "")  # noqa: E731
    dsh.play(
        main=[subagent("w")],
        w=[subagent("deep"), "Waiting.", report],
        deep=[finish_parent, "deep report"],
    )
    assert "Passing on: deep report" in dsh.heard() and "finished early" in dsh.heard()


def test_past_a_budget_subagents_move_to_the_cheaper_model(dsh, home, api):
    home.set("pin deepseek-v4-pro --host dsh", "overBudget flash --host dsh", "dailyTokens 200")
    dsh.play(main=[subagent("w")], w=[READ, READ, READ])
    assert api.ran("w") == ["pro/high"] * 2 + ["flash/high"] * 2


def test_one_budget_one_count_and_one_status_span_both_hosts(dsh, home, api):
    home.set("maxRunning 1", "dailyTokens 330")
    seen = {}

    def hold(_):
        seen["run"] = dsh.start("[[dsh]]", dsh=[subagent("second"), subagent("third")])
        waits = lambda: [s for s in home.status()["sessions"] if s["waiting"]]  # noqa: E731
        assert until(waits)[0]["host"] == "dsh" and not api.of("second")
        seen["status"] = home.cli("status")
        return CLAUDES_READ

    home.play(main=[agent("first")], first=[hold])
    assert seen["run"].wait(60) == 0
    assert "in DeepSeek Harness" in seen["status"] and "general-purpose" in seen["status"]
    assert len(api.of("second")) == 1 and not api.of("third")
    assert "token budget" in dsh.heard("dsh")
    usage = lambda *words: json.loads(home.cli("usage", "--json", *words))["total"]["tokens"]  # noqa: E731
    assert [usage(), usage("--host", "dsh"), usage("--host", "claude")] == [330, 110, 220]
    assert "general-purpose" not in home.cli("log", "--host", "dsh")


def test_usage_counts_cached_tokens_and_prices_them(dsh, home, api):
    def cached(request):
        request.cached = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 50}

    home.set("pin deepseek-v4-pro --host dsh", "prices deepseek-v4-pro=1/2/0.1/3 --host dsh")
    dsh.play(main=[subagent("w")], w=[cached])
    (total,) = json.loads(home.cli("usage", "--json"))["totals"]
    assert (total["name"], total["tokens"], total["cacheRead"]) == (PRO, 160, 1000)
    assert total["cost"] == pytest.approx((100 + 20 + 100 + 150) / 1e6) and total["dearer"] == 1
    assert "task w" not in (home.state / "state.db").read_bytes().decode("latin-1") + home.cli(
        "log"
    )


def test_a_turned_off_skill_does_not_run_and_can_be_hidden(dsh, home, api):
    for name in ("alpha", "tdd", "zeta"):
        dsh.define_skill(name)
    home.set("skill tdd off", "skill zeta off", "hideOffSkills on")
    script = [[skill("tdd"), skill("alpha")], READ]
    dsh.play(tag="main]] /zeta [[main", main=[subagent("w"), *script], w=script)
    for text in (dsh.heard(), dsh.heard("w")):
        assert "secret of alpha" in text and "turned off the skill tdd" in text
        assert "secret of tdd" not in text and "secret of zeta" not in text
        assert "`alpha`" in text and "`tdd`" not in text and "`zeta`" not in text
        assert text.count("</available_skills>") == 1
    assert "turned off the skill zeta" in dsh.heard()
    assert [line.split()[-1] for line in home.cli("skills").splitlines() if "alpha" in line] == [
        "now"
    ]
