"""A model fails or is not served: the user's fallbacks, and the way back from our own move."""

import pytest

from rig import READ, Fail, Torn, agent, resume, skill, workflow

PLAN_LIMIT = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "seven_day_opus",
    "anthropic-ratelimit-unified-reset": "1900000000",
}
PASSING = [
    *map(Fail, (402, 403, 404, 408, 429, 500, 502, 503, 529)),
    Fail(429, details={"error_code": "credits_required"}),
    Fail(429, headers=PLAN_LIMIT),
    Fail(429, "Extra usage is required for long context requests."),
    Fail(400, "Your credit balance is too low to access the Anthropic API."),
    Fail(400, "The provided model identifier is invalid."),
    Fail(400, "Invalid model name passed in model=x"),
    Fail(400, "x is not a valid model ID"),
    Fail(400, "Budget has been exceeded!"),
    Fail(401, "key not allowed to access model"),
]
FINAL = [
    Fail(400),
    Fail(400, "messages.429.content: rate limit is not a field"),
    Fail(400, "This model does not support assistant message prefill."),
    Fail(401),
    Fail(413),
]


def failing_on(family, failure, reply=None):
    return lambda request: failure if family in request.model else reply


def families(api, tag):
    """In order, each once: the host retries, and tries older generations."""
    return list(dict.fromkeys(request.family for request in api.of(tag)))


def finished(api, tag):
    return f"{tag} finished" in api.of("main")[-1].text


@pytest.mark.parametrize("status", [429, 529])
@pytest.mark.parametrize("last", [None, READ])
def test_fallback_carries_a_subagent_on_and_steers_other_sessions(home, api, status, last):
    home.set("fallback sonnet,haiku")
    home.play(main=[agent("w")], w=[READ, failing_on("opus", Fail(status), last)])
    assert families(api, "w") == ["opus", "haiku"]
    assert "a note" in api.of("w")[-1].text and "API Error" not in api.of("w")[-1].text
    assert finished(api, "w") and "API Error" not in api.of("main")[-1].text
    home.play(main=[agent("steered"), home.then(agent("free"), "fallback none")])
    assert api.ran("steered") + api.ran("free") == ["haiku/medium", "opus/medium"]


