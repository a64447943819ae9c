"""What a check found, and how `doctor` and `install` print it."""

import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ...machine import paths
from ...schemas.errors import Refusal
from ...schemas.text import Page

Level = Literal["ok", "note", "FAIL"]
_STYLES = {"ok": "", "note": "yellow", "FAIL": "red"}


class Finding(NamedTuple):
    level: Level
    text: str
    fix: str = ""


def our_command(*words: str) -> str:
    """In backquotes, and fit to paste into the shell that ran us."""
    program = paths.NAME if shutil.which(paths.NAME) else sys.argv[0]
    return f"`{shlex.join([program, *words])}`"


def gather(checks: Iterable[Iterator[Finding]]) -> list[Finding]:
    """A check that cannot finish is a failure, and the others still run."""
    findings: list[Finding] = []
    for check in checks:
        try:
            findings.extend(check)
        except Refusal as error:
            findings.append(Finding("FAIL", str(error)))
    return list(dict.fromkeys(findings))  # accounts share a project and an environment


def report(page: Page, findings: list[Finding]) -> bool:
    """Returns whether subagents are governed."""
    for level, text, fix in findings:
        page.line(f"{level:<5}{text}", _STYLES[level])
        if fix:
            page.line(f"     fix: {fix}")
    governed = all(finding.level != "FAIL" for finding in findings)
    page.line(f"Subagents are {'governed' if governed else 'NOT governed as set'}.", "bold")
    return governed
