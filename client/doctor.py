"""`doctor`: checks each link between Claude Code and the policy, and says how to mend it."""

import glob
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ..machine import lock, paths
from ..machine.saved import ProjectFile, read_defaults
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation
from ..schemas.settings import BUILT_IN
from ..schemas.text import Page
from ..schemas.values import LEVELS, Values
from ..schemas.wire import Command
from . import plugin, units
from .claude import FIRST_WITH_MODS, Account, Json, accounts, read_settings
from .cli import replies, wants_color
from .launch import systemctl

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_INSTALL = f"Run `{paths.NAME} install`."
_STYLES = {"ok": "", "note": "yellow", "FAIL": "red"}


class Finding(NamedTuple):
    level: str
    text: str
    fix: str = ""


def doctor(invocation: Invocation) -> int:
    values, problems, _ = read_defaults()
    checks = [_config(problems), _daemon(), _units()]
    for account in accounts(invocation):
        checks += (_account(account), _overrides(account, BUILT_IN | values))
    findings: list[Finding] = []
    for check in checks:
        try:
            findings.extend(check)
        except Refusal as error:
            findings.append(Finding("FAIL", str(error)))
    page = Page(wants_color())
    for level, text, fix in findings:
        page.line(f"{level:<5}{text}", _STYLES[level])
        if fix:
            page.line(f"     fix: {fix}")
    failed = any(finding.level == "FAIL" for finding in findings)
    page.line("Subagents are NOT governed as set." if failed else "Subagents are governed.", "bold")
    print(page)
    return int(failed)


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
        yield Finding("FAIL", str(error), f"If one is running, `{paths.NAME} stop` ends it.")
        return
    status: Any = msgspec.json.decode(reply.text)
    daemon, running = status["daemon"], lock.holder()
    yield Finding("ok", f"daemon {daemon['version']}, pid {daemon['pid']}")
    yield Finding("ok", f"socket {running and running.socket} is private, and yours at both ends")
    for problem in daemon["problems"]:
        if not problem.startswith(paths.config_file()):
            yield Finding("note", problem)


def _units() -> Iterator[Finding]:
    if not units.has_manager():
        yield Finding("ok", "no systemd user manager; clients start the daemon")
    elif units.outdated_files():
        yield Finding("note", "the systemd units are missing or out of date", _INSTALL)
    elif not systemctl("is-active", units.SOCKET):
        yield Finding("note", f"{units.SOCKET} is not active", _INSTALL)
    else:
        yield Finding("ok", f"{units.SOCKET} is active")


def _account(account: Account) -> Iterator[Finding]:
    hooked = account.has_settings_hook()
    if hooked:
        yield Finding("ok", f"settings hook in {account.settings_file}")
    # With the settings hook in place, a missing mod only narrows what is governed.
    level = "note" if hooked else "FAIL"
    version = account.claude("--version").strip()
    if tuple(map(int, re.findall(r"\d+", version)[:3])) < FIRST_WITH_MODS:
        fix = f"Run `claude update`, or `{paths.NAME} install --settings-hooks`."
        yield Finding(level, f"Claude Code {version} cannot load mods", fix)
        return
    yield Finding("ok", f"Claude Code {version}")
    listed: list[Json] = msgspec.json.decode(account.claude("plugin", "list", "--json"))
    ours = next((each for each in listed if each.get("id") == plugin.PLUGIN_ID), None)
    if not (ours and ours.get("enabled")):
        state = "turned off" if ours else "not installed"
        yield Finding(level, f"the plugin is {state} for {account.folder}", _INSTALL)
    elif plugin.outdated_files():
        yield Finding(level, f"{paths.plugin_dir()} is damaged or not this release's", _INSTALL)
    else:
        account.claude("plugin", "validate", paths.plugin_dir())
        yield Finding("ok", f"plugin {plugin.PLUGIN_ID} is enabled for {account.folder}")


def _overrides(account: Account, ours: Values) -> Iterator[Finding]:
    """Claude Code's own settings that beat ours, each as the source with the last word has it."""
    here = os.getcwd()
    sources = [account.settings_file, f"{here}/.claude/settings.json"]
    sources.append(f"{here}/.claude/settings.local.json")
    for folder in _MANAGED:
        sources.append(f"{folder}/managed-settings.json")
        sources += sorted(glob.glob(f"{folder}/managed-settings.d/*.json"))
    found: dict[str, tuple[Any, str]] = {k: (v, "your environment") for k, v in os.environ.items()}
    for path in sources:
        settings = read_settings(path)
        flat = {**settings, **settings.get("env", {}), **settings.get("enabledPlugins", {})}
        found |= {name: (value, path) for name, value in flat.items()}
    for name, (value, source) in found.items():
        if verdict := _override(name, value, ours, account):
            yield Finding(verdict.level, f"{name} in {source} {verdict.text}", verdict.fix)


def _override(name: str, value: Any, ours: Values, account: Account) -> Finding | None:
    remove = f"Remove {name} there."
    default, effort = str(ours["defaultModel"]), ours["effort"]
    match name:
        case "disableAllHooks" | "allowManagedHooksOnly" if value:
            return Finding("FAIL", "stops both the mod and the settings hook", remove)
        case "allowManagedModsOnly" if value:
            level = "note" if account.has_settings_hook() else "FAIL"
            return Finding(level, "stops the mod", f"Run `{paths.NAME} install --settings-hooks`.")
        case "CLAUDE_CODE_SIMPLE" | "CLAUDE_CODE_SAFE_MODE" if value not in ("", "0", "false"):
            return Finding("FAIL", "skips mods", remove)
        case plugin.PLUGIN_ID if value is False and not account.has_settings_hook():
            return Finding("FAIL", "turns the plugin off", "Set it to true there.")
        case "availableModels":
            fix = f"List {default} there, and each model that a pin, rule or fallback names."
            level = "note" if default in str(value).lower() else "FAIL"
            return Finding(level, "cancels any move to a model that it does not list", fix)
        case "maxEffortLevel" if value in LEVELS[:-1]:
            capped = effort in LEVELS and LEVELS.index(effort) > LEVELS.index(value)
            fix = f"Raise it there, or keep efforts at {value} or below."
            return Finding("FAIL" if capped else "note", f"caps effort at {value}", fix)
        case "CLAUDE_CODE_EXTRA_BODY" if re.search(r'"(model|effort)"', str(value)):
            return Finding("FAIL", "overrides the model or effort of every request", remove)
        case "CLAUDE_CODE_SUBAGENT_MODEL_FORCE" if value:
            return Finding("note", "keeps web searches and summaries on the forced model", remove)
        case _:
            return None
