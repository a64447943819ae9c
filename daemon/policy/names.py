"""Matching the names of agent types and skills, and switching them in their lists."""

import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from ...schemas.values import EFFORTS

IsOff = Callable[[str], bool]

# How an entry of the host's skill listing starts. Its description may run over several lines.
_ENTRY = re.compile(r"^- (\S+?)(?: \(([^\n)]+)\))?(?:: |$)", re.MULTILINE)


def short(name: str) -> str:
    return name.rpartition(":")[2]


def off_agents(disabled: Iterable[str]) -> IsOff:
    entries = set(map(str.lower, disabled))
    return lambda name: name.lower() in entries


def off_skills(disabled: Iterable[str]) -> IsOff:
    """`tdd` also matches `pstack:tdd`, unless the list holds `!pstack:tdd`."""
    entries = set(map(str.lower, disabled))

    def is_off(name: str) -> bool:
        name = name.lower()
        return name in entries or (short(name) in entries and f"!{name}" not in entries)

    return is_off


def switch_agents(disabled: list[str], names: Collection[str], on: bool) -> list[str]:
    is_named = off_agents(names)
    return [entry for entry in disabled if not is_named(entry)] + ([] if on else list(names))


def switch_skills(disabled: list[str], names: Collection[str], on: bool) -> list[str]:
    is_named = off_skills(names)
    kept = [entry for entry in disabled if not is_named(entry.removeprefix("!"))]
    if not on:
        return kept + list(names)
    return kept + [f"!{name}" for name in filter(off_skills(kept), names)]


def switch_off_exactly(disabled: list[str], names: list[str], known: Iterable[str]) -> list[str]:
    """Turns these skills off, but not the others that their short names would match."""
    after = switch_skills(disabled, names, on=False)
    was_off, is_off, chosen = off_skills(disabled), off_skills(after), set(names)
    bystanders = [n for n in known if n not in chosen and is_off(n) and not was_off(n)]
    return switch_skills(after, bystanders, on=True)


def resolve_skill(spelled: str, plugin: str | None, known: Collection[str]) -> str:
    """The full name of the skill that the host runs for this spelling."""
    name = spelled.strip().removeprefix("/")
    if plugin and not name.startswith(f"{plugin}:"):
        return f"{plugin}:{name}"
    if name in known:
        return name
    matches = [full for full in known if short(full) == name]
    return matches[0] if len(matches) == 1 else name


def aliases_in(listing: str) -> dict[str, str]:
    """A skill whose frontmatter gives it another name than its folder answers to both."""
    return {name: alias for name, alias in _ENTRY.findall(listing) if alias}


def without_off_skills(listing: str, is_off: IsOff) -> str:
    entries = list(_ENTRY.finditer(listing))
    ends = [entry.start() for entry in entries] + [len(listing)]
    kept = (
        listing[entry.start() : end]
        for entry, end in zip(entries, ends[1:], strict=True)
        if not any(map(is_off, filter(None, entry.groups())))
    )
    return listing[: ends[0]] + "".join(kept)


def rule_for(role: str, rules: dict[str, str], *, effort: bool) -> tuple[str, str] | None:
    """The pattern and value of the most specific matching rule that gives an effort, or a model."""
    if not rules:
        return None
    matches = [
        (pattern, word)
        for pattern in _matching(role.lower(), tuple(rules))
        for word in rules[pattern].split()
        if (word in EFFORTS) == effort
    ]
    return max(matches, key=lambda match: _specificity(match[0])) if matches else None


@lru_cache(maxsize=256)
def _matching(role: str, patterns: tuple[str, ...]) -> list[str]:
    return [pattern for pattern in patterns if fnmatchcase(role, pattern.lower())]


def _specificity(pattern: str) -> tuple[bool, int, str]:
    literal = len(re.sub(r"[*?]|\[.*?\]", "", pattern))
    return literal == len(pattern), literal, pattern
