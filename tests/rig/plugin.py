"""Stands where a host's plugin does, over a real relay, for any number of sessions."""

import itertools
import json
import sys
import threading
from collections import defaultdict

RELAY = sys.executable, "-c", "from subagent_models.hooks.relay import main; main()"


class Plugin:
    def __init__(self, home, *sessions, env=None):
        self.home, self._sessions, self._env = home, sessions, env
        self.bindings = defaultdict(dict)
        """By session and id, for the running subagents."""
        self._answers, self._ids = {}, itertools.count(10**6)
        self._heard, self._writing = threading.Condition(), threading.Lock()
        self.start()

    def start(self):
        with (self.home.path / "relay.log").open("a") as log:
            self.relay = self.home.start(*RELAY, env=self._env, stderr=log)
        self._reader = threading.Thread(target=self._read, args=(self.relay,), daemon=True)
        self._reader.start()
        for session in self._sessions:
            held = self.bindings[session]
            known = {"bindings": list(held.values()), "running": list(held)}
            self.join(session, session, **known)
        for session in self._sessions:
            self.ask(session, "sync")

    def join(self, channel, session, **fields):
        self.tell(channel, "join", session=session, cwd=str(self.home.project), **fields)

    def kill(self):
        self.relay.kill()
        self.relay.wait()
        self._reader.join()

    def _read(self, relay):
        for message in map(json.loads, relay.stdout):
            session = message.get("channel")
            with self._heard:
                held = self.bindings[session]
                held |= {b["id"]: b for b in message.get("bindings", []) if b["id"] in held}
                if binding := message.get("binding"):
                    held[binding["id"]] = binding
                self._answers[message.get("id")] = message
                self._heard.notify_all()
            if "serial" in message and relay.poll() is None:
                ack = {"channel": session, "kind": "ack", "serial": message["serial"]}
                threading.Thread(target=self.tell, kwargs=ack).start()  # the pipe may be full

    def write(self, line):
        with self._writing:
            try:
                self.relay.stdin.buffer.raw.write(line + b"\n")
            except (OSError, ValueError):
                assert self.relay.wait() < 0, "the relay ended by itself"

    def tell(self, channel, kind, **fields):
        self.write(json.dumps({"channel": channel, "kind": kind, **fields}).encode())

    def ask(self, channel, kind, **fields):
        id = next(self._ids)
        self.tell(channel, kind, id=id, **fields)
        with self._heard:
            assert self._heard.wait_for(lambda: id in self._answers, 30), f"no answer to {kind}"
        return self._answers.pop(id)

    def spawn(self, session, agent, model="claude-opus-5-6", **fields):
        """Returns its binding, or None if it was refused or would have to wait."""
        spawn = {"ticket": f"for-{agent}", "type": "general-purpose", "parentModel": model}
        spawn |= fields
        verdict = self.ask(session, "spawn", **spawn)
        if "deny" in verdict or "wait" in verdict:
            return self.tell(session, "started", ticket=spawn["ticket"])
        model = verdict.get("model", model)
        self.tell(session, "started", ticket=spawn["ticket"], agent=agent, model=model)
        step = {"agent": agent, "model": model, "effort": "high", "first": True, "turn": agent}
        verdict = self.ask(session, "step", spawn={"kind": "spawn", **spawn}, **step)
        assert "binding" in verdict, verdict
        return verdict["binding"]

    def serve(self, session, agent, tokens):
        self.tell(session, "served", agent=agent, triedModel="opus", model="opus", input=tokens)

    def finish(self, session, agent):
        with self._heard:
            del self.bindings[session][agent]
        self.tell(session, "done", agent=agent)
