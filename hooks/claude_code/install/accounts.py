"""Finds the folders of this user's Claude Code accounts."""

import glob
import os

from ....machine import files, paths
from ..folders import claude_dir


def _is_linked(folder: str) -> bool:
    return os.path.islink(folder) or os.path.islink(f"{folder}/projects")


def used() -> list[str]:
    """Those in the customary places that hold transcripts. Links come after what they lead to."""
    home = glob.escape(os.path.expanduser("~"))
    found = [
        *sorted(glob.glob(f"{home}/.claude*")),
        *sorted(glob.glob(f"{home}/.claude-profiles/*")),
        os.path.abspath(claude_dir()),
    ]
    folders = (folder for folder in dict.fromkeys(found) if os.path.isdir(f"{folder}/projects"))
    return sorted(folders, key=_is_linked)


def _register() -> str:
    return f"{paths.data_dir()}/accounts"


def registered() -> set[str]:
    """Those that `install` has been run for."""
    return set(filter(None, os.fsdecode(files.read(_register()) or b"").split("\0")))


def register(folders: set[str]) -> None:
    files.replace(_register(), os.fsencode("\0".join(sorted(folders))))


def distinct(folders: list[str], besides: list[str] | None = None) -> list[str]:
    """Each folder once, under the first of its names."""
    names = dict.fromkeys(map(os.path.realpath, besides or []), "")
    for folder in map(os.path.expanduser, folders):
        names.setdefault(os.path.realpath(folder), os.path.abspath(folder))
    return list(filter(None, names.values()))


def every() -> list[str]:
    """The one that plain `claude` uses, then the others."""
    return distinct([claude_dir(), *used(), *filter(os.path.isdir, sorted(registered()))])


def choose(named: list[str]) -> tuple[list[str], list[str]]:
    """The folders to work on, and those that this leaves out."""
    chosen = distinct(named) or every()
    return chosen, distinct(list(filter(os.path.isdir, every())), besides=chosen)
