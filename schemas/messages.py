"""What a session and the daemon say to each other. None of it holds a user's prompt."""

from typing import Any

from .base import Amount, Count, Dollars, Moment, Name, Path, Record, Size, Total
from .environment import Definition, Environment, Whereabouts
from .hosts import MAIN
from .records import Binding, Effort, Entry, Tokens
from .values import Values
from .views import Picker, View
from .wire import Command, Goodbye, Hello, Message, Query, Reply, Seed, Stop, Welcome

STARTING_SECONDS = 15
"""A subagent that has sent no request by then has died unheard, as a teammate's pane can."""


class Call(Query):
    """The Agent tool is being called, which is the one moment its effort can be set."""

    type: Name | None = None
    effort: Name | None = None


class Spawn(Query):
    ticket: Name
    type: Name
    parent_model: Name
    provider: Name = "engine"
    definition: Definition | None = None
    """Absent where it could not be read."""
    model: Name | None = None
    effort: Name | None = None
    parent_effort: Effort | None = None
    effort_replaced: bool = False
    parent: Name | None = None
    fork: bool = False
    workflow: bool = False
    resume: Name | None = None
    wake: bool = False
    """A resume that the host makes by itself, to hand an agent what it was waiting for."""
    workflow_run: Name | None = None
    name: Name | None = None
    description: Name | None = None


class Started(Message):
    """What came of an allowed spawn. Without an agent, it did not start."""

    ticket: Name
    agent: Name | None = None
    model: Name | None = None


class Step(Query):
    """A subagent is about to send a request, with no binding for it or under a limit."""

    agent: Name
    model: Name
    effort: Effort | None = None
    first: bool = False
    """The first request of a run: a spawn's or a resume's."""
    turn: Name = ""
    spawn: Spawn | None = None
    """Repeated, in case whoever allowed it is gone."""
    type: Name | None = None
    """Given for an agent that the host lists but never announced, such as a forked skill."""
    parent: Name | None = None
    parent_model: Name | None = None
    name: Name | None = None
    description: Name | None = None
    repeats: Count = 0
    """How many times running it has made the same tool call."""


class Failed(Query):
    """A subagent's request failed for good."""

    agent: Name
    error: str
    tried: list[Name] = []
    """The models on which this request has failed."""
    compacted: bool = False
    """The host has done what it can to make the history fit."""


class Offer(Query):
    type: Name


class Skill(Query):
    name: Name
    plugin: Name | None = None
    runs: bool = False
    """Its text is about to be used, so this counts as a use."""
    title: Name | None = None
    """The name in its frontmatter."""
    folder: Path | None = None
    """Where it was loaded from, by which the relay tells whose it is."""
    agent: Name | None = None


class Inline(Query):
    """A preloaded skill's shell command is about to run, and the host does not say whose it is."""

    command: str = ""
    """The relay replaces it with `skills`."""
    skills: list[Name] = []
    """Those whose files hold the command."""


class Describe(Query):
    """A skill is about to be listed, where only its description can be changed."""

    name: Name


class Told(Record):
    """What a main conversation believes of the agent types. Its plugin only keeps this."""

    shown: list[Name] = []
    withheld: dict[Name, str] = {}
    """Each with the entry that was cut from a listing, if one was."""


class Listing(Query):
    """The host's list of skills or of agent types, before a model reads it."""

    text: str
    of_agents: bool = False
    agent: Name | None = None
    """The subagent that it is for, and its `type` if no spawn has told that."""
    type: Name | None = None
    told: Told | None = None


class Relist(Query):
    """Has the main conversation to hear of a type that was switched since it was listed?"""

    told: Told
    text: str = ""
    """A listing that it has just been sent whole."""


class Sync(Query):
    """Answered once everything sent before it has been taken in."""


class Counted(Message, kw_only=True):
    """A report that goes into the record exactly once."""

    serial: Count = 0
    """Its number in the relay's spool, if it is there too."""


class Served(Counted):
    """One answered request: what the mod passed on, and what the host says it sent."""

    agent: Name
    tried_model: Name
    model: Name
    tried_effort: Name | None = None
    effort: Effort | None = None
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    usd: Amount | None = None
    """The host's estimate, if it has a price for the model."""
    side: bool = False
    """No step: a compaction, a summary, an advisor or a web tool."""

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.input, self.output, self.cache_read, self.cache_write

    @property
    def tokens(self) -> Tokens:
        return Tokens(*self.counts)


class Done(Counted):
    agent: Name
    how: Name = "answer"
    """Or `aborted`. Anything else is a failure."""


class Cost(Counted):
    """The host's estimate of a subagent's cost so far, from a client whose `served` has none."""

    agent: Name
    usd: Amount


class Window(Record):
    percent: Amount
    resets_at: Moment | None = None


class Plan(Message):
    windows: list[Window]


class Catalog(Message):
    skills: list[Name]
    aliases: dict[Name, Name] = {}
    """From a skill's folder name to the name in its frontmatter, where they differ."""
    types: list[Name] = []


