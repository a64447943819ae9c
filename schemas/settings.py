"""The one table of settings. Grammar, help, files, /config rows and the bar all come from it."""

from typing import Literal, NamedTuple

from msgspec import Struct

from . import values
from .errors import UsageError, unknown
from .values import EFFORTS, LEVELS, SWITCH, Kind, Value, Values, choice, fold, model_or


class Setting(NamedTuple):
    name: str
    kind: Kind
    default: Value
    label: str
    help: str

    def read(self, raw: object) -> Value:
        try:
            return self.kind.read(raw)
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None


# fmt: off
TABLE = (
    Setting("opus", SWITCH, True, "Opus", "Let subagents run on Opus"),
    Setting("sonnet", SWITCH, False, "Sonnet", "Let subagents run on Sonnet"),
    Setting("haiku", SWITCH, True, "Haiku", "Let subagents run on Haiku"),
    Setting("fable", SWITCH, False, "Fable", "Let subagents run on Fable"),
    Setting("otherModels", SWITCH, True, "Other models",
            "Let subagents run on ids of no known family"),
    Setting("defaultModel", values.MODEL, "opus", "Default model",
            "Where a subagent goes when its model is off"),
    Setting("effort", choice(*EFFORTS), "medium", "Effort",
            "The effort of every subagent request"),
    Setting("offAction", choice("move", "deny"), "move", "When a model is off",
            "What happens to a spawn that names a turned-off model"),
    Setting("applyToRunning", SWITCH, True, "Apply to running",
            "Effort changes reach subagents that are already running"),
    Setting("pin", model_or("off"), "off", "Pinned model",
            "Run every new subagent and its descendants on this model"),
    Setting("disabledAgents", values.NAMES, [], "Turned-off agent types",
            "Agent types that are hidden and refused; a later !NAME exempts one"),
    Setting("disabledSkills", values.NAMES, [], "Turned-off skills",
            "Skills that do not run; a later !NAME exempts one"),
    Setting("hideOffSkills", SWITCH, False, "Hide turned-off skills",
            "Also drop turned-off skills from new listings"),
    Setting("staleDays", values.DAYS, 14, "Skill unused after (days)",
            "Days after which a skill counts as unused"),
    Setting("rules", values.RULES, {}, "Rules by agent type",
            "A model, an effort or both for the types that match"),
    Setting("maxEffort", choice("off", *LEVELS), "off", "Effort ceiling",
            "A ceiling over every other source of effort"),
    Setting("forks", choice("allow", "deny"), "allow", "Forks of turned-off models",
            "Whether a parent on a turned-off model may fork"),
    Setting("maxRunning", values.LIMIT, "off", "Most running at once",
            "Subagents at once, across all sessions"),
    Setting("maxSpawns", values.LIMIT, "off", "Most spawns per session",
            "Subagents in total, for each session"),
    Setting("dailyTokens", values.LIMIT, "off", "Daily token budget",
            "Subagent tokens per day, across all sessions"),
    Setting("planPercent", values.PERCENT, "off", "Plan budget (percent)",
            "How much of a plan usage window may be used"),
    Setting("overBudget", model_or("deny"), "deny", "Over budget",
            "Refuse new subagents past a budget, or run them on this model"),
    Setting("paused", SWITCH, False, "Paused", "Refuse every new spawn"),
    Setting("fallback", values.MODELS, [], "Fallback models",
            "Where a subagent carries on when its model is limited, down or not served"),
)
# fmt: on

BUILT_IN: Values = {setting.name: setting.default for setting in TABLE}
_BY_SPELLING = {fold(setting.name): setting for setting in TABLE}

Limit = int | Literal["off"]


class Settings(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A value for every row of the table, typed for the policy."""

    opus: bool
    sonnet: bool
    haiku: bool
    fable: bool
    other_models: bool
    default_model: str
    effort: str
    off_action: str
    apply_to_running: bool
    pin: str
    disabled_agents: list[str]
    disabled_skills: list[str]
    hide_off_skills: bool
    stale_days: int
    rules: dict[str, str]
    max_effort: str
    forks: str
    max_running: Limit
    max_spawns: Limit
    daily_tokens: Limit
    plan_percent: Limit
    over_budget: str
    paused: bool
    fallback: list[str]


def find(word: str) -> Setting | None:
    return _BY_SPELLING.get(fold(word))


def named(word: str) -> Setting:
    if setting := find(word):
        return setting
    raise unknown("a setting", word, BUILT_IN)
