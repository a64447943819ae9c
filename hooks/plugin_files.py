"""Writing a plugin's folder, for any host."""

import os
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from ..client.launch import python_running
from ..machine import files
from ..schemas import VERSION
from ..schemas.hosts import Host

Files = dict[str, bytes]


def build() -> str:
    """Differs after every upgrade, also between two commits of one version."""
    return f"{VERSION}+{os.stat(__file__).st_mtime_ns}"


def relay_command(host: Host, folder: str) -> list[str]:
    return [*python_running("hooks.relay"), build(), host.name, folder]


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def outdated(root: str, contents: Files) -> Files:
    wanted = {f"{root}/{name}": data for name, data in contents.items()}
    return {path: data for path, data in wanted.items() if files.read(path) != data}


class Folder(NamedTuple):
    place: Callable[[], str]
    outdated: Callable[[], Files]

    def write(self) -> str:
        """Only what differs, since a host reloads a plugin whose files change.

        New files come first, so that a reload in the middle finds all that is imported.
        """
        for path, data in sorted(self.outdated().items(), key=lambda file: os.path.exists(file[0])):
            files.replace(path, data)
        return self.place()

    def refresh(self, unless_build: str | None = None) -> None:
        if unless_build != build() and os.path.isdir(self.place()):
            self.write()
