"""The names of agent types and skills: which are off, switching them, and their rules.

In a list of turned-off names the last entry that matches decides, and one that starts with `!`
says "on". (`!kit:tdd` beats the short name `tdd` in either order.) So a switch, or a project's
file, only has to add to the end.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...schemas.values import Rule, is_pattern
from .patterns import fixed_start, matcher, specificity

IsOff = Callable[[str], bool]


def short(name: str) -> str:
    return name.rpartition(":")[2]


class Naming(NamedTuple):
    """What one kind of thing answers to."""

    has_short_names: bool
    """Whether the plain entry `tdd` also matches `pstack:tdd`."""
    twins: Mapping[str, str] = {}
    """For what has two names, from each to the other."""
    separator: str = ""
    """Between two parts of a name, each of which it answers to as well."""

    def parts(self, name: str) -> list[str]:
        """The last first, as it tells more."""
        return name.split(self.separator, 1)[::-1] if self.separator else []

    def spellings(self, name: str) -> list[str]:
        twin = self.twins.get(name.lower())
        return [name, twin] if twin else [name]

    def matching(self, entries: Sequence[str]) -> Callable[[str], list[int]]:
        bare = tuple(entry.removeprefix("!") for entry in entries)
        in_full = matcher(bare)
        exempt = {entry[1:].lower() for entry in entries if entry[0] == "!"}

        def places(name: str) -> list[int]:
            found: list[int] = []
            for each in (*self.spellings(name), *self.parts(name)):
                found += in_full(each)
                if self.has_short_names and each.lower() not in exempt:
                    found += (at for at in in_full(short(each)) if not is_pattern(bare[at]))
            return found

        return places

    def off(self, disabled: Iterable[str]) -> IsOff:
        entries = list(disabled)
        places = self.matching(entries)
        return lambda name: bool(found := places(name)) and entries[max(found)][0] != "!"

    def unmatched(self, entries: Sequence[str], known: Iterable[str]) -> list[str]:
        """The entries that would turn off none of these names."""
        places = self.matching(entries)
        used = {place for name in known for place in places(name)}
        return [entry for at, entry in enumerate(entries) if at not in used and entry[0] != "!"]

    def switch(self, disabled: list[str], names: Collection[str], on: bool) -> list[str]:
        is_named = self.off(names)
        said = {each.lower() for name in names for each in self.spellings(name)}

        def is_overruled(entry: str) -> bool:
            return "*" in said or entry.lower() in said or (self._is_one(entry) and is_named(entry))

        kept = [entry for entry in disabled if not is_overruled(entry.removeprefix("!"))]
        if not on:
            return [*kept, *names]
        is_off = self.off(kept)
        wide = [entry for entry in kept if entry[0] != "!" and not self._is_one(entry)]
        return kept + [
            f"!{name}"
            for name in names
            if is_off(name) or any(self._may_overlap(name, entry) for entry in wide)
        ]

    def switch_off_exactly(
        self, disabled: list[str], names: list[str], known: Iterable[str]
    ) -> list[str]:
        """Turns these off, but not the others that their short names would match."""
        after = self.switch(disabled, names, on=False)
        was_off, is_off = self.off(disabled), self.off(after)
        chosen = {each.lower() for name in names for each in self.spellings(name)}
        others = (name for name in dict.fromkeys(known) if name.lower() not in chosen)
        return after + [f"!{name}" for name in others if is_off(name) and not was_off(name)]

    def _is_one(self, entry: str) -> bool:
        return not is_pattern(entry) and (":" in entry or not self.has_short_names)

    def _may_overlap(self, name: str, wide: str) -> bool:
        if self._is_one(name) or not (is_pattern(name) or is_pattern(wide)):
            return False
        one, other = (fixed_start(each) if is_pattern(each) else "" for each in (name, wide))
        return one.startswith(other) or other.startswith(one)


AGENTS = Naming(has_short_names=False)
SKILLS = Naming(has_short_names=True)
MODELS = AGENTS._replace(separator="/")


def skill_naming(aliases: Mapping[str, str]) -> Naming:
    """A skill whose frontmatter gives it another name than its folder answers to both."""
    pairs = (pair for both in aliases.items() for pair in (both, both[::-1]))
    return SKILLS._replace(twins={name.lower(): twin for name, twin in pairs})


def added_to(general: list[str], wanted: list[str]) -> list[str]:
    """What has to follow `general` for the two to say what `wanted` does."""
    lifted = (f"!{entry}" for entry in general if entry not in wanted and entry[0] != "!")
    return [*lifted, *(entry for entry in wanted if entry not in general)]


def tighten(disabled: list[str], more: list[str]) -> list[str]:
    """Also turns off all that `more` names, whatever `disabled` exempts. Nothing comes back on."""
    added = [entry for entry in more if entry[0] != "!"]
    is_added = SKILLS.off(added)
    # Without an exemption the order says nothing, so what is there already can stay where it is.
    repeated = set(added if any(entry[0] == "!" for entry in disabled) else ())
    kept = (e for e in disabled if e not in repeated and not (e[0] == "!" and is_added(e[1:])))
    return list(dict.fromkeys([*kept, *added]))


def matching_patterns(naming: Naming, role: str, patterns: tuple[str, ...]) -> list[str]:
    """The least specific first."""
    spellings = role, *naming.parts(role)
    found = [
        (-len(spellings) if is_pattern(pattern) else -at, specificity(pattern), pattern)
        for at, name in enumerate(spellings)
        for pattern in (patterns[place] for place in matcher(patterns)(name))
    ]
    return [pattern for *_, pattern in sorted(found)]


def rule_for(
    naming: Naming, role: str, rules: Mapping[str, Rule], part: Callable[[Rule], str | None]
) -> tuple[str, str] | None:
    """The pattern and the value of the most specific matching rule that has this part."""
    if not rules:
        return None
    best_first = reversed(matching_patterns(naming, role, tuple(rules)))
    return next(((each, value) for each in best_first if (value := part(rules[each]))), None)
