"""The user's defaults. config.toml is the one source of truth, whoever edits it."""

import contextlib
from typing import Any

import tomlkit
import trio

from ..machine import files, paths, saved
from ..schemas import config
from ..schemas.errors import Refusal
from ..schemas.values import Value, Values

_HEADER = "# Defaults for subagent-models. `subagent-models --help` lists the settings.\n"


class Defaults:
    def __init__(self) -> None:
        self.path = paths.config_file()
        self.values: Values = {}
        self.problems: list[str] = []
        self._data = b""
        self._saving = False
        self._load()

    def refresh(self) -> bool:
        """Reads the file if it has changed, and says so."""
        if self._saving or files.stamp(self.path) == self._stamp:
            return False
        self._load()
        return True

    def _load(self) -> None:
        self._stamp = files.stamp(self.path)
        self.values, self.problems, self._data = saved.read_defaults()
        if not self.problems:
            _keep_as_last_good(self._data)

    async def save(self, changes: Values) -> None:
        if self.problems:
            raise Refusal(f"{self.problems[0]} Fix that first: a broken file is never overwritten.")
        self._saving = True
        try:
            self._data, self._stamp = await trio.to_thread.run_sync(self._write, changes)
        finally:
            self._saving = False
        self.values = self.values | changes

    def _write(self, changes: Values) -> tuple[bytes, files.Stamp]:
        data = edited(self._data, changes)
        if len(data) > files.MAX_FILE:
            raise Refusal(f"That would take {self.path} over {files.MAX_FILE} bytes.")
        if files.stamp(self.path) != self._stamp:
            raise Refusal(f"{self.path} was edited just now. Nothing changed; try again.")
        files.replace(self.path, data)
        stamp = files.stamp(self.path)
        _keep_as_last_good(data)
        return data, stamp


def _keep_as_last_good(data: bytes) -> None:
    path = paths.state_file(saved.LAST_GOOD)
    with contextlib.suppress(Refusal):  # a full disk must not stop good settings from applying
        if files.read(path) != data:
            files.replace(path, data)


def edited(data: bytes, changes: Values) -> bytes:
    """The file with these values set, and its comments, spelling and line ends kept."""
    text = config.decode(data) or _HEADER
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for name, value in changes.items():
        _put(document, config.spelling_in(list(document), name), value)
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n").encode()


def _put(table: Any, key: str, value: Value) -> None:
    """Edits lists and tables in place, as replacing one would drop the comments inside it."""
    old: Any = table.get(key)
    if isinstance(value, dict) and hasattr(old, "keys"):
        for stale in [name for name in old if name not in value]:
            del old[stale]
        old.update({name: rule for name, rule in value.items() if old.get(name) != rule})
    elif isinstance(value, list) and hasattr(old, "multiline") and "#" in old.as_string():
        for stale in [item for item in old if item not in value]:
            old.remove(stale)
        for index, item in enumerate(value):
            if item in old[index + 1 :]:
                old.remove(item)
            if old[index : index + 1] != [item]:
                old.insert(index, item)
    else:
        table[key] = value
