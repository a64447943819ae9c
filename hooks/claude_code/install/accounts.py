"""Finds the folders of this user's Claude Code accounts."""

import glob
import os

from ....client.setup.places import Register, distinct
from ..folders import claude_dir

INSTALLED = Register("accounts")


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


def every() -> list[str]:
    """The one that plain `claude` uses, then the others."""
    return distinct([claude_dir(), *used(), *filter(os.path.isdir, sorted(INSTALLED.read()))])


def choose(named: list[str]) -> tuple[list[str], list[str]]:
    """The folders to work on, and those that this leaves out."""
    chosen = distinct(named) or every()
    return chosen, distinct(list(filter(os.path.isdir, every())), besides=chosen)
