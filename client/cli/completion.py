"""Shell completion, from the grammar."""

import re

from ...machine.paths import NAME
from ...schemas.grammar import FOR_A_TYPE, OPTIONS, VERBS
from ...schemas.hosts import MAIN
from ...schemas.settings import every
from ...schemas.values import pick

_VALUES = {"M": MAIN.aliases, "LEVEL": MAIN.levels}


def _literals(usage: str) -> list[str]:
    return re.findall(r"[a-z][a-z-]*", usage)


def _after_first() -> dict[str, list[str]]:
    words = {
        setting.name: [*setting.kind.words, *(f"--{name}" for name in FOR_A_TYPE)]
        for setting in every()
    }
    words["effort"].append("--agent")
    for verb in VERBS:
        words[verb.name] = [*_literals(verb.arguments), *(f"--{name}" for name in verb.options)]
    return words


def _after_option() -> dict[str, list[str]]:
    taking = ((name, value) for name, value in OPTIONS.items() if value)
    return {f"--{name}": list(_VALUES.get(value) or _literals(value)) for name, value in taking}


def _bash() -> str:
    def cases(table: dict[str, list[str]]) -> str:
        return "\n".join(f'    {key}) words="{" ".join(words)}" ;;' for key, words in table.items())

    return f"""_subagent_models() {{
  local words=
  case "${{COMP_WORDS[1]}}" in
{cases(_after_first())}
  esac
  case "${{COMP_WORDS[COMP_CWORD-1]}}" in
{cases(_after_option())}
  esac
  [ "$COMP_CWORD" = 1 ] && words="{" ".join(_after_first())}"
  COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _subagent_models {NAME}"""


def _fish() -> str:
    lines = [f"complete -c {NAME} -f -n __fish_use_subcommand -a '{' '.join(_after_first())}'"]
    for first, words in _after_first().items():
        condition = f"'__fish_seen_subcommand_from {first}'"
        lines += [f"complete -c {NAME} -f -n {condition} -a '{' '.join(words)}'"] * bool(words)
    for option, words in _after_option().items():
        values = f"-x -a '{' '.join(words)}'" if words else "-r -F"
        lines.append(
            f"complete -c {NAME} -n '__fish_prev_arg_in {option}' -l {option[2:]} {values}"
        )
    return "\n".join(lines)


def script(shell: str) -> str:
    shell = pick(shell, ("bash", "zsh", "fish"), "a supported shell")
    if shell == "fish":
        return _fish()
    return "autoload -U +X bashcompinit && bashcompinit\n" * (shell == "zsh") + _bash()
