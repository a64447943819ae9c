"""The long options that a Claude Code process was started with."""

import os

Flags = dict[str, list[str]]
"""Each option's values, in order, from every time that it is given."""

_TAKE_MANY = ("--add-dir",)


def of_process(pid: int) -> Flags:
    flags: Flags = {}
    wanting: str | None = None
    for word in _arguments(pid):
        if word == "--":
            break
        if word.startswith("-"):
            wanting, equals, word = word.partition("=")
            if not equals:
                continue
        if wanting and wanting.startswith("--"):
            flags.setdefault(wanting, []).append(word)
        wanting = wanting if wanting in _TAKE_MANY else None
    return flags


def last(flags: Flags, name: str) -> str | None:
    return flags[name][-1] if name in flags else None


def _arguments(pid: int) -> list[str]:
    if os.path.isdir("/proc/self"):
        try:
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                return file.read().decode(errors="replace").split("\0")[:-1]
        except OSError:  # a sandbox hides it
            return []
    import subprocess

    listing = ["ps", "-ww", "-o", "args=", "-p", str(pid)]
    return subprocess.run(listing, capture_output=True, text=True, errors="replace").stdout.split()
