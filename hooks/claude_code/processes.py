"""One Claude Code process, as a relay, a settings hook or a shell can see it."""

import os
import re
from functools import cache
from itertools import islice

from msgspec.structs import replace

from ...machine.paths import as_text
from ...schemas.environment import Definition, Environment
from ...schemas.hosts import CLAUDE_CODE
from ...schemas.messages import Catalog, Inline, Join, Listing, Relist, Served, Skill, Spawn, Step
from ...schemas.wire import Message
from . import command_line, settings
from .charges import Charged, Charges
from .command_line import last
from .folders import claude_dir
from .reading import Json, read_json, short, table, text
from .setup import Setup, definition_of, unpack

MAX_ROWS = 400

_OTHER_CLOUDS = (
    "BEDROCK",
    "VERTEX",
    "FOUNDRY",
    "MANTLE",
    "ANTHROPIC_AWS",
    "ANTHROPIC_GOOGLE_CLOUD",
)


class Facts(Message):
    """From the mod, at the start and after a change. Like `Listed`, it goes no further."""

    root: str
    settings: Json | None = None
    registered: dict[str, Json] = {}


class Listed(Message):
    """From the mod, before a spawn. A teammate's role need not be a type."""

    type: str
    is_teammate: bool = False


NOTES = Facts, Listed, Charged


class HostProcess:
    def __init__(self, pid: int | None, account: str | None = None) -> None:
        self._pid, self._flags = pid, command_line.of_process(pid) if pid else {}
        self._profile: str | None = None
        self._variables = {name: as_text(value) for name, value in os.environ.items()}
        self._config_dir = as_text(os.path.abspath(account or claude_dir()))
        self._started_in: str | None = None
        self._listed: dict[str, Listed] = {}
        self._descriptions: dict[str, str] = {}
        """As the host lists each type, which tells apart two files that claim one name."""
        self._charges = Charges()
        self._setup = Setup("/")
        self.environment = Environment()

    def place(self, joined: Join) -> Join:
        """A teammate's own pane joins its lead's session."""
        cwd = self._setup.root if self._started_in else joined.cwd
        joined = replace(joined, cwd=cwd, environment=self.environment, profile=self._profile)
        id, lead = last(self._flags, "--agent-id"), last(self._flags, "--parent-session-id")
        is_new_pane = id and lead and not joined.teammate
        return replace(joined, teammate=id, session=lead) if is_new_pane else joined

    def take(self, message: Facts | Listed | Charged) -> list[Served]:
        if isinstance(message, Charged):
            return self._charges.take(message)
        if isinstance(message, Listed):
            self._listed[message.type] = message
            return []
        merged = message.settings
        if merged is None:
            merged = settings.from_files(self._config_dir, message.root, self._flags)
        if self._started_in is None:
            self._profile = settings.profile_of_run(
                self._pid, self._config_dir, message.root, self._flags
            )
        self.set_variables(merged)
        self._setup = self._read_setup(message, merged)
        self.environment = self.read_environment(merged)
        return []

    def set_variables(self, holder: Json) -> None:
        """As in the host, they outrank the shell's, and stay when the file no longer has them."""
        for name, value in table(holder.get("env")).items():
            self._variables[name] = str(value)

    def fill_in(self, message: Message) -> None:
        """Adds to a message of the mod's what only the host's files tell."""
        spawn = message.spawn if isinstance(message, Step) else message
        if isinstance(spawn, Spawn):
            self.complete(spawn, spawn.provider)
        elif isinstance(message, Relist | Listing) and message.told:
            self._descriptions.update(re.findall(CLAUDE_CODE.type_entry, message.text))
        elif isinstance(message, Catalog | Inline) or (
            isinstance(message, Skill) and message.folder
        ):
            from . import skill_files

            skill_files.complete(message, self._setup)

    def complete(self, spawn: Spawn, provider: str | None = None) -> None:
        from . import precedence  # the CLI has no use for it

        listed = self._listed.get(spawn.type) or Listed(spawn.type)
        known = self._setup, self.environment, provider, self._descriptions.get(spawn.type)
        precedence.complete(spawn, *known, is_teammate=listed.is_teammate)

    def _get(self, name: str) -> str | None:
        return text(self._variables.get(name))

    def _is_on(self, name: str) -> bool:
        return (self._get(name) or "").lower() in ("1", "true", "yes", "on")

    def _model(self, name: str) -> str | None:
        return None if (model := short(self._get(name))) == "inherit" else model

    def read_environment(self, merged: Json) -> Environment:
        ids = {
            each: self._model(f"ANTHROPIC_DEFAULT_{each.upper()}_MODEL")
            for each in CLAUDE_CODE.aliases
        }
        overrides = _table_of(merged, "modelOverrides")
        advisor = last(self._flags, "--advisor") or short(merged.get("advisorModel"))
        return Environment(
            aliases={family: id for family, id in ids.items() if id},
            subagent_model=self._setup.subagent_model,
            forced=self._setup.forced,
            overrides={model: id for model, value in overrides.items() if (id := short(value))},
            advisor=None if self._is_on("CLAUDE_CODE_DISABLE_ADVISOR_TOOL") else advisor,
            max_effort=short(merged.get("maxEffortLevel")),
            plain_effort=self._is_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"),
            setup=self._setup.pack(),
        )

    def _read_setup(self, facts: Facts, merged: Json) -> Setup:
        flags = self._flags
        started_in = self._started_in = self._started_in or facts.root

        def placed(names: list[str]) -> list[str]:
            whole = (os.path.join(started_in, os.path.expanduser(name)) for name in names if name)
            return list(map(os.path.normpath, whole))

        more_plugins = (self._get("CLAUDE_CODE_PLUGIN_DIRS") or "").split(os.pathsep)
        is_elsewhere = any(self._is_on(f"CLAUDE_CODE_USE_{cloud}") for cloud in _OTHER_CLOUDS)
        return Setup(
            facts.root,
            home=as_text(os.path.expanduser("~")),
            config_dir=self._config_dir,
            sources=tuple(settings.sources(flags)),
            added_dirs=placed(flags.get("--add-dir", [])),
            plugin_dirs=placed([*flags.get("--plugin-dir", []), *more_plugins]),
            plugins_home=self._get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or f"{self._config_dir}/plugins",
            enabled_plugins=list(_table_of(merged, "enabledPlugins")),
            temp_dir=self._get("CLAUDE_CODE_TMPDIR") or self._get("TMPDIR") or "/tmp",
            given=_definitions(settings.given(flags, "--agents", started_in)),
            registered=_definitions(facts.registered),
            subagent_model=self._model("CLAUDE_CODE_SUBAGENT_MODEL"),
            workflow_model=self._model("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL"),
            forced=self._is_on("CLAUDE_CODE_SUBAGENT_MODEL_FORCE"),
            caps_explore=not (
                is_elsewhere or self._is_on("CLAUDE_CODE_DISABLE_EXPLORE_INHERIT_CAP")
            ),
        )


