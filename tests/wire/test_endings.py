"""However a subagent that we have steered ends, its parent gets what it gets without us."""

import re
import threading

import pytest

from rig import READ, Cut, Fail, Torn, agent, resume, skill, workflow

STARTS = {
    "foreground": agent("w", "brief"),
    "background": agent("w", "brief", background=True),
    "workflow": workflow(  # its script and label come back to the parent, so they hold no tag
        "return await agent('[' + '[w]]', {label: 'it', agentType: 'brief'}).catch(String)"
    ),
    "forked skill": skill("dig"),
}
ENDINGS = {
    "finished": ["the end"],
    "silent": [READ, Cut("", "end_turn")],
    "failed": [Fail(429)],
    "out of turns": [READ] * 9,
    "malformed calls": [Cut("<invoke", "tool_use")],
}
_INCIDENTAL = re.compile(r"(wf_|toolu_)[\w-]+|\bw[a-z0-9]{8}\b|[0-9a-f-]{8,}|\d+")


def heard(api):
    """What the main conversation was told after its first reply, without ids and figures."""
    last = api.of("main")[-1]
    told = [each["content"] for each in last.messages[2:] if each["role"] != "assistant"]
    api.requests.clear()
    return _INCIDENTAL.sub("#", str(told))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("path", STARTS)
def test_an_effort_change_leaves_the_report_alone(home, api, path, ending):
    home.define_agent("brief", maxTurns=4)
    home.define_skill("dig", "[[w]]", context="fork", agent="brief")
    w = [home.then(["THE FINDING", READ], "effort low"), *ENDINGS[ending]]
    home.play(main=[STARTS[path]], w=w)
    assert [request.effort for request in api.of("w")][:2] == ["medium", "low"]
    with_us = heard(api)
    home.play(mod=False)
    assert with_us == heard(api)


def test_a_stopped_subagent_reports_its_own_last_words(home, api):
    stopped = threading.Event()

    def stop(_):
        return "TaskStop", {"task_id": api.wait_for("w", 2).agent}

    def held(_):
        stopped.wait(60)

    def read_until_told(request):
        return None if "<task-notification>" in request.text else READ

    def notice(mod):
        home.play("--allowedTools", "TaskStop", mod=mod)
        return re.search("<task-notification>.*</task-notification>", heard(api))[0]

    api.scripts["main"] = [agent("w", background=True), stop, *[read_until_told] * 100]
    api.scripts["w"] = [home.then(["THE FINDING", READ], "effort low"), held]
    with_us, without = notice(mod=True), notice(mod=False)
    stopped.set()
    assert "THE FINDING" in with_us and with_us == without


@pytest.mark.parametrize("restarted", [False, True])
def test_a_history_only_grows_through_changes_and_resumes(home, api, restarted):
    """The stand-in refuses a request in which an earlier message has changed."""
    w = [home.then(["a finding", READ], "effort low"), home.then(READ, "effort high")]
    again = [home.then(READ, "effort max"), READ]
    if restarted:
        home.play(main=[agent("w")], w=w)
        home.play("--continue", main=[resume("again")], again=again)
    else:
        home.play(main=[agent("w"), resume("again")], w=w, again=again)
    assert api.ran("again") == ["opus/high", "opus/max", "opus/max"]
    assert api.of("again")[-1].text.count('"signature"') == 5


@pytest.mark.parametrize("times", [1, 2, 3])
@pytest.mark.parametrize("malformed", [Cut("<invoke", "tool_use"), []], ids=["text", "empty"])
def test_a_change_costs_no_retry_of_a_malformed_call(home, api, malformed, times):
    def outcome(mod):
        replies = iter([malformed] * times + [READ])
        home.play(
            mod=mod, main=[agent("w")], w=[home.then(READ, "effort low"), lambda _: next(replies)]
        )
        return len(api.of("w")), heard(api)

    assert outcome(mod=True) == outcome(mod=False)


@pytest.mark.parametrize("ending", ["finished", "silent", "out of turns"])
@pytest.mark.parametrize("failure", [Fail(429), Torn("Half a")], ids=["429", "torn"])
@pytest.mark.parametrize("path", STARTS)
def test_going_on_after_our_model_failed_leaves_the_report_alone(home, api, path, failure, ending):
    def unless_on_opus(reply):
        return lambda request: failure if request.family == "opus" else reply

    home.define_agent("brief", maxTurns=4)
    home.define_skill("dig", "[[w]]", context="fork", agent="brief")
    w = [["THE FINDING", READ], *map(unless_on_opus, ENDINGS[ending])]
    home.play("--model", "fable", main=[STARTS[path]], w=w)
    assert list(dict.fromkeys(request.family for request in api.of("w"))) == ["opus", "haiku"]
    with_us = heard(api)
    home.play("--model", "fable", mod=False)
    assert with_us == heard(api)
