"""`doctor`: checks each link between Claude Code and the policy, and says how to mend it."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from ..machine import lock, paths
from ..machine.saved import ProjectFile, read_defaults
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation
from ..schemas.settings import BUILT_IN
from ..schemas.text import Page
from ..schemas.wire import Command
from . import claude_accounts, claude_checks, units
from .claude import Account
from .cli import replies, wants_color
from .findings import Finding, gather, our_command, report
from .launch import systemctl


def doctor(invocation: Invocation) -> int:
    page = Page(wants_color())
    governed = report(page, examine(invocation))
    print(page)
    return int(not governed)


def examine(invocation: Invocation) -> list[Finding]:
    values, problems, _ = read_defaults()
    folders, others = claude_accounts.choose(invocation.options.get("config-dir", []))
    return gather(
        [
            _config(problems),
            _daemon(),
            _units(Account(folders[0])),
            *(claude_checks.check(Account(folder), BUILT_IN | values) for folder in folders),
            claude_checks.left_out(others, invocation.verb.name),
        ]
    )


def _config(problems: list[str]) -> Iterator[Finding]:
    for problem in problems:
        yield Finding("FAIL", problem, "Correct that line. The last good settings are in force.")
    if not problems:
        yield Finding("ok", f"config {paths.config_file()}")
    project = ProjectFile(os.getcwd())
    for problem in project.problems:
        yield Finding("note", f"{project.path}: {problem}", "Correct that line.")


def _daemon() -> Iterator[Finding]:
    try:
        (reply,) = replies(Command(words=["status", "--json"]))
    except Refusal as error:
        yield Finding("FAIL", str(error), f"If one is running, {our_command('stop')} ends it.")
        return
    status: Any = msgspec.json.decode(reply.text)
    daemon, running = status["daemon"], lock.holder()
    yield Finding("ok", f"daemon {daemon['version']}, pid {daemon['pid']}")
    yield Finding("ok", f"socket {running and running.socket} is private, and yours at both ends")
    for problem in daemon["problems"]:
        if not problem.startswith(paths.config_file()):
            yield Finding("note", problem)


def _units(account: Account) -> Iterator[Finding]:
    if not units.has_manager():
        yield Finding("ok", "no systemd user manager; clients start the daemon")
    elif units.outdated_files():
        yield Finding(
            "note",
            "the systemd units are missing or out of date",
            claude_checks.reinstall_fix(account),
        )
    elif not systemctl("is-active", units.SOCKET):
        yield Finding("note", f"{units.SOCKET} is not active", claude_checks.reinstall_fix(account))
    else:
        yield Finding("ok", f"{units.SOCKET} is active")