def _table_of(merged: Json, key: str) -> Json:
    rows = (
        (name, value) for name, value in table(merged.get(key)).items() if value and short(name)
    )
    return dict(islice(rows, MAX_ROWS))


def _definitions(by_type: Json) -> dict[str, Definition]:
    return {type: definition_of(table(fields)) for type, fields in by_type.items()}


def of_relay() -> HostProcess:
    """Knows no settings until it takes the mod's facts."""
    host = HostProcess(os.getppid())
    host.environment = host.read_environment({})
    return host


@cache
def of_hook() -> HostProcess:
    pid = os.getenv("CLAUDE_PID", "")  # a shell stands between the host and its hook
    host = HostProcess(int(pid) if pid.isdecimal() else None)
    host.take(Facts(as_text(os.getenv("CLAUDE_PROJECT_DIR") or os.getcwd())))
    return host


def of_shell(folder: str, account: str | None = None) -> HostProcess:
    """The one that plain `claude` would start from this shell."""
    host = HostProcess(None, account)
    host.set_variables(
        read_json(f"{os.getenv('CLAUDE_CONFIG_DIR') or os.path.expanduser('~')}/.claude.json")
    )
    host.take(Facts(folder))
    return host


def complete(spawn: Spawn, environment: Environment, folder: str) -> None:
    """As the relay of a process with this environment would."""
    from . import precedence

    precedence.complete(spawn, replace(unpack(environment.setup, folder), root=folder), environment)


def agent_types(environment: Environment, folder: str) -> list[str]:
    from . import definitions

    return definitions.every_type(replace(unpack(environment.setup, folder), root=folder))
