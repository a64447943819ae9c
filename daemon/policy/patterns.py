"""How a rule or a list entry matches a name: in any letter case, with `*`, `?` and `[set]`."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

from ...schemas.values import is_pattern


def fixed_start(entry: str) -> str:
    """What every name that it matches starts with."""
    return re.split(r"[*?[]", entry, maxsplit=1)[0].lower()


@lru_cache(maxsize=64)
def matcher(entries: tuple[str, ...]) -> Callable[[str], list[int]]:
    """Gives the places of the entries that match a name. Plain ones cost one look-up in all."""
    plain: dict[str, list[int]] = {}
    for place, entry in enumerate(entries):
        plain.setdefault(entry.lower(), []).append(place)
    # `translate` never backtracks past a star, so no pattern can take exponential time.
    wild: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
    for entry in filter(is_pattern, plain):
        wild.setdefault(fixed_start(entry), []).append((entry, re.compile(translate(entry))))
    lengths = set(map(len, wild))

    @lru_cache(maxsize=4096)
    def places(name: str) -> list[int]:
        name = name.lower()
        starts = wild.keys() & {name[:length] for length in lengths}
        found = {name, *(entry for at in starts for entry, rx in wild[at] if rx.match(name))}
        return [place for entry in found for place in plain.get(entry, ())]

    return places


def specificity(pattern: str) -> tuple[bool, int, str]:
    literal = len(re.sub(r"[*?]|\[.*?\]", "", pattern))
    return literal == len(pattern), literal, pattern
