"""However many loop at once, none sends more than two requests after a limit is crossed."""

import signal
from collections import Counter

import pytest

from rig.plugin import Plugin


@pytest.mark.parametrize(
    ("limit", "most", "scope", "frozen"),
    [
        ("dailyCost", 450, "all", False),
        ("dailyCost", 450, "all", True),
        ("sessionCost", 45, "session", False),
        ("sessionCost", 45, "session", True),
        ("maxAgentCost", 5, "agent", True),
    ],
)
def test_200_subagents_in_20_sessions(home, limit, most, scope, frozen):
    """The worst race: all are let through before any is reported. Each request costs a dollar."""
    home.set(f"{limit} {most}")
    sessions = [f"s{n}" for n in range(20)]
    plugin = Plugin(home, *sessions)
    agents = [(session, f"{session}-{n}") for session in sessions for n in range(10)]
    assert all(plugin.spawn(*each) for each in agents)
    if frozen:
        home.signal(home.daemon_pid(), signal.SIGSTOP)
        for session in sessions:  # so that they wait for the daemon all at once
            plugin.tell(session, "sync", id=1)
    spent, late = Counter(), Counter()
    step = {"model": "claude-opus-5-6", "effort": "high"}
    for group in [agents] if scope == "all" else [agents[n : n + 10] for n in range(0, 200, 10)]:
        while group := [
            (s, id) for s, id in group if "deny" not in plugin.ask(s, "step", agent=id, **step)
        ]:
            for session, id in group:
                key = {"all": "", "session": session, "agent": id}[scope]
                late[id] += spent[key] >= most
                spent[key] += 1
                plugin.tell(session, "served", agent=id, triedModel="opus", model="opus", usd=1)
                plugin.ask(session, "sync")
                assert late[id] <= 2
    assert min(spent.values()) >= most and max(late.values()) == 2


def test_panes_share_their_sessions_budget_while_the_daemon_is_frozen(home):
    home.set("sessionCost 2")
    one, two = Plugin(home, "s"), Plugin(home, "s")
    assert one.spawn("s", "a") and two.spawn("s", "b")
    home.signal(home.daemon_pid(), signal.SIGSTOP)
    assert two.spawn("s", "c")
    one.tell("s", "served", agent="a", triedModel="opus", model="opus", usd=2)
    one.ask("s", "sync")
    assert "finish" in two.ask("s", "step", agent="b", model="claude-opus-5-6")["binding"]
