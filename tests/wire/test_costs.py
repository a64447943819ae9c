"""Our figures against the host's own."""

import json
import threading

import pytest

from rig import READ, Terminal, agent, skill, until, workflow

SEARCH = "WebSearch", {"query": "[[search]]"}


def usage(home, *options):
    return json.loads(home.cli("usage", "--json", *options))


def hosts_figures(home, *flags, **scripts):
    done = json.loads(home.play("--output-format", "json", *flags, **scripts))
    return done["modelUsage"]


def flow(*agents):
    calls = ", ".join(f"agent('[[{tag}]]', {json.dumps(options)})" for tag, options in agents)
    return workflow(f"await Promise.all([{calls}])")


def test_a_mixed_run_adds_up_to_the_hosts_total_less_the_main_conversations(home, api):
    """The main conversation alone is on Fable, and keeps working while the others do."""

    def cached(request):
        reads = 5000 * len(request.messages)
        request.cached = {"cache_read_input_tokens": reads, "cache_creation_input_tokens": 3000}
        return READ

    home.define_skill("dig", "[[w]]", context="fork")
    many = [("w", {"model": model}) for model in ("haiku", "opus", "haiku", "opus")]
    main = [[flow(*many, ("web", {})), agent("w", background=True)], *[cached] * 4]
    main += [[agent("web"), agent("outer", model="haiku")], skill("dig"), READ]
    flags = "--model", "fable", "--allowedTools", "WebSearch"
    scripts = {"w": [cached] * 3, "web": [SEARCH, READ], "outer": [agent("w")]}
    theirs = hosts_figures(home, *flags, main=main, **scripts)
    assert len(api.of("search")) == 2
    charged = sum(each["costUSD"] for model, each in theirs.items() if "fable" not in model)
    assert usage(home)["total"]["cost"] == pytest.approx(charged, rel=0.01)
    assert usage(home)["total"]["unpriced"] == 0
    ended = sum(each["cost"] for each in home.log("end"))
    assert ended == pytest.approx(charged, rel=0.01)


@pytest.mark.parametrize("start", [agent("w"), flow(("w", {}))], ids=["listed", "workflow"])
@pytest.mark.parametrize("whose", ["the host's", "ours"])
def test_a_compaction_is_counted(home, api, start, whose):
    def fill(request):
        if not request.is_compacted and not filled:
            filled.append(home.set("effort low") if whose == "ours" else "")
            request.input_tokens = 990_000
        return "<summary>[[after]]</summary>" if "<summary>" in request.text else READ

    filled = []
    theirs = hosts_figures(home, "--model", "fable", main=[start], w=[READ, READ, fill, fill, fill])
    assert api.of("after")
    charged = sum(each["costUSD"] for model, each in theirs.items() if "fable" not in model)
    assert usage(home)["total"]["cost"] == pytest.approx(charged, rel=1e-6)


@pytest.mark.parametrize("path", ["listed", "workflow"])
def test_a_model_without_a_price_is_marked_until_it_is_given_one(home, api, path):
    home.set("rule Plan kimi", "dailyCost 5")
    start = agent("w", "Plan") if path == "listed" else flow(("w", {"agentType": "Plan"}))
    home.play(main=[[start, flow(("other", {}))]], w=[READ])
    costs = {each["name"]: (each["cost"], each["unpriced"]) for each in usage(home)["totals"]}
    assert costs == {"kimi": (None, 2), "claude-opus-5-6": (pytest.approx(0.0006, rel=0.2), 0)}
    assert "no price" in home.cli("usage") and "+?" in home.cli("usage")
    assert "kimi has no price" in home.cli("log")
    home.config.write_text(home.config.read_text() + "\n[prices.Kimi]\ninput = 1\noutput = 50\n")
    home.play(main=[start])
    assert home.log("end")[-1]["cost"] == pytest.approx(2 * (100 * 1 + 10 * 50) / 1e6)


def test_a_side_question_of_the_main_conversations_is_not_a_workflows(home, api):
    def dear(request):
        request.input_tokens = 100_000
        return "AN ASIDE"

    answered = threading.Event()
    api.scripts |= {"main": [flow(("w", {}))], "w": [lambda _: answered.wait(30) and READ]}
    api.scripts["aside"] = [dear]
    terminal = Terminal(home)
    terminal.say("[[main]]")
    terminal.see("main finished")
    terminal.say("/btw [[aside]]")
    terminal.see("AN ASIDE")
    answered.set()
    until(lambda: home.log("end"))
    assert home.log("end")[0]["cost"] == pytest.approx(2 * 0.0006)


def test_usage_by_session_agent_and_workflow(home, api):
    home.play(main=[agent("w"), flow(("w", {}), ("w", {}))], w=[READ])
    first, listed = api.requests[0].session, api.of("w")[0].agent
    home.play(main=[agent("w")])

    def requests(*options):
        return {each["name"]: each["requests"] for each in usage(home, *options)["totals"]}

    assert requests("--by", "session") == {first: 6, api.requests[-1].session: 2}
    assert requests("--by", "agent") == {each.agent: 2 for each in api.of("w")}
    by_workflow = requests("--by", "workflow", "--session", first[:8])
    assert {name[:3]: count for name, count in by_workflow.items()} == {"": 2, "wf_": 4}
    assert home.cli("usage").splitlines()[2].split()[:3] == ["total", "4", "8"]
    story = map(json.loads, home.cli("log", "--json", "--agent", listed[:8]).splitlines())
    assert [each["event"] for each in story] == ["spawn", "served", "end"]


def test_a_description_is_shown_and_never_stored(home, api):
    def look(_):
        assert "PRIVATE \ufffd[2J" in home.cli("status")
        assert not any(b"PRIVATE" in f.read_bytes() for f in home.state.iterdir() if f.is_file())

    home.play(main=[agent("w", description="PRIVATE \x1b[2J" + " " * 187 + "😀")], w=[READ, look])


def test_status_shows_a_budget_without_a_session_or_a_daemon(home, api):
    home.set("dailyCost 0.0007")
    home.play(main=[agent("w")])
    line = "dailyCost est. $0.0006 of $0.0007, nearly reached"
    assert line in home.cli("status")
    home.set("stop")
    assert line in home.cli("status", status=3)
