"""What a host has been told about models, as its hooks report it."""

from .base import Record


class Environment(Record):
    """Of one process of the host."""

    aliases: dict[str, str] = {}
    """Family to the id that its alias stands for."""
    subagent_model: str | None = None
    """For the record, as is `forced`: a spawn's definition already takes both into account."""
    forced: bool = False
    overrides: dict[str, str] = {}
    """A model's own id, to the id that is sent in its place."""
    advisor: str | None = None
    """The model that requests may consult, if the host names one."""
    max_effort: str | None = None
    """The host's own cap, which no hook lifts."""
    plain_effort: bool = False
    """It sends effort with each request, whatever the model could take."""
    setup: str | None = None
    """What the host's adapter needs to find definitions for `explain`. Nothing else reads it."""


class Definition(Record):
    """What the host would start an agent type on, if the call named nothing."""

    model: str | None = None
    """None or "inherit" for its parent's."""
    effort: str | None = None
    inherited: bool = False
    """Nothing names `model`: it is what the host makes of the parent's."""
