"""The settings on disk: the user's defaults and a project's restrictions."""

import os
from contextlib import closing, suppress
from typing import NamedTuple

from msgspec import json

from ..schemas import config
from ..schemas.errors import Refusal
from ..schemas.settings import BUILT_IN
from ..schemas.values import Values
from . import files, paths

LAST_GOOD = "last-good.toml"


class Saved(NamedTuple):
    values: Values
    problems: list[str]
    data: bytes = b""


def _read(path: str) -> Saved:
    data = files.read(path) or b""
    return Saved(*config.parse(data), data)


def read_defaults() -> Saved:
    """config.toml or, if anything in it is wrong, the last good one with the problems."""
    path = paths.config_file()
    try:
        saved = _read(path)
    except Refusal as error:
        saved = Saved({}, [str(error)])
    if not saved.problems:
        return saved
    problems = [f"{path}: {problem}" for problem in saved.problems]
    last_good = paths.state_file(LAST_GOOD)
    try:
        return Saved((_read(last_good) if os.path.exists(last_good) else saved).values, problems)
    except Refusal:
        return Saved(saved.values, problems)


def read_own_values(*sessions: str | None) -> Values:
    """What the first stored of these sessions has set, for when the daemon cannot say."""
    import sqlite3
    from urllib.parse import quote

    read_only = f"file:{quote(os.fsencode(paths.store_file()))}?mode=ro"
    with (
        suppress(sqlite3.Error, ValueError),
        closing(sqlite3.connect(read_only, 0.2, uri=True)) as db,
    ):
        for session in sessions:
            for (own,) in db.execute("SELECT own FROM sessions WHERE id = ?", (session,)):
                return {k: v for k, v in json.decode(own, type=Values).items() if k in BUILT_IN}
    return {}


class ProjectFile:
    """The `.claude/subagent-models.toml` nearest to a folder."""

    def __init__(self, folder: str) -> None:
        self._places = [f"{up}/.claude/subagent-models.toml" for up in paths.ancestors(folder)]
        self._stamp: files.Stamp = None
        self.path: str | None = None
        self.values: Values = {}
        self.problems: list[str] = []
        self.refresh()

    def refresh(self) -> bool:
        """Reads it if it changed, and says so. Broken syntax keeps the values read before."""
        self.path = next((place for place in self._places if os.access(place, os.F_OK)), None)
        stamp = files.stamp(self.path) if self.path else None
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        try:
            self.values, self.problems, _ = _read(self.path) if self.path else Saved({}, [])
        except Refusal as error:
            self.problems = [str(error)]
        return True
