"""What the main conversation is told of turned-off types, and that nobody pays while none is."""

import os
import re

import pytest

from rig import READ, Terminal, agent, until
from rig.managed import manage

REVIEWER = '"Reviews code (Tools: any)\\nExamples:\\n- Plan: it is good\\n- other: it is bad"'


def dispatched(home):
    logs = "".join(log.read_text() for log in home.path.glob("debug-*.log"))
    return re.findall(r"subagent-models@inline (\S+) settled", logs)


@pytest.mark.parametrize("how", ["headless", "managed", "interactive"])
def test_the_first_request_leaves_before_python_has_started(home, api, how):
    if how == "managed":
        manage(home, {"cleanupPeriodDays": 30})
    home.set("agent Plan off", "agent Plan on", "skill tdd off", "hideOffSkills off")
    os.mkfifo(gate := home.path / "gate")
    home.wrap_relay(f'echo >> {home.path}/starts; cat {gate}; exec "$@"')
    main = [lambda _: (gate.write_text(""), READ)[1], agent("w", model="fable")]
    if how == "interactive":
        api.scripts["main"] = main
        Terminal(home, "[[main]]")
        until(lambda: home.log("end") and "agent.spawn" in dispatched(home))
    else:
        home.play(main=main)
    assert (home.path / "starts").read_text() == "\n" and api.ran("w") == ["opus/medium"]
    assert "agent.offer" not in dispatched(home) and dispatched(home).count("tool.call") == 1


@pytest.mark.parametrize("where", ["project", "above", "elsewhere", "profile", "session", "broken"])
def test_it_waits_where_anything_hides_a_type(home, api, where):
    flags, env = [], {}
    if where in ("project", "above"):
        folder = home.project if where == "project" else home.path
        home.write(
            folder / ".claude/subagent-models.toml", '\ufeff"Disabled_Agents" = [\r\n"plan"]'
        )
    elif where == "elsewhere":
        home.write("xdg/subagent-models/config.toml", 'claude = { disabled-agents = "Plan" }')
        env["XDG_CONFIG_HOME"] = str(home.project / "xdg")
    elif where == "profile":
        home.write(home.config, 'disabledAgents = []\n[profiles.ci]\ndisabledAgents = ["Plan"]')
        env["SUBAGENT_MODELS_PROFILE"] = "ci"
    elif where == "broken":
        home.set("agent Plan off", "stop")
        home.config.write_text("effort = low")
    else:
        home.claude("/subagent-models agent Plan off")
        flags.append("--continue")
    home.cli("stop")  # so that the answer is slow
    home.play(*flags, env=env, main=[agent("w")], w=[READ])
    for request in (api.of("main")[0], api.of("w")[1]):
        assert "- Explore:" in request.text and "- Plan:" not in request.text
    assert "agent.offer" not in dispatched(home)


def test_a_type_leaves_whole_and_comes_back_with_its_description(home, api):
    home.define_agent("Code Reviewer", description=REVIEWER)
    home.cli("agent", "code reviewer", "off")

    def switch(state):
        return lambda _: (home.cli("agent", "code reviewer", state), READ)[1]

    home.play(main=[switch("on"), agent("yes", "Code Reviewer"), switch("off"), READ])
    texts = [request.text for request in api.of("main")]
    assert "- Plan: Software" in texts[0] and not re.search("Reviewer|it is (good|bad)", texts[0])
    assert "Code Reviewer: Reviews code" in texts[1] and api.of("yes")
    assert [text.count("do not call them: Code Reviewer") for text in texts] == [0, 0, 0, 1, 1]
    assert "other" not in home.cli("agents").split()


def test_a_type_turned_off_in_mid_session_is_announced_and_kept_from_subagents(home, api):
    home.play(main=[home.then(agent("no", "Plan"), "agent Plan off"), agent("w")], w=[READ])
    second = api.of("main")[1]
    assert "do not call them: Plan" in second.text and "is turned off" in second.results[0]
    assert "- Explore:" in api.of("w")[1].text and "- Plan:" not in api.of("w")[1].text


def test_a_resumed_conversation_hears_of_a_type_that_is_on_again(home, api):
    home.set("agent Plan off", "agent Explore off")
    home.play()
    home.set("agent Plan on")
    home.claude("[[again]]", "--continue")
    home.claude("[[third]]", "--continue")
    assert "- Plan" not in api.of("main")[0].text
    for text in (api.of("again")[0].text, api.of("third")[0].text):
        assert text.count("- Plan: Software") == 1 and "- Explore" not in text


def test_a_resumed_conversation_hears_of_a_type_that_is_off_now(home, api):
    home.play(main=[agent("w")])
    home.set("agent Plan off")
    home.claude("[[again]]", "--continue", "--fork-session")
    assert "do not call them: Plan" in api.of("again")[0].text


def test_nothing_is_announced_that_is_gone_or_off(home, api):
    for name in ("gone", "gone too"):
        home.define_agent(name)
    home.set("agent gone off", "agent new* off")
    home.play()
    for path in home.project.glob(".claude/agents/*"):
        path.unlink()
    for name in ("new1", "new2"):
        home.define_agent(name)
        home.claude("[[again]]", "--continue")
    switches = ("agent gone on", "agent gone* off", "agent gone* on")
    api.scripts["last"] = [home.then(READ, *switches)]
    home.claude("[[last]]", "--continue")
    text = api.of("last")[-1].text
    assert "no longer available" in text and not re.search(
        "types are now available|new1|not call", text
    )


def test_on_a_managed_machine_a_type_is_hidden_from_the_start_and_refused_later(home, api):
    manage(home, {"cleanupPeriodDays": 30})
    home.play(main=[home.then(agent("no", "Plan"), "agent Plan off")])
    assert "is turned off" in api.of("main")[1].results[0]
    api.scripts["again"] = [home.then(agent("yes", "Plan"), "agent Plan on")]
    home.claude("[[again]]")
    assert "- Explore:" in api.of("again")[0].text and "- Plan:" not in api.of("again")[0].text
    assert api.of("yes") and not api.of("no")
