"""Which family a model belongs to, and whether that family is on."""

import re
from functools import lru_cache

from ...schemas.environment import Environment
from ...schemas.settings import Settings
from ...schemas.values import FAMILIES

OTHER = "otherModels"
CHEAPEST_FIRST = ("haiku", "sonnet", "opus", "fable")
HOST_CHOOSES = ("inherit", "default", "best", "opusplan")

_FAMILY = re.compile(rf"(?<![a-z])({'|'.join(FAMILIES)})(?![a-z])")


@lru_cache(maxsize=512)
def _read(model: str) -> tuple[str, str | None]:
    """The id without a suffix such as `[1m]`, and the family written in it."""
    bare = model.strip().lower().partition("[")[0]
    written = _FAMILY.findall(bare)  # the last, as a gateway's or an ARN's own name comes first
    return bare, written[-1] if written else None


def families_of(model: str, environment: Environment) -> list[str]:
    """Usually one. A gateway may serve several families under one opaque id."""
    bare, written = _read(model)
    if bare in environment.aliases:
        bare, written = _read(environment.aliases[bare])
    if bare in environment.overrides:  # what is sent outranks what it stands for
        written = _read(environment.overrides[bare])[1] or written
    if written:
        return [written]
    mapped: list[str | None]
    mapped = [family for family, id in environment.aliases.items() if _read(id)[0] == bare]
    mapped += (_read(own)[1] for own, id in environment.overrides.items() if _read(id)[0] == bare)
    return list(dict.fromkeys(filter(None, mapped))) or [OTHER]


def is_on(family: str, settings: Settings) -> bool:
    if family == OTHER:
        return settings.other_models
    return family == settings.default_model or getattr(settings, family)


def is_allowed(model: str, settings: Settings, environment: Environment) -> bool:
    families = families_of(model, environment)
    return any(is_on(family, settings) for family in families) or satisfies(
        model, settings.default_model, environment
    )


def satisfies(model: str, wanted: str, environment: Environment) -> bool:
    """Whether a request for `model` already is one for `wanted`, an alias or an id."""
    alias = _read(wanted)[0]
    if alias not in FAMILIES:
        return model.lower() in (wanted.lower(), environment.overrides.get(wanted, wanted).lower())
    bare = _read(model)[0]
    resolved = _read(environment.aliases.get(alias, alias))[0]
    same = bare in (alias, resolved) or alias in families_of(model, environment)
    return same and model.lower().endswith(wanted[len(alias) :])


def served_as_asked(served: str, asked: str, environment: Environment) -> bool:
    """The API names the model behind an opaque id, so only known families can disagree."""
    ours, theirs = families_of(asked, environment), families_of(served, environment)
    return OTHER in (*ours, *theirs) or not set(ours).isdisjoint(theirs)
