"""A subagent that is finished reports what it has, and whoever waits for it hears why."""

import json
import re
import signal
import threading

import pytest

from rig import READ, Cut, Fail, Terminal, agent, resume, skill, until, workflow

NOTE = "has to finish now"
STARTS = {
    "foreground": agent("w"),
    "background": agent("w", background=True),
    "workflow": workflow("return await agent('[' + '[w]]', {label: 'it'}).catch(String)"),
    "forked skill": skill("dig"),
}


def looping(report=None):
    """Reads for ever, and on being asked to finish gives this report, if it has one."""
    return [["THE FINDING", READ]] + [lambda r: report if NOTE in r.text and report else READ] * 60


def heard(api, tag="main"):
    return str([m["content"] for m in api.of(tag)[-1].messages[2:] if m["role"] != "assistant"])


def finishing(home, reply, *options):
    """A reply before which the user finishes the subagent that has asked."""
    return lambda request: (home.cli("finish", request.agent[:9], *options), reply)[1]


@pytest.fixture(autouse=True)
def dig(home):
    home.define_skill("dig", "[[w]]", context="fork")


@pytest.mark.parametrize("path", STARTS)
@pytest.mark.parametrize(
    ("report", "words", "requests", "ending"),
    [
        ("THE REPORT", "THE REPORT", 4, "finished"),
        (None, "THE FINDING", 5, "cut off"),
        (Cut("", "end_turn"), "THE FINDING", 4, "finished"),
    ],
    ids=["obeys", "goes on", "says nothing"],
)
def test_past_a_limit(home, api, path, report, words, requests, ending):
    home.set("maxAgentRequests 3")
    home.play(main=[STARTS[path]], w=looping(report))
    assert [NOTE in each.text for each in api.of("w")] == [False] * 3 + [True] * (requests - 3)
    assert words in heard(api) and heard(api).count("maxAgentRequests 3 is reached") == 1
    assert report or NOTE in api.of("w")[-1].results[-1]
    (end,) = home.log("end")
    assert (end["ending"], end["requests"]) == (ending, requests)
    assert end["cost"] == pytest.approx(requests * 0.0006)


@pytest.mark.parametrize("path", STARTS)
def test_now_cuts_off_a_request_in_flight(home, api, path):
    over = threading.Event()

    def hang(request):
        home.cli("finish", "--all", "--now")
        assert over.wait(30)

    home.play(main=[STARTS[path]], w=[["THE FINDING", READ], hang])
    over.set()
    assert len(api.of("w")) == 2
    assert "THE FINDING" in heard(api) and "the user asked" in heard(api)
    assert home.log("end")[0]["ending"] == "cut off"


@pytest.mark.parametrize("how", ["obeys", "goes on", "now"])
@pytest.mark.parametrize("restarted", [False, True])
def test_one_finished_by_hand_can_be_resumed(home, api, how, restarted):
    w = looping("THE REPORT" if how == "obeys" else None)
    w[1] = finishing(home, READ, *["--now"] * (how == "now"))
    again = [READ, READ, READ, "ALL DONE"]
    if restarted:
        home.play(main=[agent("w")], w=w)
        home.play("--continue", main=[resume("again")], again=again)
    else:
        home.play(main=[agent("w"), resume("again")], w=w, again=again)
    assert len(api.of("w")) == {"obeys": 3, "goes on": 4, "now": 2}[how]
    assert len(api.of("again")) == 4 and NOTE not in api.of("again")[-1].results[-1]
    assert "finished early" not in heard(api).partition("ALL DONE")[2]
    assert [each["ending"] for each in home.log("end")][1:] == ["completed"]


def test_a_workflow_gets_its_structured_result(home, api):
    home.set("maxAgentRequests 2")
    schema = {"type": "object", "properties": {"found": {"type": "string"}}, "required": ["found"]}
    options = json.dumps({"label": "it", "schema": schema})
    flow = workflow(f"return await agent('[' + '[w]]', {options}).catch(String)")
    home.play(main=[flow], w=looping(("StructuredOutput", {"found": "THE REPORT"})))
    assert len(api.of("w")) == 3 and "THE REPORT" in heard(api)
    api.requests.clear()
    home.play(w=looping())
    assert len(api.of("w")) == 4 and "THE FINDING" in heard(api)


@pytest.mark.parametrize("background", [False, True])
def test_its_children_finish_first(home, api, background):
    def finish_parent(_):
        (parent,) = (each for each in home.agents() if not each["parent"])
        assert "2 subagents asked" in home.cli("finish", parent["id"])
        return READ

    child = looping("CHILD REPORT")
    child[1] = finish_parent
    told = lambda r: "PARENT REPORT" if NOTE in r.text else ("Read", {"file_path": "other.txt"})  # noqa: E731
    first = agent("child", background=background)
    home.play(main=[agent("w", background=True)], w=[first, *[told] * 500], child=child)
    asked = [each.tag for each in api.requests if NOTE in each.text]
    assert asked[:2] == ["child", "w"] and len(asked) <= 3
    assert "CHILD REPORT" in api.of("w")[-1].text + heard(api) * background
    assert "PARENT REPORT" in heard(api)


def test_a_teammate_by_its_name(home, api):
    mate = looping("THE REPORT")
    mate[1] = home.then(READ, "finish Scout")
    api.scripts |= {"main": [agent("w", name="scout")], "w": mate}
    env = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
    Terminal(home, "--teammate-mode", "in-process", env=env).say("[[main]]")
    until(lambda: any("THE REPORT" in each.text for each in api.of("main")))
    assert len(api.of("w")) == 3 and "the user asked" in heard(api)
    assert "finished" in home.cli("log", "--agent", "scout")


