"""What a spawn would run on without us."""

from ...schemas.environment import Environment
from ...schemas.messages import Spawn
from .families import HOST_CHOOSES, families_of


def named(spawn: Spawn) -> str | None:
    """The model that the call itself names."""
    return spawn.model if spawn.model and spawn.model.lower() not in HOST_CHOOSES else None


def expected(spawn: Spawn, environment: Environment) -> str | None:
    """What the host would run it on, where that can be known before it starts."""
    if environment.forced:
        return None
    if spawn.model or spawn.definition is None:
        return named(spawn)
    model = spawn.definition.model or environment.subagent_model or "inherit"
    if model.lower() != "inherit":
        return None if model.lower() in HOST_CHOOSES else model
    capped = spawn.provider == "engine" and spawn.type == "Explore"
    is_dearest = families_of(spawn.parent_model, environment)[0] == "fable"
    return None if capped and is_dearest else spawn.parent_model


def inherits(spawn: Spawn, environment: Environment) -> bool | None:
    """Whether nothing names a model for it, so that it takes its parent's. None if unknown."""
    if environment.forced and environment.subagent_model:
        return False
    if spawn.model:
        return spawn.model.lower() == "inherit"
    if spawn.definition is None:
        return None
    return (spawn.definition.model or environment.subagent_model or "inherit").lower() == "inherit"
