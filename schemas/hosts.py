"""What differs between hosts, as data. Each has a record here and a folder under `hooks/`."""

from typing import Literal, NamedTuple

Fault = Literal["not served", "too small", "limited or down", "refusing the request"]
"""A failure that another model could get past. After the last, only a move of ours is undone."""


class Family(NamedTuple):
    name: str
    price: int
    """Its place from the cheapest up."""
    is_on: bool
    color: str
    """A key of the host's theme, so that it suits light and dark alike."""


class Generation(NamedTuple):
    ids: str
    """A regular expression."""
    efforts: tuple[str, ...]
    needs_input: bool = False
    """Effort travels in a message, which counts only along with new input."""
    is_aliased: bool = False
    """Its family's alias means it. Older generations have rate limits of their own."""


class Host(NamedTuple):
    name: str
    """Also its folder."""
    title: str
    word: str
    """For `--host`, and its table in a settings file."""
    families: tuple[Family, ...]
    """In the order in which they are shown. Without any, each process lists its own models."""
    levels: tuple[str, ...]
    """Of effort, lowest first."""
    default_model: str
    default_effort: str
    generations: tuple[Generation, ...]
    """The first that matches counts."""
    id_prefix: str
    """What the full ids of its maker's own models hold."""
    chooses: tuple[str, ...]
    """Words for a model whose meaning only the host knows."""
    faults: tuple[tuple[str, Fault | None], ...]
    """Regular expressions for its words for a failed request. The first that matches counts."""
    default_type: str
    fork_type: str
    workflow_type: str
    project_files: tuple[str, ...]
    listing_entry: str
    """How an entry of its listing of skills starts, with a group for each of its names."""
    listing_end: str
    """A regular expression for what follows the last entry."""
    type_entry: str = "(?!)"
    """A whole entry of its listing of agent types, with groups for its name and description."""
    types_gone: str = "(?!)"
    """That listing's lines for the types that have ceased to be, as a group."""
    thrifty_effort: str = "medium"
    ranks: tuple[str, ...] = ()
    """Regular expressions for the listed models whose order of price is known, cheapest first."""
    level_spellings: tuple[tuple[str, str], ...] = ()
    """Its own word for a level and ours, where its own would be misread."""
    lacks: tuple[str, ...] = ()
    """The settings that mean nothing in it."""
    type_parts: str = ""
    """What separates the parts of an agent type, each of which is a name of its own."""
    binds_lines: bool = True
    """A fork keeps its parent's model, and a pin passes from parent to child."""
    shares_output: bool = False
    """It sends a command's output to its provider."""

    @property
    def lists_models(self) -> bool:
        return not self.families

    @property
    def aliases(self) -> tuple[str, ...]:
        return tuple(family.name for family in self.families)


_LEVELS = ("low", "medium", "high", "xhigh", "max")
_ANY = "(opus|sonnet|haiku|fable)"
_NO_SUCH_MODEL = (
    r"issue with the selected model|is not available (with|on|for|in|to) |not a valid model"
    r"|(invalid|unknown|unsupported|no such|access( to)?( the| this)?) model\b|model_not_found"
    r"|\bmodel( \S+)? is not supported|\bmodel\b(?! does not support).{0,120}?"
    r"(is invalid|not (found|exist|available|allowed|enabled)|no longer|deprecated|retired)"
)
_LIMITED_OR_DOWN = (
    r"\b429\b|overloaded|high (demand|load)|timed out|limiting|rate.?limit|credit"
    r"|(hit|reached) your .{0,40}(limit|budget)|(extra|out of) usage|server(.side issue| error)"
)

