"""`doctor`: checks each link between a host and the policy, and says how to mend it."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from ...hooks import registry
from ...machine import lock, paths, settings_files, whereabouts
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.text import Page
from ...schemas.wire import Command
from ..connection import replies
from ..launch import systemctl
from . import hosts, units
from .findings import Finding, gather, our_command, report


def doctor(invocation: Invocation, page: Page) -> int:
    findings: list[Finding] = []
    chosen = [host] if (host := hosts.named(invocation)) else hosts.installed()
    try:
        others = [] if host else [each for each in hosts.present() if each not in chosen]
    except Refusal as error:
        others, findings = [], [Finding("FAIL", str(error))] * (not chosen)
    findings = [*examine(invocation, chosen or others), *findings]
    for each in others if chosen else ():  # the user may have left it out on purpose
        fix = f"Run {our_command('install', '--host', each.word)}."
        findings.append(Finding("note", f"subagents in {each.title} are not governed", fix))
    governed = report(page, findings)
    print(page)
    return int(not governed)


def examine(invocation: Invocation, chosen: list[Host]) -> list[Finding]:
    options, verb = invocation.options, invocation.verb.name
    checks = [_config(), _daemon(), _units(options, next(iter(chosen), MAIN))]
    for host in chosen:
        checks += registry.setup(host).checks(options, verb)
    return gather(checks)


def _config() -> Iterator[Finding]:
    problems = settings_files.read(paths.config_file()).problems
    for problem in problems:
        yield Finding("FAIL", problem, "Correct that line. The last good settings are in force.")
    if not problems:
        yield Finding("ok", f"config {paths.config_file()}")
    for host in HOSTS.values():
        path = settings_files.nearest(host.project_files, os.getcwd())
        for problem in settings_files.read(path, is_project=True).problems if path else ():
            yield Finding("note", problem, "Correct that line.")


def _daemon() -> Iterator[Finding]:
    try:
        (reply,) = replies(Command(words=["status", "--json"], where=whereabouts.ours()))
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


def _units(options: registry.Options, host: Host) -> Iterator[Finding]:
    if not units.has_manager():
        yield Finding("ok", "no systemd user manager; clients start the daemon")
        return
    fix = registry.setup(host).reinstall_fix(options)
    if units.outdated_files():
        yield Finding("note", "the systemd units are missing or out of date", fix)
    elif not systemctl("is-active", units.SOCKET):
        yield Finding("note", f"{units.SOCKET} is not active", fix)
    else:
        yield Finding("ok", f"{units.SOCKET} is active")
