"""A one-shot PreToolUse hook, for where mods cannot load. It asks what the mod would ask."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import msgspec

from ...client.connection import connect
from ...machine import whereabouts
from ...schemas import messages as m
from ...schemas.errors import Refusal
from ...schemas.records import Entry
from ...schemas.wire import Goodbye, Message, Reply, Welcome
from .processes import of_hook

PATIENCE_SECONDS = 1.2


class _Effort(msgspec.Struct):
    level: str | None = None


class Event(msgspec.Struct):
    session_id: str
    cwd: str
    tool_name: str
    tool_input: dict[str, Any]
    tool_use_id: str = ""
    model: str = ""
    effort: _Effort | None = None


Ask = Callable[[list[Message]], list[m.Verdict]]


def _decide(event: Event, ask: Ask) -> dict[str, object]:
    given, ticket = event.tool_input, event.tool_use_id
    if event.tool_name == "Skill":
        (verdict,) = ask([m.Skill(str(given.get("skill")), runs=True)])
        return _deny(verdict.deny) if verdict.deny else {}

    type = given.get("subagent_type") or "general-purpose"
    spawn = m.Spawn(ticket, type, event.model, "engine", None, given.get("model"))
    spawn.effort, spawn.fork = given.get("effort"), type == "fork"
    of_hook().complete(spawn)
    (verdict,) = ask([spawn])
    if verdict.deny:
        return _deny(verdict.deny)
    (call,) = ask([m.Call(type, spawn.effort)])
    moved = verdict.model
    model = _runs_on(spawn, moved)
    is_effort_ours = not os.getenv("CLAUDE_CODE_EFFORT_LEVEL")
    # The hook never sees the subagent, so the call stands for it in the record.
    if model and is_effort_ours:
        effort = spawn.effort or (event.effort and event.effort.level)
        step = m.Step(ticket, model, effort, first=True, turn=ticket, spawn=spawn)
        ask([m.Started(ticket, ticket, model), step])
    else:  # the verdict is not what will be sent, so only what is certain goes in the log
        entry = Entry("spawn", ticket, time.time(), agent=ticket, type=type, model=model)
        entry.effort = call.effort if is_effort_ours else None
        ask([m.Started(ticket, ticket, model or "unknown"), m.Missed(entry), m.Sync()])
    changes = {name: value for name, value in (("model", moved), ("effort", call.effort)) if value}
    return {"updatedInput": given | changes} if changes else {}


def _runs_on(spawn: m.Spawn, moved: str | None) -> str | None:
    """None where the hook cannot know."""
    if spawn.fork:
        return spawn.parent_model or None
    if of_hook().environment.forced:
        return None
    model = moved or spawn.model or (spawn.definition and spawn.definition.model)
    return (spawn.parent_model if model == "inherit" else model) or None


def _deny(reason: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _with_daemon(event: Event, joined: m.Join) -> dict[str, object]:
    connection = connect(Welcome | Goodbye | m.Verdict | Reply | _Push, [joined], PATIENCE_SECONDS)

    def ask(messages: list[Message]) -> list[m.Verdict]:
        connection.send(*messages)
        verdicts: list[m.Verdict] = []
        while len(verdicts) < sum(isinstance(message, m.Question) for message in messages):
            if isinstance(received := connection.receive(), Reply):
                raise Refusal(received.text)
            if isinstance(received, m.Verdict):
                verdicts.append(received)
        return verdicts

    return _decide(event, ask)


class _Push(Message, tag="update"):
    """An update, left undecoded."""


def _without_daemon(event: Event, joined: m.Join) -> dict[str, object]:
    from ...machine.spool import Spool
    from ..relay.offline import Offline

    offline, spool = Offline(joined), Spool(os.urandom(8).hex())

    def ask(messages: list[Message]) -> list[m.Verdict]:
        verdicts = [offline.answer(each) for each in messages if isinstance(each, m.Question)]
        for news in (*messages, *offline.news()):
            if isinstance(news, m.Missed):
                spool.append(m.Spooled(news, time.time(), joined.session, joined.cwd))
        return verdicts

    return _decide(event, ask)


def _decision(event: Event) -> dict[str, object]:
    joined = of_hook().place(m.Join(event.session_id, event.cwd, one_shot=True))
    joined.where = whereabouts.ours()
    try:
        return _with_daemon(event, joined)
    except (Refusal, OSError):
        return _without_daemon(event, joined)


def main() -> None:
    """An exception ends in a status that the installed command turns into a refusal."""
    event = msgspec.json.decode(sys.stdin.buffer.read(), type=Event)
    # `doctor` names no tool, to see that the hook starts.
    decision = _decision(event) if event.tool_name else {}
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    sys.stdout.buffer.write(msgspec.json.encode(output))
    sys.stdout.flush()
    os._exit(0)  # tearing the interpreter down would take a tenth of the run
