"""`install` and `uninstall`. Each step says what it does, and can be repeated."""

import contextlib
import os
import shutil
from collections.abc import Callable
from functools import partial

from ..machine import files, paths
from ..machine.saved import read_defaults
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation
from ..schemas.settings import BUILT_IN
from ..schemas.text import Page, safe
from ..schemas.values import show
from . import claude_accounts, claude_install, units
from .claude import Account
from .cli import wants_color
from .doctor import examine
from .findings import our_command, report
from .launch import systemctl
from .local import stop_daemon
from .plugin import write_plugin

_WHAT_THE_DEFAULTS_DO = (
    "Subagents now run at medium effort, and one that would run on Fable runs on Opus.",
    "One that asks for Sonnet or for low effort is raised to Opus or medium; "
    "one that only inherits Sonnet stays on it.",
)


def _what_the_settings_do() -> tuple[str, str]:
    # Even `sonnet = false` differs from the built-in value: the user's own "off" is a rule.
    if not (own := read_defaults().values):
        return _WHAT_THE_DEFAULTS_DO
    listed = ", ".join(f"{name} {show(own[name])}" for name in BUILT_IN if name in own)
    explain = our_command("explain", "--model", "sonnet")
    return f"Your own settings are in force: {listed}.", f"{explain} shows what a spawn would get."


def _must(*words: str) -> None:
    if not systemctl(*words):
        raise Refusal(f"`systemctl --user {' '.join(words)}` failed. Run it to see why.")


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path) if os.path.islink(path) or os.path.isfile(path) else shutil.rmtree(path)


class Installer:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation, self._options = invocation, invocation.options
        self._named = invocation.options.get("config-dir", [])

    def _do(self, what: str, action: Callable[[], object]) -> None:
        if "dry-run" in self._options:
            return print(safe(f"would {what}"))
        action()
        print(safe(f"done: {what}"), flush=True)

    def _note_accounts(self, folders: set[str]) -> None:
        if "dry-run" not in self._options:
            claude_accounts.register(folders)

    def install(self) -> int:
        hook = "settings-hooks" in self._options
        accounts = list(map(Account, claude_accounts.choose(self._named)[0]))
        for account in accounts:
            claude_install.refuse_if_unfit(account, hook=hook)
        self._do(f"write the plugin to {paths.plugin_dir()}", write_plugin)
        for account in accounts:
            self._note_accounts(claude_accounts.registered() | {account.folder})
            for step in claude_install.install_steps(account, hook=hook):
                self._do(*step)
        if units.has_manager():
            self._install_units()
        else:
            print("No systemd user manager here, so clients start the daemon when they need it.")
        return 0 if "dry-run" in self._options else self._prove()

    def _prove(self) -> int:
        page = Page(wants_color())
        governed = report(page, [each for each in examine(self._invocation) if each.level != "ok"])
        if governed:
            for line in _what_the_settings_do():
                page.line(line)
            page.line("Sessions that are already open need a restart.", "dim")
        print(page)
        return int(not governed)

    def _install_units(self) -> None:
        outdated = units.outdated_files()
        for path, data in outdated.items():
            self._do(f"write {path}", partial(files.replace, path, data))

        def start() -> None:
            _must("daemon-reload")
            _must("enable", "--now", units.SOCKET)
            _must("restart" if outdated else "start", units.SERVICE)

        self._do(f"enable {units.SOCKET} and start {units.SERVICE}", start)

    def uninstall(self) -> None:
        registered = sorted(claude_accounts.registered())
        folders = claude_accounts.distinct(self._named or [paths.claude_dir(), *registered])
        accounts = list(map(Account, folders))
        for account in accounts:
            account.settings()  # a broken file stops us before anything is changed
        left = set(claude_accounts.distinct(registered, besides=folders))
        if left and "purge" in self._options:
            raise Refusal(f"--purge would take the data of {', '.join(sorted(left))} too.")
        for account in accounts:
            for step in claude_install.uninstall_steps(account):
                self._do(*step)
        if left:
            self._note_accounts(left)
            return print(safe(f"The daemon stays, for {', '.join(sorted(left))}."))
        if os.path.exists(paths.unit_file("socket")):
            self._do("stop, disable and remove the systemd units", _remove_units)
        self._do("stop the daemon", stop_daemon)
        folders = [paths.data_dir()]
        if "purge" in self._options:
            folders += (paths.state_dir(), os.path.dirname(paths.config_file()))
        for folder in filter(os.path.lexists, folders):
            self._do(f"remove {folder}", partial(_remove, folder))
        if "purge" not in self._options:
            print("Your settings and history are kept; --purge removes them.")


def _remove_units() -> None:
    systemctl("disable", "--now", units.SOCKET, units.SERVICE)
    for suffix in ("socket", "service"):
        _remove(paths.unit_file(suffix))
    systemctl("daemon-reload")
