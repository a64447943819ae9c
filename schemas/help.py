"""The help: one page by task, and a few lines for each word."""

import textwrap

from .errors import unknown
from .grammar import OPTIONS, SCOPE, VERBS, Verb
from .hosts import HOSTS, MAIN
from .settings import FOR_ALL_TYPES, Setting, find, find_anywhere
from .values import PROFILE, fold, show

WIDTH = 79

OVERVIEW = """\
Decide which models, effort, agent types and skills subagents may use.

  subagent-models WORDS     in a shell: changes your defaults
  /subagent-models WORDS    in a host: changes that session
  help WORD                 any word below, with examples

See what is going on
  status, top               what is running and today's spend; top is live
  log, usage                each decision; totals of tokens and cost
  explain                   what a spawn would get, and why
  (no words), NAME          every value in force, or one

Choose models and effort (NAME VALUE sets one)
  opus, sonnet, haiku, fable, otherModels, disabledModels, model, models
  defaultModel, offAction, pin, pick, rule, rules, fallback, forks
  effort, maxEffort, applyToRunning

Choose agent types and skills
  agent, agents, disabledAgents, agentListing
  skill, skills, disabledSkills, skillListing, hideOffSkills, staleDays

Set limits
  on one subagent           maxAgentCost, maxAgentTokens, maxAgentRequests,
                            maxAgentMinutes, maxRepeats
  on how many               maxRunning, maxSpawns, maxDepth
  on spend                  sessionCost, dailyCost, dailyTokens, planPercent,
                            overBudget, prices

Step in
  pause, unpause, paused    refuse new subagents, or allow them again
  finish                    have one report and stop
  apply                     move running ones to the present settings

Narrow a change, or take it back
  --session ID, --host H    one session; claude or dsh alone
  --type T, --agent ID      the agent types that match; one running subagent
  --for TIME                for a while, such as 30m
  undo, reset, save         take back; drop a value; make a session's the rule
  profile, profiles         named sets of values: thrifty, observe, your own

Set up
  install, doctor, uninstall, plugin-dir, completion, daemon, stop, version
  backfill, seed            when skills were last used
  bar, view                 the bar in Claude Code"""

_OPTIONS = {
    "session": "Mean this session, by the start of its id, and not the defaults",
    "host": "Mean this host alone. A setting that names a model is otherwise Claude Code's",
    "type": "Narrow a setting to the agent types that match. `agents` lists them",
    "agent": "Mean one running subagent, by its name or the start of its id",
    "for": "Make a change that undoes itself, also across restarts",
}

