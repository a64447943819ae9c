"""Commands that show the past: `log` and `usage`."""

import time
from datetime import datetime

import msgspec

from ...schemas.dates import day_of, read_since
from ...schemas.records import Effort, Entry
from ...schemas.text import Page, compact
from ...schemas.values import pick
from ..store.database import PAGE, USAGE_KEYS
from .context import Context

RECENT = 50
_BAR_WIDTH = 20

_decode = msgspec.json.Decoder(Entry).decode


class Total(msgspec.Struct, rename="camel"):
    name: str
    subagents: int
    requests: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float | None
    cheaper: int
    dearer: int
    tokens: int = 0

    def __post_init__(self) -> None:
        self.tokens = self.input + self.cache_write + self.output
        self.cost = self.cost or None


def _since(context: Context) -> float | None:
    since = context.invocation.option("since")
    return None if since is None else read_since(since, time.time())


async def log(context: Context) -> None:
    hub, options, since = context.hub, context.invocation.options, _since(context)
    session = (context.invocation.option("session") or "").strip().lower()
    if "follow" in options:
        context.need_shell("follow")
    await hub.writer.flush()
    after = 0
    if context.member:  # one reply has to hold it
        after = await hub.store.serial_before_last(RECENT if since is None else PAGE, session)
    elif since is None and ("json" not in options or "follow" in options):
        after = await hub.store.serial_before_last(RECENT, session)
    while True:
        news = hub.writer.news
        rows = await hub.store.log(after, since or 0, session)
        if rows:
            after, lines = rows[-1][0], [data for _, data in rows]
            text = "\n".join(lines) if "json" in options else _describe_all(context, lines)
            if context.member:
                return context.page.block(text)
            await context.stream(text)
        elif "follow" in options:
            await news.wait()
        else:
            return None if after or "json" in options else context.page.line("Nothing is logged.")


def _describe_all(context: Context, lines: list[str]) -> str:
    page = Page(context.command.color)
    for entry in map(_decode, lines):
        when = datetime.fromtimestamp(entry.time).isoformat(" ", "seconds")
        flags = {
            "DIFFERS from the verdict": entry.differs,
            "exception: the model is off": entry.exception,
            "decided without the daemon": entry.offline,
        }
        text = " ".join([_describe(entry), *(f"[{flag}]" for flag, up in flags.items() if up)])
        style = "red" if entry.differs else "yellow" if entry.event in ("deny", "warning") else ""
        page.line(f"{when}  {(entry.session or '-')[:8]:<8}  {entry.event:<8}  {text}", style)
    return str(page)


def _pair(model: str | None, effort: Effort | None) -> str:
    return f"{model or '-'}/{effort or '-'}"


def _describe(entry: Entry) -> str:
    who = " ".join(filter(None, (entry.type, entry.agent, entry.text)))
    decided = _pair(entry.model, entry.effort)
    if entry.event == "served":
        served = _pair(entry.served_model, entry.served_effort)
        return f"{who}: {served}" + (f", not {decided}" if entry.differs else "")
    if entry.model:
        asked = _pair(entry.asked_model, entry.asked_effort)
        return f"{who}: {asked} → {decided}: {entry.reason}; {entry.effort_reason}"
    if entry.reason:
        return f"{who}{f' on {entry.asked_model}' if entry.asked_model else ''}: {entry.reason}"
    return f"{who}, by {entry.by}" if entry.by else who


async def usage(context: Context) -> None:
    by = pick(context.invocation.option("by") or "model", USAGE_KEYS)
    since = _since(context)
    await context.hub.writer.flush()
    totals = [Total(*row) for row in await context.hub.store.usage(by, day_of(since or 0))]
    if by != "day":
        totals.sort(key=lambda total: -total.tokens)
    day = None if since is None else day_of(since)
    if "json" in context.invocation.options:
        document = {"by": by, "since": day, "totals": totals}
        return context.page.block(msgspec.json.encode(document).decode())
    if day:
        context.page.line(f"Since the start of {day}: usage is kept by the day.", "dim")
    if not totals:
        return context.page.line("No subagent request is recorded.")
    most = max(1, *(total.tokens for total in totals))
    priced = any(total.cost for total in totals)
    rows = (
        (
            total.name,
            *(f"{number:,}" for number in (total.subagents, total.requests)),
            *map(compact, (total.tokens, total.cache_read)),
            *([f"${total.cost:,.2f}" if total.cost else "-"] if priced else []),
            "█" * round(_BAR_WIDTH * total.tokens / most) or "▏",
        )
        for total in totals
    )
    cost = ["est. cost"] if priced else []
    context.page.table(rows, (by, "subagents", "requests", "tokens", "cache reads", *cost, ""))
    cheaper, dearer = sum(t.cheaper for t in totals), sum(t.dearer for t in totals)
    context.page.line(f"Moves: {cheaper:,} to a cheaper model, {dearer:,} to a dearer one.")