@pytest.mark.parametrize("path", ["foreground", "workflow"])
@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(
    "limit",
    [
        "maxAgentTokens 300",
        "maxAgentCost $0.0018",
        "maxRepeats 3",
        "sessionCost .0018",
        "dailyCost 0.0015",
        "dailyTokens 330",
    ],
)
def test_each_limit_bounds_a_loop(home, api, limit, frozen, path):
    """Each request is 110 tokens, at $0.0006."""

    def freeze(_):
        home.signal(home.daemon_pid(), signal.SIGSTOP)
        return READ

    home.set(limit)
    w = looping()
    w[1] = freeze if frozen else READ
    home.play(main=[STARTS[path]], w=w)
    assert [NOTE in each.text for each in api.of("w")] == [False] * 3 + [True] * 2
    assert "THE FINDING" in heard(api) and limit.split()[0] in heard(api)


def test_calls_that_differ_are_no_repeats(home, api):
    home.set("maxRepeats 2")
    other = "Read", {"file_path": "note.txt", "limit": 1}
    reordered = "Read", {"limit": 1, "file_path": "note.txt"}
    home.play(main=[agent("w")], w=[READ, other, READ, [READ, other], other, reordered])
    assert [NOTE in each.text for each in api.of("w")] == [False] * 6 + [True]


def test_a_spent_budget_refuses_a_resume_until_it_is_raised(home, api):
    home.set("sessionCost 0.001")
    raised = lambda request: (home.set("sessionCost 1"), resume("again")(request))[1]  # noqa: E731
    main = [agent("w"), agent("no"), resume("no"), raised]
    home.play(main=main, w=looping("THE REPORT"), again=[READ])
    assert not api.of("no") and len(api.of("again")) == 2
    for told in api.of("main")[-1].results[:3]:
        assert "Stop and tell the user" in told and "yourself" not in told


@pytest.mark.parametrize("path", STARTS)
def test_past_a_budget_a_model_moves_those_that_run(home, api, path):
    home.set("dailyTokens 200", "overBudget haiku")
    home.play(main=[STARTS[path]], w=[READ] * 3)
    assert [each.family for each in api.of("w")] == ["opus", "opus", "haiku", "haiku"]
    assert "w finished" in heard(api) and "finished early" not in heard(api)


def test_a_budget_bounds_many_at_once(home, api):
    """Eight go in step. The first to be answered in the fourth round spends the budget."""
    together = threading.Barrier(8, timeout=30)
    home.set(f"dailyTokens {25 * 110}")
    flow = workflow("await Promise.all([1, 2].map(n => agent('[[w]] ' + n).catch(String)))")
    in_step = [lambda _: (together.wait(), READ)[1]] * 4
    home.play(main=[flow, [agent("w")] * 6], w=in_step + looping())
    senders = [each.agent for each in api.of("w")]
    assert set(map(senders.count, senders)) <= {5, 6}


def test_max_depth(home, api):
    home.set("maxDepth 2")
    home.play(main=[agent("one")], one=[agent("two")], two=[agent("three")])
    assert not api.of("three") and "nest this deep" in api.of("two")[-1].results[0]


@pytest.mark.parametrize("path", STARTS)
def test_model_moves_one_subagent(home, api, path):
    def move(request):
        assert "runs on haiku" in home.cli("model", "haiku", "--agent", request.agent[:8].upper())
        return READ

    home.play(main=[STARTS[path], agent("other")], w=[move, READ])
    assert api.ran("w") == ["opus/medium", "haiku/medium", "haiku/medium"]
    assert api.ran("other") == ["opus/medium"]


def test_apply_brings_running_subagents_onto_rules_and_the_pin(home, api):
    said = []

    def applying(command):
        return lambda _: (said.append(home.set(command, "apply")), READ)[1]

    home.set("applyToRunning off")
    w = [applying("rule general-purpose haiku high"), applying("pin fable"), READ]
    home.play(main=[agent("w")], w=w)
    assert api.ran("w") == ["opus/medium", "haiku/high", "fable/high", "fable/high"]
    assert re.search(r"general-purpose \w+ \(a task\): claude-opus\S+/medium → haiku/high", said[0])


@pytest.mark.parametrize("path", ["foreground", "workflow"])
@pytest.mark.parametrize(("fallback", "words"), [("haiku", "THE REPORT"), ("none", "THE FINDING")])
def test_when_its_last_request_fails(home, api, path, fallback, words):
    home.set("maxAgentRequests 1", f"fallback {fallback}")
    last = lambda request: Fail(429) if request.family == "opus" else "THE REPORT"  # noqa: E731
    home.play(main=[STARTS[path]], w=[["THE FINDING", READ], last, last])
    assert words in heard(api) and "maxAgentRequests" in heard(api)


def test_a_report_is_kept_whatever_it_says_next(home, api):
    home.set("maxAgentRequests 1")
    home.play(main=[agent("w")], w=[READ, ["THE REPORT", READ], ["Let me retry.", READ]])
    assert "THE REPORT" in heard(api)


def test_one_that_was_done_before_it_could_be_told_has_completed(home, api):
    home.set("dailyTokens 1")
    home.play(main=[agent("w")])
    assert home.log("end")[0]["ending"] == "completed" and "early" not in heard(api)


def test_finishing_all_refuses_those_that_wait(home, api):
    def finish_all(_):
        until(lambda: home.status()["sessions"][0]["waiting"] == 2)
        assert "2 waiting spawns refused" in home.cli("finish", "--all")

    home.set("maxRunning 1")
    home.play(main=[[agent("w")] * 3], w=[finish_all])
    assert len(api.of("w")) == 1 and heard(api).count("has finished all subagents") == 2
