"""The one table of settings. Grammar, help, files, /config rows and the bar all come from it."""

from functools import cache
from typing import NamedTuple

from msgspec import Struct

from . import values
from .errors import UsageError, unknown
from .hosts import HOSTS, MAIN, Host
from .values import SWITCH, Kind, Value, Values, choice, fold, level_or

LOWER, ADD, CHEAPER = "lower", "add", "cheaper"
FOR_ALL_TYPES = "disabledAgents", "staleDays", "rules", "prices", "profile"
"""The settings that `--type` cannot narrow."""


class Setting(NamedTuple):
    name: str
    kind: Kind
    default: Value
    label: str
    help: str
    project: Value | None = None
    """What a project's file may do: set this value, `LOWER` it, `ADD`, or name a `CHEAPER`."""

    def read(self, raw: object) -> Value:
        try:
            return self.kind.read(raw)
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None


# fmt: off
def _switches(host: Host) -> tuple[Setting, ...]:
    if host.lists_models:
        return (Setting("disabledModels", values.MODEL_NAMES, [], "Turned-off models",
                        "Models that subagents do not run on; a later !MODEL exempts one", ADD),)
    switch = SWITCH._replace(is_model=True)
    return (
        *(Setting(family.name, switch, family.is_on, family.name.title(),
                  f"Let subagents run on {family.name.title()}", False)
          for family in host.families),
        Setting("otherModels", switch, True, "Other models",
                "Let subagents run on ids of no known family", False),
    )


def _rows(host: Host) -> tuple[Setting, ...]:
    default = values.model(host, *[host.default_model] * host.lists_models)
    return (
        *_switches(host),
        Setting("defaultModel", default, host.default_model, "Default model",
                "Where a subagent goes when its model is off", CHEAPER),
        Setting("effort", level_or("inherit", host), host.default_effort, "Effort",
                "The effort of every subagent request", CHEAPER),
        Setting("offAction", choice("move", "deny"), "move", "When a model is off",
                "What happens to a spawn that names a turned-off model", "deny"),
        Setting("applyToRunning", SWITCH, True, "Apply to running",
                "Effort changes reach subagents that are already running"),
        Setting("pin", values.model(host, "off", values.PARENT), "off", "Pinned model",
                "Run every new subagent and its descendants on this model, or on its parent's",
                CHEAPER),
        Setting("disabledAgents", values.NAMES, [], "Turned-off agent types",
                "Agent types that are hidden and refused; a later !NAME exempts one", ADD),
        Setting("disabledSkills", values.NAMES, [], "Turned-off skills",
                "Skills that do not run; a later !NAME exempts one", ADD),
        Setting("hideOffSkills", SWITCH, False, "Hide turned-off skills",
                "Also drop turned-off skills from new listings", True),
        Setting("staleDays", values.DAYS, 14, "Skill unused after (days)",
                "Days after which a skill counts as unused"),
        Setting("rules", values.rules(host), {}, "Rules by agent type",
                "A model, an effort or both for the types that match", CHEAPER),
        Setting("maxEffort", level_or("off", host), "off", "Effort ceiling",
                "A ceiling over every other source of effort", LOWER),
        Setting("forks", choice("allow", "deny"), "allow", "Forks of turned-off models",
                "Whether a parent on a turned-off model may fork", "deny"),
        Setting("maxRunning", values.LIMIT, "off", "Most running at once",
                "Subagents at once, across all sessions", LOWER),
        Setting("maxSpawns", values.LIMIT, "off", "Most spawns per session",
                "Subagents in total, for each session", LOWER),
        Setting("dailyTokens", values.LIMIT, "off", "Daily token budget",
                "Subagent tokens per day, across all sessions", LOWER),
        Setting("planPercent", values.PERCENT, "off", "Plan budget (percent)",
                "How much of a plan usage window may be used", LOWER),
        Setting("overBudget", values.model(host, "deny"), "deny", "Over budget",
                "Past a budget, refuse and finish subagents, or run them on this model", CHEAPER),
        Setting("paused", SWITCH, False, "Paused", "Refuse every new spawn", True),
        Setting("fallback", values.models(host), [], "Fallback models",
                "Where a subagent carries on when its model is limited, down or not served",
                CHEAPER),
        Setting("sessionCost", values.COST, "off", "Session cost budget",
                "Subagents' estimated cost, for each session", LOWER),
        Setting("dailyCost", values.COST, "off", "Daily cost budget",
                "Subagents' estimated cost per day, across all sessions", LOWER),
        Setting("maxAgentCost", values.COST, "off", "Most cost of one subagent",
                "The estimated cost of one subagent's run", LOWER),
        Setting("maxAgentTokens", values.LIMIT, "off", "Most tokens of one subagent",
                "The tokens of one subagent's run", LOWER),
        Setting("maxAgentRequests", values.LIMIT, "off", "Most requests of one subagent",
                "The requests of one subagent's run", LOWER),
        Setting("maxAgentMinutes", values.MINUTES, "off", "Most minutes of one subagent",
                "The minutes of one subagent's run", LOWER),
        Setting("maxRepeats", values.LIMIT, "off", "Most repeats of a tool call",
                "The same tool call with the same input, this many times running", LOWER),
        Setting("maxDepth", values.LIMIT, "off", "Deepest nesting",
                "Levels of subagents; at 1, none starts another", LOWER),
        Setting("prices", values.PRICES, {}, "Prices",
                "Dollars a million tokens, for models that the host does not price"),
        Setting("skillListing", values.LISTING, "on", "Skills shown to subagents",
                "The skills that a subagent is shown; one that it names still runs", LOWER),
        Setting("agentListing", values.LISTING, "on", "Agent types shown to subagents",
                "The agent types that a subagent is shown", LOWER),
        Setting("profile", values.PROFILE, "off", "Profile",
                "Values laid over the defaults: thrifty raises nothing, observe only logs"),
    )
