"""The git repository around a folder, found without running git."""

import os

from ...machine import paths
from .reading import read_text


def root(folder: str) -> str | None:
    return next((each for each in paths.ancestors(folder) if os.path.exists(f"{each}/.git")), None)


def main_checkout(root: str) -> str:
    """Of a linked worktree. Any other repository is its own."""
    link = (read_text(f"{root}/.git") or "").removeprefix("gitdir:").strip()
    git_dir = os.path.join(root, link)
    common = link and read_text(f"{git_dir}/commondir")
    return (
        os.path.dirname(os.path.normpath(os.path.join(git_dir, common.strip()))) if common else root
    )