@pytest.mark.parametrize("model", ["opus", "fable"])
@pytest.mark.parametrize("login", ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_every_failure_that_another_model_could_get_past_and_no_other(home, api, login, model):
    home.env[login] = home.env.pop("ANTHROPIC_API_KEY")
    home.set("fallback haiku", f"pin {model}")  # so that each is tried, whatever failed before
    failures = {f"w{number}": failure for number, failure in enumerate(PASSING + FINAL)}

    def together(failure):
        return lambda request: (
            all(map(api.wait_for, failures)) and failing_on(model, failure)(request)
        )

    scripts = {tag: [together(failure)] for tag, failure in failures.items()}
    env = {
        "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY": "50",
        "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS": "50",
    }
    home.play("--model", model, env=env, main=[list(map(agent, failures))], **scripts)
    assert [failure for tag, failure in failures.items() if finished(api, tag)] == PASSING


def test_without_a_fallback_one_that_we_did_not_move_is_left_to_fail(home, api):
    home.play(main=[agent("w")], w=[failing_on("opus", Fail(429))])
    assert api.ran("w") == ["opus/medium"]


def test_fallback_ends_when_every_model_has_failed(home, api):
    home.set("fallback haiku,opus")
    home.play(main=[agent("w")], w=[Fail(429)])
    assert [request.family for request in api.of("w")] == ["opus", "haiku"]
    assert "429" in api.of("main")[-1].results[0]


@pytest.mark.parametrize(
    ("main", "fallback", "sent"),
    [("claude-opus-5-6", "claude-opus-4-6", "claude-opus-4-6"),
     ("claude-opus-4-6", "opus", "claude-opus-5-6")],
)  # fmt: skip
def test_another_generation_is_a_fallback(home, api, main, fallback, sent):
    home.set(f"fallback {fallback}")
    home.play("--model", main, main=[agent("w"), agent("next")], w=[failing_on(main, Fail(429))])
    assert [request.model for request in api.of("w") + api.of("next")] == [main, sent, sent]


def test_a_fork_of_the_main_conversation_never_changes_model(home, api):
    home.set("fallback haiku")
    env, fork = {"CLAUDE_CODE_FORK_SUBAGENT": "1"}, [failing_on("opus", Fail(429))]
    home.play(env=env, main=[agent("fork", "fork")], fork=fork)
    assert families(api, "fork") == ["opus"]


@pytest.mark.parametrize("more", ["", ",haiku"])
def test_a_fallback_that_cannot_hold_the_history_is_skipped(home, api, more):
    def fill(request):
        request.input_tokens = 250_000
        return READ

    home.set(f"fallback claude-haiku-4-5{more}")
    home.play(main=[agent("w")], w=[fill, failing_on("opus", Fail(429))])
    report = api.of("main")[-1].results[0]
    assert ("w finished" if more else "429") in report and "too long" not in report


def test_a_fallback_that_is_not_served_is_skipped(home, api):
    api.serves = "opus|haiku"
    home.set("fallback gateway-typo,haiku")
    home.play(main=[agent("w")], w=[READ, failing_on("opus", Fail(429), READ)])
    assert families(api, "w") == ["opus", "gateway-typo", "haiku"] and finished(api, "w")


STARTS = {
    "call": agent("w", model="sonnet"),
    "definition": agent("w", "fond"),
    "workflow": workflow("return await agent('[[w]]', {model: 'sonnet'})"),
    "forked skill": skill("dig"),
}


@pytest.mark.parametrize("path", STARTS)
def test_a_move_to_a_model_that_is_not_served_never_kills(home, api, path):
    api.serves, seen = "sonnet-5-6", []
    home.define_agent("fond", model="sonnet")
    home.define_skill("dig", "[[w]]", context="fork", model="sonnet")
    flags = ("--model", "gateway-sonnet-5-6")
    look = lambda _: seen.append(home.cli("status")) or home.then(READ, "apply")(_)  # noqa: E731
    home.play(*flags, main=[STARTS[path]], w=[look, agent("child"), agent("later", model="sonnet")])
    assert families(api, "w") == ["opus", "haiku", "sonnet"] and finished(api, "w")
    assert [request.model for request in api.of("w")[-4:]] == ["claude-sonnet-5-6"] * 4
    assert path == "workflow" or api.ran("child") + api.ran("later") == ["sonnet/medium"] * 2
    assert "opus is not served here" in seen[0]


@pytest.mark.parametrize("setting", ["pin gateway-typo", "rule * gateway-typo", "effort low"])
def test_it_goes_on_with_the_next_allowed_model(home, api, setting):
    api.serves = "fable|haiku"
    home.set(setting)
    home.play("--model", "fable", main=[agent("w"), resume("again")], w=[READ])
    assert families(api, "w")[-1] == "haiku" and "fable" not in families(api, "w")
    assert families(api, "again") == ["haiku"] and finished(api, "w")


def test_a_model_that_the_user_turned_off_is_no_last_resort(home, api):
    api.serves = "sonnet"
    home.set("sonnet off")
    home.play("--model", "sonnet", main=[agent("w")])
    assert families(api, "w") == ["opus", "haiku"] and not finished(api, "w")


def test_one_that_inherits_is_not_raised_to_get_past_a_failure(home, api):
    home.set("defaultModel haiku")
    home.play("--model", "sonnet", main=[agent("w")], w=[failing_on("haiku", Fail(429))])
    assert families(api, "w") == ["haiku", "sonnet"] and finished(api, "w")


def test_one_past_a_budget_gets_no_dearer_model(home, api):
    api.serves = "opus"
    home.set("dailyTokens 1", "overBudget haiku")
    home.play(main=[agent("spender"), agent("w")])
    assert families(api, "w") == ["haiku"]


@pytest.mark.parametrize(("setting", "ends_on"), [("effort low", "sonnet"), ("sonnet off", "opus")])
def test_the_hosts_own_fallback_may_be_a_model_that_is_off_by_default(home, api, setting, ends_on):
    home.set(setting)
    env, w = {"CLAUDE_CODE_MAX_RETRIES": "3"}, [READ, failing_on("opus", Fail(529))]
    home.play("--fallback-model", "sonnet", env=env, main=[agent("w")], w=w)
    assert families(api, "w")[-1] == ends_on


@pytest.mark.parametrize(("tears", "ends_on"), [(1, "opus"), (9, "haiku")])
def test_a_reply_that_keeps_breaking_off_goes_on_with_another_model(home, api, tears, ends_on):
    home.set("fallback haiku")
    left = [Torn("Half a")] * tears
    w = [READ, *[lambda request: left.pop() if left and request.family == "opus" else None] * 9]
    home.play(env={"CLAUDE_CODE_MAX_RETRIES": "3"}, main=[agent("w")], w=w)
    assert families(api, "w")[-1] == ends_on and finished(api, "w")


@pytest.mark.parametrize("failure", [Fail(429), Torn("Half a")])
def test_a_history_only_grows_through_a_fallback_and_a_resume(home, api, failure):
    home.set("fallback haiku")
    home.play(main=[agent("w"), resume("again")], w=[READ, failing_on("opus", failure, READ)])
    assert api.ran("again") == ["haiku/medium"] and "no content" not in api.of("again")[0].text
