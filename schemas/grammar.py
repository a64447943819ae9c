"""The words of `subagent-models` and `/subagent-models`: one table, one parser."""

from typing import NamedTuple

from . import settings
from .errors import UsageError, unknown
from .hosts import HOSTS, MAIN, Host
from .values import fold, read_host

MAX_COMMAND = 100_000

# The value that each option takes; a flag takes none.
OPTIONS = {
    "session": "ID",
    "host": "|".join(host.word for host in HOSTS.values()),
    "agent": "ID",
    "for": "TIME",
    "line": "",
    "json": "",
    "watch": "",
    "follow": "",
    "since": "WHEN",
    "by": "model|type|project|day|session|agent|workflow",
    "all": "",
    "now": "",
    "model": "M",
    "type": "T",
    "parent": "M",
    "effort": "LEVEL",
    "fork": "",
    "root": "DIR",
    "exclude": "TEXT",
    "out": "FILE",
    "config-dir": "DIR",
    "dry-run": "",
    "settings-hooks": "",
    "purge": "",
}


SCOPE = "session", "host"
CHANGE = *SCOPE, "for"
FOR_A_TYPE = *CHANGE, "type"


class Verb(NamedTuple):
    name: str
    arguments: str
    help: str
    options: tuple[str, ...] = SCOPE
    least: int = 0
    most: int = 0
    local: bool = False
    """Runs in the shell's own process, not in the daemon."""

    @property
    def usage(self) -> str:
        options = (f"[--{name} {OPTIONS[name]}".rstrip() + "]" for name in self.options)
        return " ".join(filter(None, (self.name, self.arguments, *options)))


# fmt: off
SHOW = Verb("", "", "Show the values in force")
SET = Verb("NAME", "[VALUE]", "Show or change a setting", (*FOR_A_TYPE, "agent"), 0, MAX_COMMAND)
VERBS = (
    Verb("status", "", "Show what is running, today's spend and your settings",
         (*SCOPE, "json", "watch", "line")),
    Verb("top", "", "Watch and steer every subagent, from a shell", ("json",)),
    Verb("explain", "", "Show what a spawn would get, and why",
         (*SCOPE, "model", "type", "parent", "effort", "fork")),
    Verb("apply", "", "Move running subagents to the current settings, pin and rules now"),
    Verb("finish", "[ID]", "Have a running subagent, or all, report and stop",
         ("all", "now", *SCOPE), most=1),
    Verb("pick", "MODEL [EFFORT]|inherit", "Set the pin and the effort together",
         FOR_A_TYPE, 1, 2),
    Verb("model", "MODEL [on|off]", "Switch a model, or move one running subagent to it",
         ("agent", *FOR_A_TYPE), 1, 2),
    Verb("models", "", "List the models, each with its efforts"),
    Verb("save", "", "Make a session's values the defaults"),
    Verb("reset", "[NAME...]", "Drop these values, or all of a session's own",
         (*SCOPE, "type"), 0, MAX_COMMAND),
    Verb("undo", "", "Take back the last change", ("session",)),
    Verb("profiles", "", "List the profiles"),
    Verb("agent", "NAME on|off", "Switch an agent type", CHANGE, 2, MAX_COMMAND),
    Verb("agents", "[on|off]", "List the agent types, or switch them all", CHANGE, 0, 1),
    Verb("skill", "NAME on|off", "Switch a skill", FOR_A_TYPE, 2, MAX_COMMAND),
    Verb("skills", "[on|off|off-unused [DAYS]]", "List the skills, or switch many",
         FOR_A_TYPE, 0, 2),
    Verb("rule", "TYPE [MODEL] [EFFORT]|off", "Set or remove a rule", CHANGE, 2, 3),
    Verb("rules", "[LIST]", "List the rules, or replace them all", CHANGE, 0, MAX_COMMAND),
    Verb("pause", "", "Refuse every new spawn", FOR_A_TYPE),
    Verb("unpause", "", "Allow spawns again", FOR_A_TYPE),
    Verb("log", "", "Show decisions and changes",
         (*SCOPE, "agent", "since", "follow", "json")),
    Verb("usage", "", "Total subagents, requests, tokens and cost",
         ("by", *SCOPE, "since", "json")),
    Verb("bar", "", "Open or close the bar in Claude Code", ("session",)),
    Verb("view", "WHAT [VALUE]", "Open, fold or sort a panel in Claude Code",
         ("session",), 1, 2),
    Verb("help", "[WORD]", "Show the help, or one word's", (), 0, 1),
    Verb("seed", "FILE", "Load last-use dates from a JSON file", (), 1, 1),
    Verb("backfill", "", "Read last-use dates from saved transcripts",
         ("root", "exclude", "out"), local=True),
    Verb("install", "", "Set up the plugin and the systemd units",
         ("host", "config-dir", "settings-hooks", "dry-run"), local=True),
    Verb("uninstall", "", "Undo install", ("host", "config-dir", "purge", "dry-run"),
         local=True),
    Verb("doctor", "", "Check that subagents are governed", ("host", "config-dir"), local=True),
    Verb("daemon", "", "Run the daemon in the foreground", (), local=True),
    Verb("stop", "", "Stop the daemon", (), local=True),
    Verb("plugin-dir", "", "Print the folder for claude --plugin-dir", (), local=True),
    Verb("completion", "bash|zsh|fish", "Print a completion script", (), 1, 1, local=True),
    Verb("version", "", "Print the version", ()),
)
# fmt: on
_BY_SPELLING = {fold(verb.name): verb for verb in VERBS}


