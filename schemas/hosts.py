"""What differs between hosts, as data. Each has a record here and a folder under `hooks/`."""

from typing import Literal, NamedTuple

Fault = Literal["not served", "too small", "limited or down"]
"""A failure that another model could get past."""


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
    families: tuple[Family, ...]
    """In the order in which they are shown."""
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
    project_file: str
    listing_entry: str
    """How an entry of its skill listing starts, with a group for each of the skill's names."""
    listing_end: str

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
    project_file=".claude/subagent-models.toml",
    listing_entry=r"(?m)^- (\S+?)(?: \(([^\n)]{1,256})\))?(?:: |$)",
    listing_end="\n</system-reminder>",
)

HOSTS = {host.name: host for host in (CLAUDE_CODE,)}
MAIN = CLAUDE_CODE
"""The host that a message or a setting is for unless it names another."""
