"""What is known of sessions and subagents, as it travels and as it is stored."""

from msgspec import field

from .settings import Settings
from .wire import Record

Effort = str | int
"""A level, or a thinking budget that the host was given as a number."""


class Policy(Record):
    """The settings in force for one session."""

    settings: Settings
    layers: dict[str, str] = {}
    """Which layer set each value that is not built in."""


class Reason(Record):
    rule: str
    layer: str = "host"

    def __str__(self) -> str:
        return self.rule if self.layer == "host" else f"{self.rule} ({self.layer})"


class Origin(Record):
    """What a subagent would have run on without us."""

    model: str | None = None
    """Absent where a pin or a rule replaced a model that only the host knew."""
    inherited: bool = False
    """Nothing named a model for it, so it would have had its parent's."""
    dearest: str | None = None
    """It started past a budget, on this model, and may not get a dearer one."""


class Binding(Record):
    """The model and effort of one subagent, and what they were derived from."""

    id: str
    type: str
    model: str
    model_reason: Reason
    host_model: str
    """What the host would send. The binding holds until this or `host_effort` changes."""
    host_effort: Effort | None = None
    effort: str | None = None
    effort_reason: Reason | None = None
    parent: str | None = None
    role: str | None = None
    """The type whose rules it follows. A fork of the main conversation follows none."""
    asked_model: str | None = None
    asked_effort: Effort | None = None
    own_effort: str | None = None
    """Set by the user for this subagent alone."""
    pinned: bool = False
    moved: bool = False
    origin: Origin = field(default_factory=Origin)
    effective: str | None = None
    """What the host makes of `effort` on this model: perhaps a lower level, or none."""
    needs_input: bool = False
    """This model takes a new effort only along with new input."""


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


class Entry(Record):
    """One line of the log. It never holds a prompt or a task description."""

    event: str
    key: str = ""
    """Entries with the same key are one event, reported twice."""
    time: float = 0.0
    session: str | None = None
    agent: str | None = None
    type: str | None = None
    asked_model: str | None = None
    asked_effort: Effort | None = None
    model: str | None = None
    effort: str | None = None
    served_model: str | None = None
    served_effort: Effort | None = None
    reason: Reason | None = None
    effort_reason: Reason | None = None
    differs: bool = False
    exception: bool = False
    offline: bool = False
    by: str | None = None
    text: str | None = None
