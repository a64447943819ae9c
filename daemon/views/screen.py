"""What a view is drawn from: what one user has opened, and the facts of their session."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...schemas.messages import Load
from ..policy.seat import Seat
from ..policy.session import Session

PANELS = ("agents", "skills", "running")
PAGE = 40
MOST_INLINE = 16


@dataclass
class Screen:
    is_open: bool = False
    panel: str | None = None
    more: bool = False
    by_recency: bool = False
    unused_after: int | None = None
    shown: dict[tuple[str | None, str], int] = field(
        default_factory=dict[tuple[str | None, str], int]
    )
    """By panel and group: how many rows show, once the user has pressed anything there."""
    viewing: str | None = None
    """The subagent whose transcript is on screen."""
    pages: list[str] = field(default_factory=list[str])
    """The session and the subagents that a web page is open on."""
    rows: int | None = None
    """That the bar has room for."""
    filter: str = ""
    refusals: int = 0
    """A menu keeps showing a pick until its key changes, so this is part of each key."""


class Facts(NamedTuple):
    """The costly ones are functions, as a closed bar needs none of them."""

    state: Session
    seat: Seat
    differs: list[str]
    """The session's own values that are not the defaults."""
    problems: list[str]
    teammate: str | None
    agents: Callable[[], list[str]]
    skills: Callable[[], dict[str, float]]
    load: Callable[[], Load]
