"""Commands on subagents that are running: `finish`, `apply`, and one's own model or effort."""

import time
from collections.abc import Callable

from ...schemas.errors import Refusal, UsageError
from ...schemas.records import Agent, Binding, Entry
from ...schemas.text import count, short_id
from ...schemas.values import read_level, read_model
from ..policy.listed import Listed
from ..policy.models import OWN
from ..policy.session import Session
from ..sessions.process import OpenSession
from ..views.wording import who
from .context import Context

MOST_LISTED = 50
Found = tuple[OpenSession, Binding]


def matching(context: Context, word: str, among: Callable[[Session], list[Agent]]) -> list[Found]:
    """By its id, or else its name, or else the start of its id."""
    word = word.strip().lower()
    found = [(s, agent.binding) for s in context.sessions() for agent in among(s.state)]
    return (
        [each for each in found if each[1].id.lower() == word]
        or [each for each in found if (each[1].name or "").lower() == word.lstrip("@") != ""]
        or [each for each in found if word and each[1].id.lower().startswith(word)]
    )


def _find(context: Context, word: str, among: Callable[[Session], list[Agent]]) -> Found:
    if len(matches := matching(context, word, among)) != 1:
        found = count(len(matches), "running subagent")
        raise Refusal(f"{word!r} matches {found}. `status` shows their ids.")
    return matches[0]


def _list(context: Context, lines: list[str]) -> None:
    for line in lines[:MOST_LISTED]:
        context.page.line(f"  {line}")
    if len(lines) > MOST_LISTED:
        context.page.line(f"  and {len(lines) - MOST_LISTED:,} more, which `log` has.")


async def _push(context: Context, sessions: list[OpenSession]) -> None:
    for session in sessions:
        context.state.pushes.push_bindings(session)
        context.state.traffic.carry_out(session)
    if not await context.state.recorder.flush():
        context.page.line("This is in force but could not be stored; see `status`.", "yellow")


def _log(context: Context, found: Found, text: str) -> None:
    entry = Entry("change", agent=found[1].id, by=context.by, text=text)
    context.state.recorder.log(entry, found[0].id)


async def finish(context: Context) -> None:
    options, page = context.invocation.options, context.page
    if ("all" in options) == bool(context.arguments):
        raise UsageError("Usage: subagent-models finish ID [--now], or finish --all [--now]")
    async with context.changing():
        if context.arguments:
            targets = [_find(context, context.arguments[0], Session.under_way)]
        else:
            targets = [(s, a.binding) for s in context.sessions() for a in s.state.under_way()]
            targets.sort(key=lambda each: -each[1].depth)
        sessions = list(dict.fromkeys(session for session, _ in targets))
        outdated = [s for s in sessions if s.lead and not s.lead.joined.finishes]
        excuses = [f"Session {short_id(s.id)} has an older plugin, which cannot finish a subagent. "
                   "Run /reload-plugins in it." for s in outdated]  # fmt: skip
        if outdated and outdated == sessions:
            raise Refusal(excuses[0])
        ordered: list[Binding] = []
        for session, binding in (each for each in targets if each[0] not in outdated):
            ordered += session.state.finish(binding.id, time.time(), cuts="now" in options)
        everywhere = [] if context.arguments else context.sessions()
        waiting = sum(session.state.dismiss_waiting() for session in everywhere)
        if ordered:
            what = "cut off" if "now" in options else "asked to report and stop"
            page.line(f"{count(len(ordered), 'subagent')} {what}:")
        elif targets:
            page.line("Already finishing. `--now` cuts off a request in flight.")
        else:
            page.line("No subagent is running.")
        _list(context, list(map(who, ordered)))
        if waiting:
            page.line(f"{count(waiting, 'waiting spawn')} refused. `pause` refuses later ones too.")
        for excuse in excuses:
            page.line(excuse, "yellow")
        await _push(context, everywhere or sessions)
    await context.acknowledged()


async def set_effort(context: Context, word: str, level: str) -> None:
    async with context.changing():
        found = session, binding = _find(context, word, Session.running)
        level = read_level(level, session.host, "inherit")
        session.state.set_own_effort(binding.id, level)
        _log(context, found, f"effort → {level}")
        effort = (
            (binding.is_fitted and binding.effective) or binding.effort or "its parent's effort"
        )
        context.page.line(f"{who(binding)} runs at {effort} from its next request.")
        await _push(context, [session])
    await context.acknowledged()


async def set_model(context: Context, word: str, model: str) -> None:
    async with context.changing():
        found = session, binding = _find(context, word, Session.running)
        lead, model = session.lead or context.here, read_model(model, session.host)
        if isinstance(catalogue := lead.seat.models.catalogue, Listed):
            model = catalogue.find(model)
        session.state.set_own_model(binding.id, model, context.state.meter.read(lead))
        _log(context, found, f"model → {model}")
        why = "" if binding.model_reason == OWN else f", since {binding.model_reason}"
        context.page.line(f"{who(binding)} runs on {binding.model} from its next request{why}.")
        if not lead.seat.models.allows(binding.model):
            context.page.line(f"{model} is off, but your choice holds all the same.", "yellow")
        await _push(context, [session])
    await context.acknowledged()


async def apply(context: Context) -> None:
    async with context.changing():
        sessions = context.sessions()
        lines = [
            f"{who(new)}: {_pair(old)} → {_pair(new)}"
            for session in sessions
            for process in session.processes
            for old, new in session.state.apply(process.seat, context.state.meter.read(process))
        ]
        context.page.line(f"Applied: {count(len(lines), 'running subagent')} changed.")
        _list(context, lines)
        await _push(context, sessions)
    await context.acknowledged()


def _pair(binding: Binding) -> str:
    return f"{binding.model}/{binding.effort or 'inherit'}"
