"""How code that knows no host reaches one's folder, and what it can count on finding there."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from ..schemas.hosts import Host

if TYPE_CHECKING:
    from ..client.setup.findings import Finding
    from ..schemas.environment import Environment
    from ..schemas.messages import Join, Spawn
    from ..schemas.wire import Message

Options = dict[str, list[str]]
Step = tuple[str, Callable[[], object]]


class HostProcess(Protocol):
    environment: "Environment"

    def take(self, note: Any) -> "Sequence[Message]":
        """One of `NOTES`. Returns the reports that it comes to."""
        ...

    def fill_in(self, message: "Message") -> None:
        """Turns the host's quirks into plain fields."""

    def place(self, joined: "Join") -> "Join":
        """With its folder, environment and lead as they are now."""
        ...


class Processes(Protocol):
    NOTES: tuple[type, ...]
    """Its plugin's messages that go no further than the relay."""

    def of_relay(self) -> HostProcess: ...
    def of_shell(self, folder: str) -> HostProcess: ...
    def complete(self, spawn: "Spawn", environment: "Environment", folder: str) -> None: ...

    def agent_types(self, environment: "Environment", folder: str) -> list[str]:
        """All that a process with this environment could start."""
        ...


class Plugin(Protocol):
    def write_plugin(self) -> str: ...
    def refresh_plugin(self, unless_build: str | None = None) -> None: ...


class Setup(Protocol):
    def is_present(self) -> bool:
        """Whether the host is on this machine."""
        ...

    def is_installed(self) -> bool: ...

    def is_its_folder(self, folder: str) -> bool: ...

    def own_folders(self) -> list[str]:
        """What it keeps in our data folder."""
        ...

    def install_steps(self, options: Options) -> list[Step]:
        """Refuses, before anything is changed, if it cannot work."""
        ...

    def uninstall_steps(self, options: Options) -> tuple[list[Step], list[str]]:
        """And the installs that would remain."""
        ...

    def checks(self, options: Options, verb: str) -> "list[Iterator[Finding]]": ...
    def reinstall_fix(self, options: Options) -> str: ...
    def what_the_defaults_do(self) -> list[str]: ...


class Backfill(Protocol):
    def skill_dates(self, options: Options) -> dict[str, float]: ...


def _part(host: Host, name: str) -> object:
    return import_module(f"{__package__}.{host.name}.{name}")


def processes(host: Host) -> Processes:
    return cast("Processes", _part(host, "processes"))


def plugin(host: Host) -> Plugin:
    return cast("Plugin", _part(host, "plugin"))


def setup(host: Host) -> Setup:
    return cast("Setup", _part(host, "install.steps"))


def backfill(host: Host) -> Backfill:
    return cast("Backfill", _part(host, "backfill"))
