"""The help text, from the grammar and the settings table."""

from .grammar import SCOPE, SET, SHOW, VERBS, Verb
from .settings import every
from .values import show

_INTRO = """\
Decide which models, effort, agent types and skills subagents may use.

  subagent-models WORDS     in a shell: changes the defaults, or one session with --session ID
  /subagent-models WORDS    in Claude Code or DeepSeek Harness: changes that session

A setting holds in both hosts unless --host claude or --host dsh narrows it. One that names a
model is Claude Code's unless you add --host dsh.
"""


def _entry(head: str, text: str) -> str:
    return f"  {head:<26}{text}" if len(head) < 25 else f"  {head}\n{'':<28}{text}"


def _verb(verb: Verb) -> str:
    options = tuple(name for name in verb.options if verb.local or name not in SCOPE)
    return _entry(verb._replace(options=options).usage or "(no words)", verb.help)


def help_text() -> str:
    lines = [_INTRO, "Commands:"]
    lines += (_verb(verb) for verb in (SHOW, SET, *VERBS) if not verb.local)
    lines += ("", "In a shell only:", *(_verb(verb) for verb in VERBS if verb.local))
    lines += ("", "Settings:")
    for setting in every():
        lines.append(_entry(setting.name, setting.help))
        lines.append(_entry("", f"{setting.kind.syntax} (default {show(setting.default)})"))
    return "\n".join(lines)
