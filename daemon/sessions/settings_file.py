"""A settings file that the daemon follows. It is the one source of truth, whoever edits it."""

import contextlib
import os
import time
from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

import trio

from ...machine import files, settings_files
from ...machine.settings_files import Reading
from ...schemas import config
from ...schemas.errors import Refusal
from ...schemas.values import Values
from .editing import Changes, changed, edited

_TRIES = 5

OnEdit = Callable[["SettingsFile", Values], None]
"""Told of an edit by hand or a value that has lapsed, with the values before it."""


class SettingsFile:
    """Reading and writing are on a thread: a large file takes seconds to parse."""

    def __init__(self, path: str, on_edit: OnEdit, *, is_project: bool) -> None:
        self.path, self.is_project = path, is_project
        self._on_edit = on_edit
        self._reading: Reading | None = None
        self._turn = trio.Lock()

    @property
    def values(self) -> Values:
        return self._reading.values if self._reading else {}

    @property
    def problems(self) -> list[str]:
        return self._reading.problems if self._reading else []

    @property
    def is_settling(self) -> bool:
        return bool(self._reading and self._reading.settles_at)

    async def refresh(self) -> None:
        if self._reading is None or self._reading.is_stale:
            async with self._turn:
                await self._refresh()

    async def settle(self) -> None:
        """For a command, which should see what the user has just deleted as gone."""
        await self.refresh()
        if self._reading and self._reading.settles_at:
            await trio.sleep(max(0, self._reading.settles_at - time.time()) + 0.01)
            await self.refresh()

    async def _refresh(self) -> Reading:
        old = self._reading
        if old and not old.is_stale:
            return old
        with trio.CancelScope(shield=True):
            self._reading = await trio.to_thread.run_sync(self._read, old)
            if old and (old.values, old.problems) != (self.values, self.problems):
                self._on_edit(self, old.values)
        assert self._reading
        return self._reading

    def _read(self, old: Reading | None) -> Reading:
        reading = settings_files.read(self.path, old, is_project=self.is_project)
        if old is None or reading.values != old.values:
            self._keep_as_last_good(reading.values, None if reading.problems else reading)
        return reading

    def _keep_as_last_good(self, values: Values, whole: Reading | None) -> None:
        path = settings_files.last_good_file(self.path)
        with contextlib.suppress(Refusal):  # a full disk must not stop good settings from applying
            data = whole.data if whole and not whole.settles_at else edited(b"", values)
            if files.read(path) != data:
                files.replace(path, data)

    async def save(self, edit: Callable[[Values], Changes]) -> Changes:
        """Sets what `edit` returns. If the file is edited meanwhile, it starts over from that."""
        for _ in range(_TRIES):
            await self.settle()
            async with self._turn:
                old = await self._refresh()
                if old.problems:
                    raise Refusal(
                        f"{old.problems[0]} Fix that first: a broken file is never overwritten."
                    )
                changes = edit(old.values)
                write = partial(self._write, old, changes)
                if not old.settles_at and (new := await trio.to_thread.run_sync(write)):
                    self._reading = new
                    return changes
        raise Refusal(f"{self.path} keeps being edited. Nothing changed; try again.")

    def _write(self, old: Reading, changes: Changes) -> Reading | None:
        lapsed = config.parse(old.data)[0].keys() - old.values.keys()
        data = edited(old.data, {**dict.fromkeys(lapsed), **changes})
        if len(data) > files.MAX_FILE:
            raise Refusal(f"That would take {self.path} over {files.MAX_FILE} bytes.")
        if not files.replace_unless_edited(self.path, old.data, data):
            return None
        stamp = files.stamp(self.path)
        is_ours = files.read(self.path) == data
        new = Reading(self.path, changed(old.values, changes), [], data, stamp if is_ours else None)
        self._keep_as_last_good(new.values, new)
        return settings_files.as_of_now(new)


class SettingsFiles:
    """One object for each path, for as long as anyone follows it."""

    def __init__(self, on_edit: OnEdit) -> None:
        self._on_edit = on_edit
        self._files = WeakValueDictionary[tuple[str, bool], SettingsFile]()
        self._latest: SettingsFile | None = None
        """Kept between one command and the next."""

    def at(self, path: str, *, is_project: bool = False) -> SettingsFile:
        new = SettingsFile(path, self._on_edit, is_project=is_project)
        file = self._files.setdefault(
            (path if is_project else os.path.realpath(path), is_project), new
        )
        self._latest = self._latest if is_project else file
        return file

    def configs(self) -> list[SettingsFile]:
        return [file for file in self._files.values() if not file.is_project]
