"""What is known of sessions and subagents, as it travels."""

from msgspec import field

from .base import Constant, Count, Moment, Name, Record

Effort = Name | Count
"""A level, or a thinking budget that the host was given as a number."""


class Reason(Constant, frozen=True):
    rule: Name
    layer: Name = "host"

    def __str__(self) -> str:
        return self.rule if self.layer == "host" else f"{self.rule} ({self.layer})"


class Origin(Constant, frozen=True):
    """What a subagent would have run on without us."""

    model: Name | None = None
    """Absent where a pin or a rule replaced a model that only the host knew."""
    inherited: bool = False
    """Nothing named a model for it, so it would have had its parent's."""
    dearest: Name | None = None
    """It started past a budget, on this model, and may not get a dearer one."""


class Finish(Record):
    """An order to report and stop."""

    reason: Reason
    note: str
    """For the subagent."""
    notice: str
    """For its parent."""
    since: Moment
    requests: Count
    """How many more it may send."""
    until: Count | None = None
    """Once it has been told: the count of its run's requests at which it is ended."""
    cuts: bool = False
    """A request in flight is cut off."""
    is_over: bool = False
    """It did not report in time."""


class Binding(Record):
    """The model and effort of one subagent, and what they were derived from."""

    id: Name
    type: Name
    model: Name
    model_reason: Reason
    host_model: Name
    """What the host would send. The binding holds until this or `host_effort` changes."""
    host_effort: Effort | None = None
    effort: Name | None = None
    effort_reason: Reason | None = None
    parent: Name | None = None
    role: Name | None = None
    """The type whose rules it follows. A fork of the main conversation follows none."""
    asked_model: Name | None = None
    asked_effort: Effort | None = None
    own_effort: Name | None = None
    """Set by the user for this subagent alone."""
    pinned: bool = False
    moved: bool = False
    origin: Origin = Origin()
    effective: Name | None = None
    """What the host makes of `effort` on this model: perhaps a lower level, or none."""
    revision: Count = 0
    """Of two copies, the one with the higher is the newer."""
    needs_input: bool = False
    """This model takes a new effort only along with new input."""
    own_model: bool = False
    """The user chose its model, for this subagent alone."""
    depth: Count = 1
    workflow: Name | None = None
    began: Moment = 0.0
    """Its present run, which a resume starts anew."""
    finish: Finish | None = None
    name: Name | None = None
    description: Name | None = None
    """It may quote a prompt, so neither it nor `name` is ever written to a file."""
    is_fitted: bool = False
    """The plugin sends `effective` itself, as its host would fail on a level that is lacking."""
    parent_model: Name | None = None

    @property
    def subject(self) -> str:
        """The type whose settings it is under."""
        return self.role or self.type


class Run(Record):
    """What a subagent has spent since it was spawned or resumed."""

    began: float = 0.0
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0


class Agent(Record):
    """A binding, and what its requests really were."""

    binding: Binding
    has_run: bool = False
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0
    tried_effort: str | None = None
    sent_model: str | None = None
    sent_effort: Effort | None = None
    unpriced: int = 0
    """The requests that `cost` lacks."""
    run: Run = field(default_factory=Run)


class Entry(Record):
    """One line of the log. It never holds a prompt or a task description."""

    event: Name
    key: Name = ""
    """Entries with the same key are one event, reported twice."""
    time: Moment = 0.0
    session: Name | None = None
    agent: Name | None = None
    type: Name | None = None
    asked_model: Name | None = None
    asked_effort: Effort | None = None
    model: Name | None = None
    effort: Name | None = None
    served_model: Name | None = None
    served_effort: Effort | None = None
    reason: Reason | None = None
    effort_reason: Reason | None = None
    differs: bool = False
    exception: bool = False
    offline: bool = False
    by: Name | None = None
    text: str | None = None
    ending: Name | None = None
    requests: int | None = None
    tokens: int | None = None
    cost: float | None = None
    unpriced: int = 0
    expected: bool = False
    """It was served just what the entry before it decided."""


class Tokens(Record):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def counted(self) -> int:
        """Cache reads are left out: they repeat the whole history on every request."""
        return self.input + self.cache_write + self.output


def known_cost(cost: float | None, unpriced: int) -> float | None:
    """None if nothing in it had a price, which must not pass for zero."""
    return None if unpriced and not cost else cost or 0.0
