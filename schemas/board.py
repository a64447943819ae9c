"""What `top` is fed: each frame holds what has changed since the last."""

from .base import Constant, Record


class Subagent(Constant, frozen=True):
    id: str
    session: str
    parent: str | None
    name: str
    model: str
    effort: str
    tokens: int
    cost: float | None
    began: float
    run_cost: float
    is_finishing: bool


class Session(Record):
    id: str
    host: str
    title: str
    is_paused: bool
    waiting: int
    models: list[str]
    efforts: list[str]


class Budget(Record):
    text: str
    share: float
    warns: bool


class Summary(Record):
    headline: str = ""
    is_paused: bool = False
    budgets: list[Budget] = []
    spend: list[float] = []
    """In each quarter of an hour since midnight."""
    decisions: list[str] = []


class Frame(Record):
    summary: Summary | None = None
    sessions: list[Session] | None = None
    changed: list[Subagent] = []
    gone: list[tuple[str, str]] = []
    """Each as its session and its id."""
