"""What a spawn would run on without us."""

from ...schemas.messages import Spawn
from .families import HOST_CHOOSES


def named(spawn: Spawn) -> str | None:
    """The model that the call itself names."""
    return spawn.model if spawn.model and spawn.model.lower() not in HOST_CHOOSES else None


def _asked(spawn: Spawn) -> str | None:
    return spawn.model or (spawn.definition and (spawn.definition.model or "inherit"))


def expected(spawn: Spawn) -> str | None:
    """What the host would run it on, where that can be known before it starts."""
    model = _asked(spawn)
    if model and model.lower() == "inherit":
        return spawn.parent_model or None
    return None if model is None or model.lower() in HOST_CHOOSES else model


def inherits(spawn: Spawn) -> bool | None:
    """Whether nothing names a model for it, so that it takes its parent's. None if unknown."""
    if not spawn.model and spawn.definition and spawn.definition.inherited:
        return True
    model = _asked(spawn)
    return None if model is None else model.lower() == "inherit"
