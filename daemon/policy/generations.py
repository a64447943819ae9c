"""What differs between the generations of a family: rate limits, and how effort is taken."""

import re

from ...schemas.environment import Environment
from ...schemas.values import LEVELS
from .families import OTHER, families_of

# An alias means at least this generation.
_NEWEST = {"haiku": (5, 5), "sonnet": (5, 6), "opus": (5, 6), "fable": (5, 2)}
_NUMBERS = re.compile(rf"(?:claude|{'|'.join(_NEWEST)})-(\d)(?:[-.](\d))?(?!\d)")


def _generation(model: str, environment: Environment) -> tuple[int, int] | None:
    name = model.lower().partition("[")[0]
    name = environment.aliases.get(name, name).lower()
    name = next((own for own, id in environment.overrides.items() if id.lower() == name), name)
    found = _NUMBERS.search(name)
    return (int(found[1]), int(found[2] or 0)) if found else _NEWEST.get(name)


def fault_key(model: str, environment: Environment) -> str:
    """The same for an alias and its id. Older generations have rate limits of their own."""
    family, generation = families_of(model, environment)[0], _generation(model, environment)
    is_aliased = family != OTHER and (generation is None or generation >= _NEWEST[family])
    return family if is_aliased else model.partition("[")[0]


def effort_needs_input(model: str, environment: Environment) -> bool:
    """Whether effort travels in a message, which counts only along with new input."""
    return not environment.plain_effort and (_generation(model, environment) or (0, 0)) > (5, 0)


def effort_as_sent(level: str | None, model: str, environment: Environment) -> str | None:
    """The level that the host makes of one that it is passed."""
    if level in LEVELS and environment.max_effort in LEVELS:
        level = min(level, environment.max_effort, key=LEVELS.index)
    generation = _generation(model, environment)
    if generation is None or generation > (4, 6):
        return level
    if generation == (4, 6):
        return "high" if level == "xhigh" else level
    if generation == (4, 5) and families_of(model, environment) == ["opus"]:
        return "high" if level in ("xhigh", "max") else level
    return None