# fmt: off
EXAMPLES = {
    "--session": ["effort low --session 3f2a"],
    "--host": ["pin deepseek-v4-pro --host dsh", "maxDepth 1 --host claude"],
    "--type": ["fable on --type reviewer", "maxAgentCost 0.5 --type Explore"],
    "--agent": ["effort low --agent a3f9", "model haiku --agent a3f9"],
    "--for": ["fable on --for 1h", "pause --for 30m"],
    "opus": ["opus off --type Explore"],
    "sonnet": ["sonnet on"],
    "haiku": ["haiku off"],
    "fable": ["fable on --for 1h", "fable on --type reviewer"],
    "otherModels": ["otherModels off"],
    "disabledModels": ["disabledModels 'openrouter/*' --host dsh"],
    "defaultModel": ["defaultModel haiku"],
    "effort": ["effort low", "effort high --type Plan", "effort low --agent a3f9"],
    "offAction": ["offAction deny"],
    "applyToRunning": ["applyToRunning off"],
    "pin": ["pin haiku", "pin parent", "pin off"],
    "disabledAgents": ["disabledAgents 'kit:*,!kit:reviewer'"],
    "disabledSkills": ["disabledSkills tdd,deploy"],
    "hideOffSkills": ["hideOffSkills on"],
    "staleDays": ["staleDays 30"],
    "maxEffort": ["maxEffort medium"],
    "forks": ["forks deny"],
    "maxRunning": ["maxRunning 8", "maxRunning 2 --type Explore"],
    "maxSpawns": ["maxSpawns 50"],
    "dailyTokens": ["dailyTokens 5M"],
    "planPercent": ["planPercent 80"],
    "overBudget": ["overBudget haiku", "overBudget deny"],
    "paused": ["paused on --for 10m"],
    "fallback": ["fallback opus,haiku", "fallback haiku --type 'kit:*'"],
    "sessionCost": ["sessionCost 10", "sessionCost 5 --type 'workflow*'"],
    "dailyCost": ["dailyCost 40"],
    "maxAgentCost": ["maxAgentCost 2", "maxAgentCost 0.5 --type Explore"],
    "maxAgentTokens": ["maxAgentTokens 500k"],
    "maxAgentRequests": ["maxAgentRequests 100"],
    "maxAgentMinutes": ["maxAgentMinutes 30"],
    "maxRepeats": ["maxRepeats 5"],
    "maxDepth": ["maxDepth 1"],
    "prices": ["prices kimi=0.6/2.5", "prices flash=0.3/1.2 --host dsh"],
    "skillListing": ["skillListing off", "skillListing 'tdd,kit:*' --type reviewer"],
    "agentListing": ["agentListing off", "agentListing Explore,Plan"],
    "profile": ["profile thrifty", "profile observe --for 1h", "profile save ci",
                "profile delete ci", "profile off"],
    "status": ["status", "status --watch", "status --line"],
    "top": ["top"],
    "explain": ["explain --model fable", "explain --type Explore --parent sonnet"],
    "apply": ["apply"],
    "finish": ["finish a3f9", "finish --all --now"],
    "pick": ["pick haiku low", "pick flash no-thinking --host dsh", "pick inherit"],
    "model": ["model haiku --agent a3f9", "model deepseek-v4-pro off --host dsh"],
    "models": ["models --host dsh"],
    "save": ["save --session 3f2a"],
    "reset": ["reset effort", "reset --type reviewer", "reset --session 3f2a"],
    "undo": ["undo", "undo --session 3f2a"],
    "profiles": ["profiles"],
    "agent": ["agent Explore off", "agent 'kit:*' off"],
    "agents": ["agents", "agents on"],
    "skill": ["skill tdd off", "skill deploy off --type '*'"],
    "skills": ["skills", "skills off-unused 30"],
    "rule": ["rule Explore haiku low", "rule 'kit:*' high", "rule Explore off"],
    "rules": ["rules", "rules none"],
    "pause": ["pause", "pause --for 30m"],
    "unpause": ["unpause"],
    "log": ["log --since 2h", "log --follow"],
    "usage": ["usage --by type --since 7d"],
    "bar": ["bar"],
    "view": ["view running", "view filter tdd"],
    "help": ["help pin", "help --for"],
    "seed": ["seed dates.json"],
    "backfill": ["backfill", "backfill --out dates.json"],
    "install": ["install", "install --host dsh"],
    "uninstall": ["uninstall", "uninstall --purge"],
    "doctor": ["doctor"],
    "daemon": ["daemon"],
    "stop": ["stop"],
    "plugin-dir": ["plugin-dir"],
    "completion": ["completion bash"],
    "version": ["version"],
}
# fmt: on


def _about_setting(setting: Setting) -> list[str]:
    rows = {host: row for host in HOSTS.values() if (row := find(setting.name, host))}
    said = {host: f"{row.kind.syntax}; built in: {show(row.default)}" for host, row in rows.items()}
    if len(rows) < len(HOSTS) or len(set(said.values())) > 1:
        takes = [f"In {host.title}: {text}." for host, text in said.items()]
    else:
        takes = [f"Takes {said[MAIN]}."]
    options = [f"--{name}" for name in (*SCOPE, "type", "for")]
    options = [each for each in options if each != "--type" or setting.name not in FOR_ALL_TYPES]
    return [
        f"{setting.name} [VALUE]",
        f"{setting.help}.",
        *takes,
        f"Options: {', '.join(options)}.",
    ]


def _about_verb(verb: Verb) -> list[str]:
    return [verb.usage, f"{verb.help}{', in a shell' * verb.local}."]


def help_text(word: str | None = None) -> str:
    if word is None:
        return OVERVIEW
    word = "profile" if fold(word) in PROFILE.words[1:] else word
    verb = next((each for each in VERBS if fold(each.name) == fold(word)), None)
    setting, option = find_anywhere(word), fold(word)
    if option in _OPTIONS and (word.startswith("-") or not verb):
        name, lines = f"--{option}", [f"--{option} {OPTIONS[option]}", f"{_OPTIONS[option]}."]
    elif setting:
        name, lines = setting.name, _about_setting(setting)
    elif verb:
        name, lines = verb.name, _about_verb(verb)
    else:
        raise unknown("a word of ours", word, EXAMPLES)
    head, *body = (
        textwrap.fill(
            line,
            WIDTH,
            initial_indent="  " * bool(at),
            subsequent_indent="    ",
            break_on_hyphens=False,
        )
        for at, line in enumerate(lines)
    )
    return "\n".join([head, *body, "", *(f"  subagent-models {each}" for each in EXAMPLES[name])])