CLAUDE_CODE = Host(
    "claude_code",
    "Claude Code",
    "claude",
    families=(
        Family("opus", 2, True, "claude"),
        Family("sonnet", 1, False, "suggestion"),
        Family("haiku", 0, True, "success"),
        Family("fable", 3, False, "merged"),
    ),
    levels=_LEVELS,
    default_model="opus",
    default_effort="medium",
    generations=(
        Generation(r"opus-4[-.]5(?!\d)", _LEVELS[:3]),
        Generation(r"(opus|sonnet)-4[-.]6(?!\d)", (*_LEVELS[:3], "max")),
        Generation(rf"claude-[23]|{_ANY}-4(?![-.][7-9](?!\d))", ()),
        Generation(rf"{_ANY}-(4|5(?![-.][1-9](?!\d)))", _LEVELS),
        Generation(r"((opus|sonnet)-5[-.][1-5]|fable-5[-.]1)(?!\d)", _LEVELS, needs_input=True),
        Generation(rf"^{_ANY}$|{_ANY}-\d", _LEVELS, needs_input=True, is_aliased=True),
        Generation("", _LEVELS, is_aliased=True),
    ),
    id_prefix="claude-",
    chooses=("inherit", "default", "best", "opusplan"),
    faults=(
        (r"^prompt is too long", "too small"),
        (r"API Error: (402|408|429|5\d\d)\b", "limited or down"),
        (rf"API Error: 40[34]\b|{_NO_SUCH_MODEL}", "not served"),
        (r"(usage|spend\w*).?limit|quota|budget.{0,20}exceed", "limited or down"),
        (r"API Error: \d{3}\b", None),
        (_LIMITED_OR_DOWN, "limited or down"),
    ),
    default_type="general-purpose",
    fork_type="fork",
    workflow_type="workflow-subagent",
    project_files=(".claude/subagent-models.toml",),
    listing_entry=r"(?m)^- (\S+?)(?: \(([^\n)]{1,256})\))?(?:: |$)",
    listing_end=r"(\n</system-reminder>)?\Z",
    type_entry=r"(?ms)^- ([^\n]{1,256}?): (.*?) \(Tools: [^\n]*\)(?=\n- |\n\n|\n</|\Z)",
    types_gone=r"agent types are no longer available:((?:\n- .*)+)",
)

DEEPSEEK = Host(
    "deepseek",
    "DeepSeek Harness",
    "dsh",
    families=(),
    levels=("no-thinking", "minimal", *_LEVELS),
    default_model="auto",
    default_effort="inherit",
    generations=CLAUDE_CODE.generations,  # it can run those models too
    id_prefix="deepseek-",
    chooses=("inherit",),
    faults=(
        (r"^CONTEXT_WINDOW_EXCEEDED", "too small"),
        # Each provider has its own address and key, so another may well answer.
        (r"^(RATE_LIMIT|SERVER|TIMEOUT|TRANSPORT|STREAM_CLOSED|\w*QUOTA)", "limited or down"),
        (r"^(AUTH|\w*CREDENTIAL|NO_ADAPTER|UNKNOWN_MODEL|HTTP_404)", "not served"),
        (rf"^PI_AI_ERROR: .{{0,40}}\b404\b|{_NO_SUCH_MODEL}", "not served"),
        (r"^(?!ABORTED)", "refusing the request"),
    ),
    default_type="subagent",
    fork_type="subagent_fork",
    workflow_type="workflow",
    project_files=(".dsh/subagent-models.toml", *CLAUDE_CODE.project_files),
    listing_entry=r"(?m)^- `([^`\n]+)`()",
    listing_end=r"\n</available_skills>|\Z",
    ranks=(
        r"^(deepseek[^/]*/)?(deepseek-[^/]*)?flash$",
        r"^(deepseek[^/]*/)?(deepseek-[^/]*)?pro$",
    ),
    level_spellings=(("off", "no-thinking"),),
    lacks=("forks", "planPercent", "agentListing"),
    type_parts="/",
    binds_lines=False,
    shares_output=True,
)

HOSTS = {host.name: host for host in (CLAUDE_CODE, DEEPSEEK)}
MAIN = CLAUDE_CODE
"""The host that a message or a setting is for unless it names another."""

SESSION_PREFIX = "session-"
"""A host may start every session's id with it, so it is left out where ids are shown or typed."""
