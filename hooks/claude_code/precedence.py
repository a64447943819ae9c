"""The model that the host would give a spawn, by its variables, definitions and cap on Explore."""

import re

from ...schemas.environment import Definition, Environment
from ...schemas.messages import Spawn
from . import definitions
from .setup import Setup

_ABOVE_OPUS = re.compile("fable|mythos", re.IGNORECASE)


def complete(
    spawn: Spawn,
    setup: Setup,
    environment: Environment,
    provider: str | None = None,
    description: str | None = None,
    *,
    is_teammate: bool = False,
) -> None:
    """Leaves in `model` only what the host would honour, and in `definition` what runs without."""
    if spawn.fork:
        return
    source, written = definitions.find(setup, spawn.type, provider, description) or (provider, None)
    if is_teammate and source == "engine" and description is None:
        written = written or Definition()  # a role that nothing defines

    if setup.forced:
        spawn.model, model = None, setup.subagent_model
    elif spawn.workflow and setup.workflow_model:
        spawn.model, model = None, setup.workflow_model
    elif written:
        model = written.model or setup.subagent_model
    else:
        spawn.definition = None
        return

    effort = written and written.effort
    is_explore = (source, spawn.type.lower()) == ("engine", "explore")
    if model and model.lower() != "inherit":
        spawn.definition = Definition(model, effort)
    elif is_explore and setup.caps_explore and _is_above_opus(spawn.parent_model, environment):
        spawn.definition = Definition("opus", effort, inherited=True)
    else:
        spawn.definition = Definition("inherit", effort)


def _is_above_opus(parent: str, environment: Environment) -> bool:
    """The host goes by the letters of the id that it sends, and a mapped id may not have them."""
    alias = parent.partition("[")[0]
    id = environment.aliases.get(alias, alias)
    mapped = (
        sent for model, sent in environment.overrides.items() if model == id or f"-{id}-" in model
    )
    return bool(_ABOVE_OPUS.search(next(mapped, id)))
