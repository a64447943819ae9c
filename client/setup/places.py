"""The folders of a host that `install` has been run for."""

import os

from ...machine import files, paths


class Register:
    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def path(self) -> str:
        return f"{paths.data_dir()}/{self._name}"

    def read(self) -> set[str]:
        return set(filter(None, os.fsdecode(files.read(self.path) or b"").split("\0")))

    def write(self, folders: set[str]) -> None:
        files.replace(self.path, os.fsencode("\0".join(sorted(folders))))


def distinct(folders: list[str], besides: list[str] | None = None) -> list[str]:
    """Each folder once, under the first of its names."""
    names = dict.fromkeys(map(os.path.realpath, besides or []), "")
    for folder in map(os.path.expanduser, folders):
        names.setdefault(os.path.realpath(folder), os.path.abspath(folder))
    return list(filter(None, names.values()))
