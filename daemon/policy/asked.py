"""What a spawn would run on without us."""

from ...schemas.hosts import Host
from ...schemas.messages import Spawn


def _if_known(host: Host, model: str | None) -> str | None:
    return model if model and model.lower() not in host.chooses else None


def named(host: Host, spawn: Spawn) -> str | None:
    """The model that the call itself names."""
    return _if_known(host, spawn.model)


def _asked(spawn: Spawn) -> str | None:
    return spawn.model or (spawn.definition and (spawn.definition.model or "inherit"))


def expected(host: Host, spawn: Spawn) -> str | None:
    """What the host would run it on, where that can be known before it starts."""
    model = _asked(spawn)
    if model and model.lower() == "inherit":
        return spawn.parent_model or None
    return _if_known(host, model)


def inherits(spawn: Spawn) -> bool | None:
    """Whether nothing names a model for it, so that it takes its parent's. None if unknown."""
    if not spawn.model and spawn.definition and spawn.definition.inherited:
        return True
    model = _asked(spawn)
    return None if model is None else model.lower() == "inherit"
