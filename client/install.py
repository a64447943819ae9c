"""`install` and `uninstall`. Each step says what it does, and can be repeated."""

import contextlib
import os
import shutil
from collections.abc import Callable
from functools import partial

from ..machine import files, paths
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation
from ..schemas.text import safe
from . import units
from .claude import Account, accounts
from .launch import systemctl
from .local import stop_daemon
from .plugin import PLUGIN_ID, write_plugin


def _must(*words: str) -> None:
    if not systemctl(*words):
        raise Refusal(f"`systemctl --user {' '.join(words)}` failed. Run it to see why.")


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path) if os.path.islink(path) or os.path.isfile(path) else shutil.rmtree(path)


class Installer:
    def __init__(self, invocation: Invocation) -> None:
        self._options = invocation.options
        self._accounts = accounts(invocation)
        for account in self._accounts:
            account.settings()  # a broken file stops us before anything is changed
        self._register = f"{paths.data_dir()}/accounts"

    def _do(self, what: str, action: Callable[[], object]) -> None:
        if "dry-run" in self._options:
            return print(safe(f"would {what}"))
        action()
        print(safe(f"done: {what}"), flush=True)

    def _installed_in(self) -> set[str]:
        return set(filter(None, os.fsdecode(files.read(self._register) or b"").split("\0")))

    def _note_accounts(self, folders: set[str]) -> None:
        if "dry-run" not in self._options:
            files.replace(self._register, os.fsencode("\0".join(sorted(folders))))

    def install(self) -> None:
        self._do(f"write the plugin to {paths.plugin_dir()}", write_plugin)
        for account in self._accounts:
            self._install_in(account)
            self._note_accounts(self._installed_in() | {account.folder})
        if units.has_manager():
            self._install_units()
        else:
            print("No systemd user manager here, so clients start the daemon when they need it.")
        if "dry-run" not in self._options:
            print(f"New Claude Code sessions are governed. `{paths.NAME} doctor` checks that.")

    def _install_in(self, account: Account) -> None:
        if "settings-hooks" in self._options or account.has_settings_hook():
            what = f"put the settings hook in {account.settings_file}"
            self._do(what, partial(account.set_settings_hook, True))
        if "settings-hooks" in self._options:
            return

        def install_plugin() -> None:
            account.claude("plugin", "marketplace", "add", paths.data_dir())
            account.claude("plugin", "install", PLUGIN_ID, "--scope", "user")
            if not account.settings().get("enabledPlugins", {}).get(PLUGIN_ID):
                account.claude("plugin", "enable", PLUGIN_ID, "--scope", "user")

        self._do(f"install {PLUGIN_ID} for {account.folder}", install_plugin)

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
        if "config-dir" not in self._options:
            others = self._installed_in() - {self._accounts[0].folder}
            self._accounts += map(Account, sorted(others))
        left = self._installed_in() - {account.folder for account in self._accounts}
        if left and "purge" in self._options:
            raise Refusal(f"--purge would take the data of {', '.join(sorted(left))} too.")
        for account in self._accounts:
            self._uninstall_from(account)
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

    def _uninstall_from(self, account: Account) -> None:
        if account.has_settings_hook():
            what = f"take the settings hook out of {account.settings_file}"
            self._do(what, partial(account.set_settings_hook, False))
        if account.has_plugin():
            uninstall = partial(account.claude, "plugin", "uninstall", PLUGIN_ID, "--scope", "user")
            self._do(f"uninstall {PLUGIN_ID} from {account.folder}", uninstall)
        if account.has_marketplace():
            forget = partial(account.claude, "plugin", "marketplace", "remove", paths.NAME)
            self._do(f"remove our marketplace from {account.folder}", forget)


def _remove_units() -> None:
    systemctl("disable", "--now", units.SOCKET, units.SERVICE)
    for suffix in ("socket", "service"):
        _remove(paths.unit_file(suffix))
    systemctl("daemon-reload")
