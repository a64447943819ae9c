"""The conventions of the wire, and the messages that every client needs."""

from .base import Moment, Name, Path, Record, Size
from .environment import Environment, Whereabouts


class Message(Record, tag_field="kind", tag=str.lower):
    pass


class Query(Message, kw_only=True):
    id: int = 0
    """Comes back on the answer."""


class Hello(Message):
    """Lets a daemon that is out of date step aside."""

    version: Name


class Welcome(Message):
    version: str
    pid: int


class Goodbye(Message):
    replaced: bool = False
    """The daemon is out of date: start a new one. Otherwise the user stopped it."""


class Stop(Message):
    """For a client that cannot signal the daemon, being in another pid namespace."""


class Command(Query):
    words: list[str] = []
    line: str | None = None
    """The words as one string, split as a shell would."""
    defaults: bool = False
    """From a session: change the defaults, not the session."""
    color: bool = False
    cwd: Path | None = None
    where: Whereabouts | None = None
    environment: Environment | None = None
    """For `explain` in a shell: that of a host started there."""
    subagent: Name | None = None
    """From a session: it was given in this subagent's conversation, so it may change nothing."""
    columns: Size | None = None
    """Of the screen that shows the reply."""
    profile: Name | None = None
    """From a shell: the one that its variable picks."""


class Seed(Query):
    """When skills were last used, in seconds since the epoch."""

    dates: dict[str, Moment]


class Reply(Message):
    id: int
    text: str = ""
    status: int = 0
    more: bool = False
    """Another reply to the same command follows."""