class Viewing(Message):
    agent: Name | None = None
    pages: list[Name] = []
    """The session and the subagents that a web page is open on."""
    rows: Size | None = None
    """That there is room for."""


class Missed(Counted):
    """A decision that the relay made while the daemon was out of reach."""

    entry: Entry


class Spooled(Record):
    """A report in a relay's spool, with all that it takes to count it when the relay is gone."""

    report: Served | Cost | Done | Missed
    time: Moment
    session: Name
    cwd: Path
    where: Whereabouts | None = None
    binding: Binding | None = None
    own: dict[str, Any] | None = None
    """The session's values, with the first report under its id."""
    previous: Name | None = None
    prices: dict[str, str] = {}
    """With a request that the host did not price."""
    host: Name = MAIN.name


class Ack(Message):
    serial: int


class Verdict(Message):
    """An empty verdict says: go ahead unchanged."""

    id: int = 0
    deny: str | None = None
    wait: bool = False
    """For a slot or for children: ask again after an update. `model` is what it would get."""
    model: Name | None = None
    unless_defined: str | None = None
    """For a spawn whose definition could not be read: its model, if that names none."""
    effort: Name | None = None
    binding: Binding | None = None
    text: str | None = None
    told: Told | None = None


class Cooldown(Record):
    until: float
    stand_ins: list[str]
    """The fallbacks of the session in which it failed. Earlier relays require it."""


class TypeLoad(Record):
    running: int = 0
    tokens_today: Total = 0
    cost_today: Dollars = 0.0


class Load(Record):
    """What all of the user's sessions are using."""

    running: int = 0
    tokens_today: Total = 0
    cooling: dict[str, Cooldown] = {}
    """Models that have failed: a family, or an id of an older generation."""
    now: Moment = 0.0
    cost_today: Dollars = 0.0
    by_type: dict[str, TypeLoad] = {}
    """Only where a limit is narrowed to agent types."""


class Join(Message):
    """Says which session this connection is. Sent again when any of this changes."""

    session: Name
    cwd: Path
    previous: Name | None = None
    """The session that this one was cleared or forked from."""
    draws: bool = False
    running: list[Name] = []
    bindings: list[Binding] = []
    offered: list[Name] = []
    environment: Environment | None = None
    teammate: Name | None = None
    """In a teammate's own pane: its id. `session` is then its lead's."""
    one_shot: bool = False
    """It sees calls and no requests, so it holds no slots and can set a model only by its alias."""
    pid: Count | None = None
    host: Name = MAIN.name
    where: Whereabouts | None = None
    process: Name | None = None
    """Names the host's process. Its slots then outlast this connection while `host_pid` lives."""
    host_pid: Count | None = None
    fresh: bool = False
    """The plugin has just been loaded, so `running` may lack some."""
    starting: list[Spawn] = []
    """Allowed, and yet to send a request."""
    spool: Name | None = None
    own: dict[str, Any] | None = None
    """The session's values, and `load`, as last pushed: for a daemon that has lost its store."""
    load: Load | None = None
    finishes: bool = False
    """The plugin carries out a binding's `finish`."""
    profile: Name | None = None
    """The one that was picked for this run."""


class Policy(Record):
    """The settings in force."""

    settings: Values
    """The first release's, which its relay reads strictly."""
    layers: dict[str, str] = {}
    """Which layer set each value that is not built in."""
    added: Values = {}
    """Those of later releases."""


class Flags(Record):
    """All that a plugin needs to know of the settings."""

    hides_agents: bool = False
    refuses_skills: bool = False
    hidden_skills: str = ""
    """Empty unless skills are dropped from listings, and different whenever others are."""
    reads_plan: bool = False
    checks_steps: bool = False
    """A limit may stop a running subagent, so each request needs a verdict."""
    counts_repeats: bool = False
    trims_listings: bool = False
    """A subagent may be shown fewer skills or agent types than its host lists."""


class Leave(Message):
    """From a plugin: the relay can let this channel go."""


class Update(Message):
    """A push. What it leaves out stays as it was."""

    serial: int = 0
    """Unless zero, to be acknowledged once applied."""
    policy: Policy | None = None
    flags: Flags | None = None
    own: Values | None = None
    hidden_agents: list[str] | None = None
    """For a plugin that hides types as they are offered, as those before 0.3 do."""
    config_rows: dict[str, bool | str] | None = None
    bindings: list[Binding] = []
    view: View | None = None
    toast: str | None = None
    teammate: str | None = None
    lead: Name | None = None
    """To a teammate's pane: the id that its lead's session has now."""
    spawned: int | None = None
    load: Load | None = None
    stored: int | None = None
    """The spool's reports up to this number are in the store."""
    pickers: dict[str, Picker] | None = None
    """Those that have changed, by the page that they are for. The running subagents are at ""."""


OfTypes = Offer | Listing | Relist
Question = Call | Spawn | Step | Failed | OfTypes | Skill | Inline | Describe | Sync
Report = Started | Served | Done | Cost | Plan | Catalog
Up = Hello | Stop | Join | Command | Seed | Viewing | Missed | Ack | Question | Report
Down = Welcome | Goodbye | Reply | Verdict | Update
