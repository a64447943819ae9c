"""The log's lines, and the table of `usage`."""

from datetime import datetime
from typing import Any

import msgspec

from ...schemas.dates import Zone
from ...schemas.records import Effort, Entry, Tokens
from ...schemas.text import Page, compact

_BAR_WIDTH = 20


def log_line(page: Page, entry: Entry, zone: Zone) -> None:
    when = datetime.fromtimestamp(entry.time, zone).strftime("%Y-%m-%d %H:%M:%S")
    flags = {
        "DIFFERS from the verdict": entry.differs,
        "exception: the model is off": entry.exception,
        "decided without the daemon": entry.offline,
    }
    text = " ".join([_describe(entry), *(f"[{flag}]" for flag, up in flags.items() if up)])
    style = "red" if entry.differs else "yellow" if entry.event in ("deny", "warning") else ""
    page.line(f"{when}  {(entry.session or '-')[:8]:<8}  {entry.event:<8}  {text}", style)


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
        self.tokens = Tokens(self.input, self.output, self.cache_read, self.cache_write).counted
        self.cost = self.cost or None


def usage(page: Page, sums: list[Any], by: str, day: str | None, *, as_json: bool) -> None:
    totals = [Total(*row) for row in sums]
    if by != "day":
        totals.sort(key=lambda total: -total.tokens)
    if as_json:
        document = {"by": by, "since": day, "totals": totals}
        return page.block(msgspec.json.encode(document).decode())
    if day:
        page.line(f"Since the start of {day}: usage is kept by the day.", "dim")
    if not totals:
        return page.line("No subagent request is recorded.")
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
    page.table(rows, (by, "subagents", "requests", "tokens", "cache reads", *cost, ""))
    cheaper, dearer = sum(t.cheaper for t in totals), sum(t.dearer for t in totals)
    page.line(f"Moves: {cheaper:,} to a cheaper model, {dearer:,} to a dearer one.")
