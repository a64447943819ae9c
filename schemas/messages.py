"""What a session and the daemon say to each other. None of it holds a user's prompt."""

from .environment import Definition, Environment
from .records import Binding, Effort, Entry, Policy
from .views import View
from .wire import Command, Goodbye, Hello, Message, Query, Record, Reply, Seed, Welcome


class Join(Message):
    """Says which session this connection is. Sent again when the session's id changes."""

    session: str
    cwd: str
    previous: str | None = None
    """The session that this one was cleared or forked from."""
    draws: bool = False
    running: list[str] = []
    bindings: list[Binding] = []
    offered: list[str] = []
    policy: Policy | None = None
    """The last that the mod was given, for a relay that cannot reach the daemon."""
    environment: Environment | None = None
    teammate: str | None = None
    """In a teammate's own pane: its id. `session` is then its lead's."""
    one_shot: bool = False
    pid: int | None = None


class Call(Query):
    """The Agent tool is being called, which is the one moment its effort can be set."""

    type: str | None = None
    effort: str | None = None


class Spawn(Query):
    ticket: str
    type: str
    parent_model: str
    provider: str = "engine"
    definition: Definition | None = None
    """Absent where it could not be read."""
    model: str | None = None
    effort: str | None = None
    parent_effort: Effort | None = None
    effort_replaced: bool = False
    parent: str | None = None
    fork: bool = False
    workflow: bool = False
    resume: str | None = None
    wake: bool = False
    """A resume that the host makes by itself, to hand an agent what it was waiting for."""


class Started(Message):
    """What came of an allowed spawn. Without an agent, it did not start."""

    ticket: str
    agent: str | None = None
    model: str | None = None


class Step(Query):
    """A subagent is about to send a request for which the mod holds no binding."""

    agent: str
    model: str
    effort: Effort | None = None
    first: bool = False
    """The first request of a run: a spawn's or a resume's."""
    turn: str = ""
    spawn: Spawn | None = None
    """Repeated, in case whoever allowed it is gone."""
    type: str | None = None
    """Given for an agent that the host lists but never announced, such as a forked skill."""
    parent: str | None = None
    parent_model: str | None = None


class Failed(Query):
    """A subagent's request failed for good."""

    agent: str
    error: str
    tried: list[str] = []
    """The models on which this request has failed."""


class Offer(Query):
    type: str


class Skill(Query):
    name: str
    plugin: str | None = None
    runs: bool = False
    """Its text is about to be used, so this counts as a use."""
    title: str | None = None
    """The name in its frontmatter."""
    folder: str | None = None
    """Where it was loaded from, by which the relay tells whose it is."""


class Inline(Query):
    """A preloaded skill's shell command is about to run, and the host does not say whose it is."""

    command: str = ""
    """The relay replaces it with `skills`."""
    skills: list[str] = []
    """Those whose files hold the command."""


class Describe(Query):
    """A skill is about to be listed, where only its description can be changed."""

    name: str


class Listing(Query):
    """The host's list of skills, before a model reads it."""

    text: str


class Sync(Query):
    """Answered once everything sent before it has been taken in."""


class Served(Message):
    """One answered request: what the mod passed on, and what the host says it sent."""

    agent: str
    tried_model: str
    model: str
    tried_effort: str | None = None
    effort: Effort | None = None
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Done(Message):
    agent: str


class Cost(Message):
    """The host's estimate of what a subagent has cost so far, in US dollars."""

    agent: str
    usd: float


class Window(Record):
    percent: float
    resets_at: float | None = None


class Plan(Message):
    windows: list[Window]


class Catalog(Message):
    skills: list[str]
    aliases: dict[str, str] = {}
    """From a skill's folder name to the name in its frontmatter, where they differ."""


class Viewing(Message):
    agent: str | None = None


class Missed(Message):
    """A decision that the relay made while the daemon was out of reach."""

    entry: Entry


class Ack(Message):
    serial: int


class Verdict(Message):
    """An empty verdict says: go ahead unchanged."""

    id: int = 0
    deny: str | None = None
    wait: bool = False
    """No slot is free: ask again after the next update. `model` is what it would get."""
    model: str | None = None
    unless_defined: str | None = None
    """For a spawn whose definition could not be read: its model, if that names none."""
    effort: str | None = None
    binding: Binding | None = None
    text: str | None = None


class Cooldown(Record):
    until: float
    stand_ins: list[str]


class Load(Record):
    """What all of the user's sessions are using."""

    running: int = 0
    tokens_today: int = 0
    cooling: dict[str, Cooldown] = {}
    """Models that have failed: a family, or an id of an older generation."""
    now: float = 0.0


class Update(Message):
    """A push. What it leaves out stays as it was."""

    serial: int = 0
    """Unless zero, to be acknowledged once applied."""
    policy: Policy | None = None
    hidden_agents: list[str] | None = None
    config_rows: dict[str, bool | str] | None = None
    bindings: list[Binding] = []
    view: View | None = None
    toast: str | None = None
    teammate: str | None = None
    spawned: int | None = None
    load: Load | None = None


Question = Call | Spawn | Step | Failed | Offer | Skill | Inline | Describe | Listing | Sync
Report = Started | Served | Done | Cost | Plan | Catalog
Up = Hello | Join | Command | Seed | Viewing | Missed | Ack | Question | Report
Down = Welcome | Goodbye | Reply | Verdict | Update
