"""What a host has been told about models, as its hooks report it."""

from .wire import Record


class Environment(Record):
    """The model variables of one Claude Code process."""

    aliases: dict[str, str] = {}
    """Family to id, from ANTHROPIC_DEFAULT_<FAMILY>_MODEL."""
    subagent_model: str | None = None
    forced: bool = False


class Definition(Record):
    """What an agent type's file says."""

    model: str | None = None
    effort: str | None = None
