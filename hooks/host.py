"""What a hook can learn about the Claude Code that started it."""

import os
from functools import cache
from itertools import pairwise

from ..schemas.environment import Environment
from ..schemas.values import FAMILIES


def environment() -> Environment:
    ids = {family: os.getenv(f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL") for family in FAMILIES}
    return Environment(
        {family: id for family, id in ids.items() if id},
        os.getenv("CLAUDE_CODE_SUBAGENT_MODEL") or None,
        os.getenv("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "").lower() not in ("", "0", "false"),
    )


def _arguments() -> list[str]:
    if os.path.isdir("/proc/self"):
        with open(f"/proc/{os.getppid()}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
    import subprocess

    listing = ["ps", "-ww", "-o", "args=", "-p", str(os.getppid())]
    return subprocess.run(listing, capture_output=True, text=True, errors="replace").stdout.split()


@cache
def flags() -> list[tuple[str, str]]:
    """Each long option on its command line, with the word after it."""
    return [(flag, value) for flag, value in pairwise(_arguments()) if flag.startswith("--")]


def teammate() -> tuple[str, str] | None:
    """In a teammate's own pane: its id and its lead's session."""
    id, lead = map(dict(flags()).get, ("--agent-id", "--parent-session-id"))
    return (id, lead) if id and lead else None
