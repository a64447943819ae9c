"""Commands that show the past: `log` and `usage`."""

import time

from ...schemas.dates import day_of, read_since
from ...schemas.errors import Refusal
from ...schemas.hosts import SESSION_PREFIX
from ...schemas.records import Entry
from ...schemas.values import pick
from ..policy.limits import DAILY
from ..store import shapes
from ..store.database import AGENT_USAGE_KEYS, PAGE, Scope
from ..views.log import log_line
from ..views.usage import usage as show_usage
from .context import A_SHELL, Context
from .running import matching

RECENT = 50


def _since(context: Context) -> float | None:
    since = context.invocation.option("since")
    return None if since is None else read_since(since, time.time(), context.zone)


async def _store_everything(context: Context) -> None:
    context.state.catching_up.on_all()
    await context.state.recorder.flush()


def _sessions(context: Context) -> Scope:
    if context.is_confined:
        return Scope(context.need_session().id, is_whole=True)
    prefix, host = context.invocation.option("session") or "", context.invocation.host
    return Scope(prefix.strip().lower(), host=host.name if host else "")


async def _scope(context: Context) -> Scope:
    scope = _sessions(context)
    if (word := context.invocation.option("agent")) is None:
        return scope
    word, starts = word.strip(), (scope.session, SESSION_PREFIX + scope.session)
    # Only a live session knows names.
    named = matching(context, word, lambda state: list(state.agents.values()))
    ids = [b.id for s, b in named if s.id.startswith(starts) and not b.id.startswith(word.lower())]
    ids = ids or await context.state.store.logged_agents(scope._replace(agent=word))
    if word in ids or len(ids) == 1:
        return scope._replace(agent=word if word in ids else ids[0])
    if ids:
        raise Refusal(f"{word!r} matches several subagents: {', '.join(ids[:5])}.")
    raise Refusal(f"The log has no subagent that starts with {word!r}.")


async def log(context: Context) -> None:
    state, options, since = context.state, context.invocation.options, _since(context)
    if "follow" in options:
        context.need_shell("follow")
    await _store_everything(context)
    scope, after = (await _scope(context))._replace(only_news="json" not in options), 0
    if context.caller:  # one reply has to hold it
        after = await state.store.serial_before_last(RECENT if since is None else PAGE, scope)
    elif since is None and not scope.agent and ("json" not in options or "follow" in options):
        after = await state.store.serial_before_last(RECENT, scope)
    while True:
        news = state.recorder.news
        rows = await state.store.log(after, since or 0, scope)
        if rows:
            after, lines = rows[-1][0], [data for _, data in rows]
            if context.is_confined:
                lines = [_without_others(line, context.by) for line in lines]
            text = "\n".join(lines) if "json" in options else _describe(context, lines)
            if context.caller:
                return context.page.block(text)
            await context.stream(text)
        elif "follow" in options:
            await news.wait()
        else:
            return None if after or "json" in options else context.page.line("Nothing is logged.")


def _without_others(line: str, own: str) -> str:
    entry = shapes.decode(line, shapes.Entry, Entry)
    entry.by = entry.by if entry.by in (None, own, A_SHELL) else "another session"
    is_of_all = entry.event == "warning" and any(each.name in (entry.text or "") for each in DAILY)
    entry.text = "a daily budget is nearly or wholly spent" if is_of_all else entry.text
    return shapes.encode(entry, shapes.Entry).decode()


def _describe(context: Context, lines: list[str]) -> str:
    page = context.new_page()
    for line in lines:
        log_line(page, shapes.decode(line, shapes.Entry, Entry), context.zone)
    return str(page)


async def usage(context: Context) -> None:
    by = pick(context.invocation.option("by") or "model", AGENT_USAGE_KEYS)
    since = _since(context)
    await _store_everything(context)
    day = None if since is None else day_of(since, context.zone)
    rows = await context.state.store.usage(by, day or "", _sessions(context))
    show_usage(context.page, rows, by, day, as_json="json" in context.invocation.options)
