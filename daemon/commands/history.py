"""Commands that show the past: `log` and `usage`."""

import time

from ...schemas.dates import day_of, read_since
from ...schemas.errors import Refusal
from ...schemas.records import Entry
from ...schemas.text import Page
from ...schemas.values import pick
from ..store import shapes
from ..store.database import AGENT_USAGE_KEYS, PAGE, Scope
from ..views.log import log_line
from ..views.usage import usage as show_usage
from .context import Context
from .running import matching

RECENT = 50


def _since(context: Context) -> float | None:
    since = context.invocation.option("since")
    return None if since is None else read_since(since, time.time(), context.zone)


async def _store_everything(context: Context) -> None:
    context.state.traffic.catch_up_on_all()
    await context.state.recorder.flush()


def _session(context: Context) -> str:
    return (context.invocation.option("session") or "").strip().lower()


async def _scope(context: Context) -> Scope:
    session = _session(context)
    if (word := context.invocation.option("agent")) is None:
        return Scope(session)
    word = word.strip()
    # Only a live session knows names.
    named = matching(context, word, lambda state: list(state.agents.values()))
    ids = [b.id for s, b in named if s.id.startswith(session) and not b.id.startswith(word.lower())]
    ids = ids or await context.state.store.logged_agents(Scope(session, word))
    if word in ids or len(ids) == 1:
        return Scope(session, word if word in ids else ids[0])
    if ids:
        raise Refusal(f"{word!r} matches several subagents: {', '.join(ids[:5])}.")
    raise Refusal(f"The log has no subagent that starts with {word!r}.")


async def log(context: Context) -> None:
    state, options, since = context.state, context.invocation.options, _since(context)
    if "follow" in options:
        context.need_shell("follow")
    await _store_everything(context)
    scope, after = await _scope(context), 0
    if context.caller:  # one reply has to hold it
        after = await state.store.serial_before_last(RECENT if since is None else PAGE, scope)
    elif since is None and not scope.agent and ("json" not in options or "follow" in options):
        after = await state.store.serial_before_last(RECENT, scope)
    while True:
        news = state.recorder.news
        rows = await state.store.log(after, since or 0, scope)
        if rows:
            after, lines = rows[-1][0], [data for _, data in rows]
            text = "\n".join(lines) if "json" in options else _describe(context, lines)
            if context.caller:
                return context.page.block(text)
            await context.stream(text)
        elif "follow" in options:
            await news.wait()
        else:
            return None if after or "json" in options else context.page.line("Nothing is logged.")


def _describe(context: Context, lines: list[str]) -> str:
    page = Page(context.command.color)
    for line in lines:
        log_line(page, shapes.decode(line, shapes.Entry, Entry), context.zone)
    return str(page)


async def usage(context: Context) -> None:
    by = pick(context.invocation.option("by") or "model", AGENT_USAGE_KEYS)
    since = _since(context)
    await _store_everything(context)
    day = None if since is None else day_of(since, context.zone)
    rows = await context.state.store.usage(by, day or "", _session(context))
    show_usage(context.page, rows, by, day, as_json="json" in context.invocation.options)