# fmt: on


@cache
def _by_spelling(host_name: str) -> dict[str, Setting]:
    host = HOSTS[host_name]
    return {fold(row.name): row for row in _rows(host) if row.name not in host.lacks}


@cache
def _built_in(host_name: str) -> Values:
    return {row.name: row.default for row in _by_spelling(host_name).values()}


def table(host: Host) -> list[Setting]:
    return list(_by_spelling(host.name).values())


def built_in(host: Host) -> Values:
    return _built_in(host.name)


def every() -> list[Setting]:
    """Each name once, as the first host that has it has it."""
    rows = (row for host in HOSTS.values() for row in table(host))
    return [row for row in rows if row is find_anywhere(row.name)]


FIRST_RELEASE = list(built_in(MAIN))[: list(built_in(MAIN)).index("fallback") + 1]
"""A new row goes after these."""


class Settings(Struct, frozen=True, rename="camel"):
    """The rows that the policy reads by name, typed."""

    default_model: str
    effort: str
    off_action: str
    apply_to_running: bool
    pin: str
    disabled_agents: list[str]
    disabled_skills: list[str]
    hide_off_skills: bool
    stale_days: int
    max_effort: str
    over_budget: str
    paused: bool
    fallback: list[str]
    max_depth: int | str
    profile: str
    forks: str = "allow"
    disabled_models: list[str] = []


def find(word: str, host: Host) -> Setting | None:
    return _by_spelling(host.name).get(fold(word))


def find_anywhere(word: str) -> Setting | None:
    return next(filter(None, (find(word, host) for host in HOSTS.values())), None)


def named(word: str, host: Host) -> Setting:
    if setting := find(word, host):
        return setting
    for other in (each for each in HOSTS.values() if find(word, each)):
        raise UsageError(f"{word} is a setting of {other.title} ({other.word}) alone.")
    raise unknown("a setting", word, built_in(host))
