"""However many loop at once, none sends more than two requests after a limit is crossed."""

import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.plugin import Plugin


@pytest.mark.parametrize(
    ("limit", "most", "scope", "frozen"),
    [
        ("dailyCost", 1000, "all", False),
        ("sessionCost", 50, "session", False),
        ("sessionCost", 50, "session", True),
        ("maxAgentCost", 5, "agent", True),
    ],
)
def test_200_subagents_in_20_sessions(home, limit, most, scope, frozen):
    """Each request costs a dollar, and counts when the relay has taken in its report."""
    home.set(f"{limit} {most}")
    sessions = [f"s{n}" for n in range(20)]
    plugin = Plugin(home, *sessions)
    agents = [(session, f"{session}-{n}") for session in sessions for n in range(10)]
    assert all(plugin.spawn(*each) for each in agents)
    if frozen:
        home.signal(home.daemon_pid(), signal.SIGSTOP)
    spent, late, turn = Counter(), Counter(), threading.Lock()

    def loop(session, id):
        key = {"all": "", "session": session, "agent": id}[scope]
        step = {"agent": id, "model": "claude-opus-5-6", "effort": "high"}
        while "deny" not in plugin.ask(session, "step", **step):
            with turn:
                late[id] += spent[key] >= most
                spent[key] += 1
                plugin.tell(session, "served", agent=id, triedModel="opus", model="opus", usd=1)
                plugin.ask(session, "sync")
            assert late[id] <= 2

    with ThreadPoolExecutor(200) as pool:
        list(pool.map(loop, *zip(*agents, strict=True)))
    assert min(spent.values()) >= most and max(late.values()) == 2
