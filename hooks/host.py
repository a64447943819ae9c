"""What a hook can learn about the Claude Code that started it."""

import os
import re

from ..machine import files, paths
from ..schemas.errors import Refusal
from ..schemas.messages import Definition
from ..schemas.records import Environment
from ..schemas.values import FAMILIES

_BUILT_IN = {
    **dict.fromkeys(("general-purpose", "claude", "workflow-subagent", "teammate"), Definition()),
    **dict.fromkeys(("Explore", "Plan"), Definition("inherit")),
}


def environment() -> Environment:
    ids = {family: os.getenv(f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL") for family in FAMILIES}
    return Environment(
        {family: id for family, id in ids.items() if id},
        os.getenv("CLAUDE_CODE_SUBAGENT_MODEL") or None,
        os.getenv("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "").lower() not in ("", "0", "false"),
    )


def _parent_arguments() -> list[str]:
    if os.path.isdir("/proc/self"):
        with open(f"/proc/{os.getppid()}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
    import subprocess

    listing = ["ps", "-ww", "-o", "args=", "-p", str(os.getppid())]
    return subprocess.run(listing, capture_output=True, text=True, errors="replace").stdout.split()


def teammate() -> tuple[str, str] | None:
    """In a teammate's own pane: its id and its lead's session."""
    arguments = _parent_arguments()
    after = dict(zip(arguments, arguments[1:], strict=False))  # noqa: RUF007
    id, lead = after.get("--agent-id"), after.get("--parent-session-id")
    return (id, lead) if id and lead else None


def definition(type: str, provider: str | None, cwd: str) -> Definition | None:
    """What a type's definition says, or None unless that is certain.

    The host tells a definition's model only once the subagent has started, which is too late to
    move its web searches and progress summaries.
    """
    if provider == "engine":
        return _BUILT_IN.get(type)
    folders = {
        "project": [f"{folder}/.claude/agents" for folder in paths.ancestors(cwd)],
        "user": [f"{paths.claude_dir()}/agents"],
    }
    for source, places in folders.items():
        for folder in places if provider in (source, None) else ():
            if found := _definitions_in(folder, type):
                return found[0] if len(found) == 1 else None
    return None if provider else _BUILT_IN.get(type)


_parsed: dict[str, tuple[files.Stamp, dict[str, str]]] = {}


def _definitions_in(top: str, type: str) -> list[Definition | None]:
    found: list[Definition | None] = []
    for folder, _, names in os.walk(top):
        for path in (f"{folder}/{name}" for name in names if name.endswith(".md")):
            stamp = files.stamp(path)
            if path not in _parsed or _parsed[path][0] != stamp:
                _parsed[path] = stamp, _frontmatter(path)
            fields = _parsed[path][1]
            if fields.get("name") == type:
                is_plain = fields.get("model") != ""
                found.append(
                    Definition(fields.get("model"), fields.get("effort")) if is_plain else None
                )
    return found


def _frontmatter(path: str) -> dict[str, str]:
    """The top-level keys. One whose value is anything but a plain word maps to the empty string."""
    try:
        text = (files.read(path) or b"").decode("utf-8-sig", "replace")
    except Refusal:
        return {}
    block = re.match(r"---\s*\n(.*?\n)---", text, re.DOTALL)
    word = r"""[ \t]*["']?(\w[\w .:/@\[\]-]*?)["']?[ \t]*(?:[ \t]#.*)?\r?$"""
    return dict(re.findall(rf"""^["']?(\w+)["']? *:(?:{word})?""", block[1] if block else "", re.M))
