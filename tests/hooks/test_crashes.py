"""Real relays and a real daemon, killed at random, against a model that is a few dictionaries."""

import json
import os
import random
import signal

import pytest

from rig import until
from rig.plugin import Plugin

LEVELS = ("low", "medium", "high", "max")


class Run:
    def __init__(self, home, seed):
        self.home, self.random = home, random.Random(seed)
        home.set("maxRunning 4")
        one, two = Plugin(home, "s1", "s2"), Plugin(home, "s3")
        self.plugins = {"s1": one, "s2": one, "s3": two}
        self.most, self.default, self.tokens, self.requests, self.spawned = 4, "medium", 0, 0, 0
        self.running, self.session_efforts, self.own_efforts = {}, {}, {}

    def any_session(self):
        return self.random.choice(list(self.plugins))

    def any_agent(self):
        return self.random.choice(list(self.running.items()))

    def spawn(self):
        session, agent = self.any_session(), f"agent-{self.spawned:03}"
        is_allowed = self.plugins[session].spawn(session, agent) is not None
        assert is_allowed == (len(self.running) < self.most)
        if is_allowed:
            self.running[agent], self.spawned = session, self.spawned + 1

    def serve(self):
        (agent, session), tokens = self.any_agent(), self.random.randrange(1, 1000)
        self.plugins[session].serve(session, agent, tokens)
        self.plugins[session].ask(session, "sync")
        self.tokens, self.requests = self.tokens + tokens, self.requests + 1

    def finish(self):
        agent, session = self.any_agent()
        self.plugins[session].finish(session, agent)
        self.plugins[session].ask(session, "sync")
        del self.running[agent]

    def change(self):
        level, session = self.random.choice(LEVELS), self.any_session()
        match self.random.randrange(4):
            case 0:
                self.home.cli("effort", level)
                self.default = level
            case 1:
                self.home.cli("effort", level, "--session", session)
                self.session_efforts[session] = level
            case 2 if self.running:
                self.home.cli("effort", level, "--agent", agent := self.any_agent()[0])
                self.own_efforts[agent] = level
            case _:
                self.most = self.random.randrange(1, 6)
                self.home.cli("maxRunning", str(self.most))

    def kill_relay(self):
        plugin = self.plugins[self.any_session()]
        plugin.kill()
        plugin.start()

    def end_daemon(self):
        self.home.cli("effort")
        pid = self.home.daemon_pid()
        os.kill(pid, self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        until(lambda: pid not in self.home.processes())

    def check(self):
        for session, plugin in self.plugins.items():
            plugin.ask(session, "offer", type="Plan")
        self.home.cli("effort")
        until(lambda: len(self.home.status()["sessions"]) == len(self.plugins))
        for session, plugin in self.plugins.items():
            plugin.ask(session, "sync")
        status = self.home.status()
        efforts = {
            agent: self.own_efforts.get(agent) or self.session_efforts.get(session, self.default)
            for agent, session in self.running.items()
        }
        shown = {a["id"]: a["effort"] for s in status["sessions"] for a in s["agents"]}
        held = {i: b["effort"] for s, p in self.plugins.items() for i, b in p.bindings[s].items()}
        assert shown == held == efforts
        daemon = status["daemon"]
        assert (daemon["running"], daemon["tokensToday"]) == (len(self.running), self.tokens)
        totals = json.loads(self.home.cli("usage", "--json"))["totals"]
        assert [(t["tokens"], t["requests"]) for t in totals] == (
            [(self.tokens, self.requests)] if self.requests else []
        )


@pytest.mark.parametrize("seed", range(3))
def test_slots_totals_and_acknowledged_changes_always_agree(home, seed):
    run, done = Run(home, seed), []
    weights = {"spawn": 5, "change": 3, "kill_relay": 1, "end_daemon": 1, "check": 1}
    try:
        for _ in range(70):
            possible = weights | ({"serve": 6, "finish": 2} if run.running else {})
            done += run.random.choices(list(possible), list(possible.values()))
            getattr(run, done[-1])()
        run.check()
    finally:
        print(done)
    assert {"kill_relay", "end_daemon", "serve"} <= set(done)
