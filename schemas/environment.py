"""What surrounds a client: its user's files and clock, and what its host was told of models."""

from typing import Annotated

from msgspec import Meta

from .base import Name, Path, Record

PROFILE_VARIABLE = "SUBAGENT_MODELS_PROFILE"

Table = Annotated[dict[Name, Name], Meta(max_length=1000)]


class Whereabouts(Record):
    """What a client's own variables say, so that nothing depends on who started the daemon."""

    config: Path | None = None
    zone: Name | None = None
    """`TZ`, if it is set."""
    offset: Annotated[int, Meta(gt=-86400, lt=86400)] = 0
    """In seconds, for a zone that the machine's database lacks."""


class Model(Record):
    """One that a host lists."""

    id: Name
    """`provider/model`."""
    name: Name = ""
    provider_name: Name = ""
    efforts: Annotated[list[Name], Meta(max_length=32)] = []
    default_effort: Name | None = None
    is_unlisted: bool = False
    """A call has named it, and the host takes it, but does not offer it."""


class Environment(Record):
    """Of one process of the host."""

    aliases: Table = {}
    """Family to the id that its alias stands for."""
    subagent_model: Name | None = None
    """For the record, as is `forced`: a spawn's definition already takes both into account."""
    forced: bool = False
    overrides: Table = {}
    """A model's own id, to the id that is sent in its place."""
    advisor: Name | None = None
    """The model that requests may consult, if the host names one."""
    max_effort: Name | None = None
    """The host's own cap, which no hook lifts."""
    plain_effort: bool = False
    """It sends effort with each request, whatever the model could take."""
    setup: str | None = None
    """What the host's adapter needs to find definitions for `explain`. Nothing else reads it."""
    models: Annotated[list[Model], Meta(max_length=3000)] = []
    types: Annotated[list[Name], Meta(max_length=1000)] = []
    """From a host that offers no agent types one by one: what rules can name."""


class Definition(Record):
    """What the host would start an agent type on, if the call named nothing."""

    model: Name | None = None
    """None or "inherit" for its parent's."""
    effort: Name | None = None
    inherited: bool = False
    """Nothing names `model`: it is what the host makes of the parent's."""
