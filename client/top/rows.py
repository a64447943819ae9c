"""The tree of sessions and subagents: kept from frames, sorted, filtered and set in columns."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from ...schemas.board import Frame, Session, Subagent, Summary
from ...schemas.dates import age
from ...schemas.text import compact, dollars, pad, shorten

_SETTLING_SECONDS = 10
"""A rate over less than this is noise."""
_MOST_INDENT = 12


def rate(subagent: Subagent, now: float) -> float:
    return 60 * subagent.run_cost / max(now - subagent.began, _SETTLING_SECONDS)


ORDERS: dict[str, Callable[[Subagent, float], float | str]] = {
    "age": lambda each, now: each.began or now,
    "cost": lambda each, _: -(each.cost or 0),
    "$/min": lambda each, now: -rate(each, now),
    "tokens": lambda each, _: -each.tokens,
    "name": lambda each, _: each.name.lower(),
    "model": lambda each, _: each.model.lower(),
}


class Row(NamedTuple):
    session: Session
    subagent: Subagent | None = None
    branch: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.session.id, self.subagent.id if self.subagent else ""


class Board:
    def __init__(self) -> None:
        self.summary = Summary()
        self._sessions: list[Session] = []
        self._subagents: dict[tuple[str, str], Subagent] = {}

    def take(self, frame: Frame) -> None:
        self.summary = frame.summary or self.summary
        self._sessions = self._sessions if frame.sessions is None else frame.sessions
        self._subagents |= {(each.session, each.id): each for each in frame.changed}
        for key in frame.gone:
            self._subagents.pop(key, None)

    @property
    def is_busy(self) -> bool:
        return bool(self._subagents)

    def rows(self, order: str, filter: str, now: float) -> list[Row]:
        """Sessions come in the order of their first subagent. A filter flattens what it parts."""
        words, titles = filter.lower().split(), {each.id: each.title for each in self._sessions}

        def matches(*texts: str) -> bool:
            text = " ".join(texts).lower() if words else ""
            return all(word in text for word in words)

        every = self._subagents.items()
        kept = {
            k: s
            for k, s in every
            if matches(s.name, s.model, s.effort, s.id, titles.get(s.session, ""))
        }
        children: dict[tuple[str, str | None], list[Subagent]] = defaultdict(list)
        places: dict[str, int] = {}
        for each in sorted(kept.values(), key=lambda each: ORDERS[order](each, now)):
            has_parent = (each.session, each.parent or "") in kept
            children[each.session, each.parent if has_parent else None].append(each)
            places.setdefault(each.session, len(places))

        def under(session: Session) -> Iterator[Row]:
            yield Row(session)
            waiting = [("", iter(children[session.id, None]), children[session.id, None])]
            while waiting:
                indent, rest, siblings = waiting[-1]
                if (each := next(rest, None)) is None:
                    waiting.pop()
                    continue
                branch, stem = ("└ ", "  ") if each is siblings[-1] else ("├ ", "│ ")
                yield Row(session, each, indent + branch)
                if own := children.get((session.id, each.id)):
                    waiting.append(((indent + stem)[:_MOST_INDENT], iter(own), own))

        shown = (each for each in self._sessions if each.id in places or matches(each.title))
        ordered = sorted(shown, key=lambda each: places.get(each.id, len(places)))
        return [row for session in ordered for row in under(session)]


def columns(cells: tuple[str, ...], width: int) -> str:
    """The name takes what the others leave."""
    name, model, effort, *numbers = cells
    for_model, for_effort = (24, 11) if width >= 110 else (12, 8)
    fixed = [pad(shorten(model, for_model), for_model), pad(effort[:for_effort], for_effort)]
    fixed += (number.rjust(to) for number, to in zip(numbers, (7, 8, 8, 4), strict=True))
    rest = " ".join(fixed if width >= 72 else [*fixed[:2], fixed[3]])  # or else only the cost
    room = max(width - 1 - cell_len(rest), 8)
    return f"{pad(_cut(name, room), room)} {rest}"


def _cut(text: str, most: int) -> str:
    return text if cell_len(text) <= most else set_cell_size(text, most - 1) + "…"


def heading(order: str, width: int) -> str:
    names = "name", "model", "effort", "tokens", "cost", "$/min", "age"
    return columns(tuple(name + "▾" * (name == order) for name in names), width)


def line(row: Row, width: int, now: float) -> str:
    if (each := row.subagent) is None:
        waiting = f" · {row.session.waiting:,} waiting" * bool(row.session.waiting)
        return _cut(row.session.title + waiting, width)
    cells = (
        row.branch + "finishing: " * each.is_finishing + each.name,
        each.model,
        each.effort,
        compact(each.tokens),
        *(("-", "-") if each.cost is None else map(dollars, (each.cost, rate(each, now)))),
        age(each.began or now, now).replace("now", "<1m"),
    )
    return columns(cells, width)
