"""The table of `usage`."""

from typing import Any

import msgspec

from ...schemas.records import Tokens, known_cost
from ...schemas.text import Page, compact, count
from .wording import describe_cost

_BAR_WIDTH = 8


class Total(msgspec.Struct, rename="camel"):
    name: str
    subagents: int = 0
    requests: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    cheaper: int = 0
    dearer: int = 0
    unpriced: int = 0
    """The requests that `cost` lacks."""
    tokens: int = 0

    def __post_init__(self) -> None:
        self.tokens = Tokens(self.input, self.output, self.cache_read, self.cache_write).counted
        self.unpriced = max(self.unpriced, 0)
        self.cost = known_cost(self.cost, self.unpriced)


def usage(page: Page, sums: list[Any], by: str, day: str | None, *, as_json: bool) -> None:
    totals = [Total(*row) for row in sums]
    columns = list(zip(*sums, strict=True))[1:]
    whole = Total("total", *(sum(filter(None, column)) for column in columns))
    if by != "day":
        totals.sort(key=lambda total: -total.tokens)
    if as_json:
        document = {"by": by, "since": day, "totals": totals, "total": whole}
        return page.block(msgspec.json.encode(document).decode())
    if day:
        page.line(f"Since the start of {day}: usage is kept by the day.", "dim")
    if not totals:
        return page.line("No subagent request is recorded.")
    most = max(1, *(total.tokens for total in totals))
    head = by, "subagents", "requests", "tokens", "cached", "est. cost"
    rows = [*map(_cells, totals), _cells(whole)]
    longest = min(_BAR_WIDTH, page.room_beside([head, *rows]))  # names come before bars
    bars = [("█" * round(longest * t.tokens / most) or "▏")[:longest] for t in totals]
    barred = [(*row, bar) for row, bar in zip(rows, [*bars, ""], strict=True)]
    page.table(barred, (*head, ""), elastic=0)
    page.line("Cost is the host's estimate, or by your `prices`. It is not your bill.", "dim")
    if whole.unpriced:
        page.line(f"+? leaves out what has no price: {count(whole.unpriced, 'request')}.", "yellow")
    page.line(f"Moves: {whole.cheaper:,} to a cheaper model, {whole.dearer:,} to a dearer one.")


def _cells(total: Total) -> tuple[str, ...]:
    return (
        total.name or "(none)",
        *(f"{number:,}" for number in (total.subagents, total.requests)),
        *map(compact, (total.tokens, total.cache_read)),
        describe_cost(total.cost, total.unpriced),
    )
