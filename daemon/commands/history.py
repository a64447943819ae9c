"""Commands that show the past: `log` and `usage`."""

import time

from ...schemas.dates import day_of, read_since
from ...schemas.records import Entry
from ...schemas.text import Page
from ...schemas.values import pick
from ..store import shapes
from ..store.database import PAGE, USAGE_KEYS
from ..views import history as view
from .context import Context

RECENT = 50


def _since(context: Context) -> float | None:
    since = context.invocation.option("since")
    return None if since is None else read_since(since, time.time(), context.zone)


async def _store_everything(context: Context) -> None:
    context.state.traffic.catch_up_on_all()
    await context.state.recorder.flush()


async def log(context: Context) -> None:
    state, options, since = context.state, context.invocation.options, _since(context)
    session = (context.invocation.option("session") or "").strip().lower()
    if "follow" in options:
        context.need_shell("follow")
    await _store_everything(context)
    after = 0
    if context.caller:  # one reply has to hold it
        after = await state.store.serial_before_last(RECENT if since is None else PAGE, session)
    elif since is None and ("json" not in options or "follow" in options):
        after = await state.store.serial_before_last(RECENT, session)
    while True:
        news = state.recorder.news
        rows = await state.store.log(after, since or 0, session)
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
        view.log_line(page, shapes.decode(line, shapes.Entry, Entry), context.zone)
    return str(page)


async def usage(context: Context) -> None:
    by = pick(context.invocation.option("by") or "model", USAGE_KEYS)
    since = _since(context)
    await _store_everything(context)
    day = None if since is None else day_of(since, context.zone)
    rows = await context.state.store.usage(by, day or "")
    view.usage(context.page, rows, by, day, as_json="json" in context.invocation.options)
