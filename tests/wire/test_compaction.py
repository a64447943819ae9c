"""A full context is summarised on the subagent's binding, and never at the cost of its work."""

import json

import pytest

from rig import READ, Cut, Fail, agent, skill, workflow

WHOLE = "<summary>[[after]] from {}</summary>"


def is_ours(request):
    return "tools" not in request.body


@pytest.fixture
def fill(home, api):
    """Plays a subagent whose third reply fills its context. Returns the requests for a summary."""

    def play(*flags, start=None, first=READ, ours=None, hosts=None, size=990_000):
        summaries = []

        def summarise(request):
            summaries.append(request)
            request.input_tokens = 100
            given, author = (ours, "us") if is_ours(request) else (hosts, "the host")
            return WHOLE.format(author) if given is None else given

        def reply(request):
            if is_ours(request) or "<summary> block" in request.text:
                given = summarise(request)
            else:
                request.input_tokens = size if request.step == 2 else request.input_tokens
                given = first if request.step == 0 else READ
            return given(request) if callable(given) else given

        api.scripts["w"] = [reply] * 5
        home.play(*flags, main=[start or agent("w")])
        return summaries

    return play


def test_one_that_was_placed_at_its_spawn_is_left_to_the_host(home, api, fill):
    home.set("effort low")
    (summary,) = fill("--model", "fable")
    assert (summary.family, summary.effort, is_ours(summary)) == ("opus", "low", False)


def test_one_on_a_model_without_effort_is_left_to_the_host(home, api, fill):
    (summary,) = fill(
        "--model", "claude-haiku-4-5", first=home.then(READ, "effort low"), size=205_000
    )
    assert not is_ours(summary) and "after finished" in api.of("main")[-1].text


def test_one_that_is_moved_at_each_request_is_summarised_on_its_binding(home, api, fill):
    home.define_skill("dig", "[[w]]", context="fork", model="fable")
    (summary,) = fill(start=skill("dig"))
    assert (summary.family, summary.effort) == ("opus", "medium") and "a note" in summary.text
    assert api.ran("after") == ["opus/medium"] and "from us" in api.of("after")[0].text


@pytest.mark.parametrize("start", [agent("w"), workflow("await agent('[[w]]')")])
def test_a_new_effort_holds_for_the_summary_and_after_it(home, api, fill, start):
    (summary,) = fill(start=start, first=home.then(READ, "effort low"))
    assert "a note" in summary.text
    assert (summary.effort, api.ran("after")) == ("low", ["opus/low"])


@pytest.mark.parametrize(
    "ours",
    [Cut("<summary>The task was to"), Cut("<summary>I", "refusal"), [], Fail(529), Fail(400)],
    ids=["max_tokens", "refusal", "empty", "529", "400"],
)
def test_a_summary_that_is_not_whole_gives_way_to_the_hosts(home, api, fill, ours):
    fill(first=home.then(READ, "effort low"), ours=ours)
    (after,) = api.of("after")
    assert "from the host" in after.text and "The task was to" not in after.text
    assert after.effort == "low" and "after finished" in api.of("main")[-1].text


def test_a_history_that_outgrows_its_fallback_is_compacted_for_it(home, api, fill):
    home.set("fallback claude-haiku-4-5")
    home.tolerates_hook_failures = True  # the host's own summary fails

    def limited(request):
        return Fail(429) if request.family == "opus" else READ

    too_long = iter([Fail(400, "prompt is too long"), None])
    fill(first=limited, size=250_000, hosts=Fail(429), ours=lambda _: next(too_long) or WHOLE)
    assert api.ran("after") == ["haiku/None"] and "after finished" in api.of("main")[-1].text


@pytest.mark.parametrize("path", ["call", "workflow"])
def test_the_instructions_of_skills_outlast_our_summary(home, api, fill, path):
    home.define_skill("called", "OBEY THE CALLED")
    home.define_skill("preloaded", "OBEY THE PRELOADED")
    home.define_agent("keen", skills="[preloaded]")
    starts = {
        "call": agent("w", "keen"),
        "workflow": workflow("await agent('[[w]]', {agentType: 'keen'})"),
    }
    (summary,) = fill(start=starts[path], first=home.then(skill("called"), "effort low"))
    assert is_ours(summary)
    assert "OBEY THE CALLED" in (after := api.of("after")[0].text) and "THE PRELOADED" in after


def test_the_users_own_hook_before_a_compaction_runs(home, api, fill):
    hooks = {"PreCompact": [{"hooks": [{"type": "command", "command": "touch saved"}]}]}
    home.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    fill(first=home.then(READ, "effort low"))
    assert (home.project / "saved").exists() and api.ran("after") == ["opus/low"]