class Invocation(NamedTuple):
    verb: Verb
    arguments: list[str]
    """For a setting, its name comes first."""
    options: dict[str, list[str]]

    def option(self, name: str) -> str | None:
        """The last value given."""
        return self.options[name][-1] if name in self.options else None

    @property
    def host(self) -> Host | None:
        return read_host(word) if (word := self.option("host")) else None


def parse(words: list[str], host: Host = MAIN) -> Invocation:
    """`host` is the one that they are typed in."""
    if sum(map(len, words)) > MAX_COMMAND:
        raise UsageError(f"A command takes at most {MAX_COMMAND} characters.")
    arguments: list[str] = []
    options: dict[str, list[str]] = {}
    rest = iter(words)
    for word in rest:
        if word.lower() == "--version":
            return Invocation(_BY_SPELLING["version"], [], {})
        if word.lower() in ("--help", "-h") or (fold(word) == "help" and not arguments):
            about = [each for each in (*arguments, *rest) if each.lower() not in ("--help", "-h")]
            return Invocation(_BY_SPELLING["help"], about[:1], {})
        if word == "--":
            arguments += rest
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            name = name.lower()
            if name not in OPTIONS:
                raise unknown("an option", word, (f"--{option}" for option in OPTIONS))
            if OPTIONS[name] and not equals:
                value = next(rest, "")
            if bool(value) != bool(OPTIONS[name]):
                raise UsageError(f"--{name} takes {OPTIONS[name] or 'no value'}.")
            options.setdefault(name, []).append(value)
        else:
            arguments.append(word)
    if len(hosts := set(map(read_host, options.get("host", [])))) > 1:
        raise UsageError("Give one --host, or none to mean them all.")
    verb, arguments = _verb(arguments, next(iter(hosts), host))
    for name in options:
        if name not in verb.options:
            raise UsageError(f"--{name} does not go here. Usage: subagent-models {verb.usage}")
    for name in ("type", "for", "session"):
        if len(set(options.get(name, ()))) > 1:
            raise UsageError(f"Give one --{name}." + " It may be a pattern." * (name == "type"))
    if not verb.least <= len(arguments) <= verb.most:
        raise UsageError(f"Usage: subagent-models {verb.usage}")
    return Invocation(verb, arguments, options)


def _verb(arguments: list[str], host: Host) -> tuple[Verb, list[str]]:
    if not arguments:
        return SHOW, []
    first, *rest = arguments
    if verb := _BY_SPELLING.get(fold(first)):
        return verb, rest
    name, equals, value = first.partition("=")
    if setting := settings.find_anywhere(name):
        return SET, [setting.name, *([value] if equals else []), *rest]
    if host.lists_models and list(map(fold, rest)) in (["on"], ["off"]):
        return _BY_SPELLING["model"], arguments
    valid = dict.fromkeys([*settings.built_in(host), *(verb.name for verb in VERBS)])
    raise unknown("a setting or a command", first, valid)
