"""`install` and `uninstall`. Each step says what it does, and can be repeated."""

import contextlib
import os
import shutil
from collections.abc import Callable
from functools import partial

import msgspec

from ...hooks import registry
from ...machine import files, lock, paths, settings_files
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.hosts import HOSTS, Host
from ...schemas.text import Page, brief, count, safe
from ...schemas.wire import Command
from ..connection import replies, stop_daemon
from ..launch import systemctl
from . import hosts, units
from .doctor import examine
from .findings import our_command, report


def _what_the_settings_do(chosen: list[Host]) -> list[str]:
    # Even a repeated "off" differs from the built-in one: the user's own is a rule.
    if not (own := settings_files.read(paths.config_file()).values):
        return [line for host in chosen for line in registry.setup(host).what_the_defaults_do()]
    listed = ", ".join(f"{key} {brief(value)}" for key, value in own.items() if "@" not in key)
    explain = our_command("explain")
    return [
        f"Your own settings are in force: {listed}.",
        f"{explain} shows what a spawn would get.",
    ]


def _must(*words: str) -> None:
    if not systemctl(*words):
        raise Refusal(f"`systemctl --user {' '.join(words)}` failed. Run it to see why.")


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path) if os.path.islink(path) or os.path.isfile(path) else shutil.rmtree(path)


def _open_sessions() -> int:
    with contextlib.suppress(Refusal):
        for reply in replies(Command(words=["status", "--json"])) if lock.holder() else ():
            return len(msgspec.json.decode(reply.text)["sessions"])
    return 0


class Installer:
    def __init__(self, invocation: Invocation, page: Page) -> None:
        self._invocation, self._options, self._page = invocation, invocation.options, page

    def _do(self, what: str, action: Callable[[], object]) -> None:
        if "dry-run" in self._options:
            return print(safe(f"would {what}"))
        action()
        print(safe(f"done: {what}"), flush=True)

    def _plans(self) -> dict[Host, list[registry.Step]]:
        """One host that is unfit does not keep the user from the others."""
        plans: dict[Host, list[registry.Step]] = {}
        refusals: dict[Host, Refusal] = {}
        for host in [named] if (named := hosts.named(self._invocation)) else hosts.present():
            try:
                plans[host] = registry.setup(host).install_steps(self._options)
            except Refusal as error:
                refusals[host] = error
        if not plans:
            raise Refusal(" ".join(map(str, refusals.values())))
        for host, error in refusals.items():
            print(safe(f"{host.title} is left out. {error}"))
        return plans

    def install(self) -> int:
        plans = self._plans()
        for step in (step for steps in plans.values() for step in steps):
            self._do(*step)
        if units.has_manager():
            self._install_units()
        else:
            print("No systemd user manager here, so clients start the daemon when they need it.")
        return 0 if "dry-run" in self._options else self._prove(list(plans))

    def _prove(self, chosen: list[Host]) -> int:
        page = self._page
        findings = examine(self._invocation, chosen)
        governed = report(page, [each for each in findings if each.level != "ok"])
        if governed:
            for line in _what_the_settings_do(chosen):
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

    def uninstall(self) -> int:
        chosen = [named] if (named := hosts.named(self._invocation)) else HOSTS.values()
        plans = {host: registry.setup(host).uninstall_steps(self._options) for host in chosen}
        others = (host.title for host in hosts.installed() if host not in plans)
        left = ", ".join([*(place for _, places in plans.values() for place in places), *others])
        purges = "purge" in self._options
        if left and purges:
            raise Refusal(f"--purge would take the data of {left} too.")
        still_open = 0 if left or "dry-run" in self._options else _open_sessions()
        for step in (step for steps, _ in plans.values() for step in steps):
            self._do(*step)
        if left:
            for host in (host for host, (_, places) in plans.items() if not places):
                self._remove_folders(*registry.setup(host).own_folders())
            print(safe(f"The daemon stays, for {left}."))
            return 0
        # First, since a relay starts no daemon once its plugin is gone.
        self._remove_folders(paths.data_dir())
        if os.path.exists(paths.unit_file("socket")):
            self._do("stop, disable and remove the systemd units", _remove_units)
        self._do("stop the daemon", stop_daemon)
        if purges:
            self._remove_folders(paths.state_dir(), os.path.dirname(paths.config_file()))
        else:
            print("Your settings and history are kept; --purge removes them.")
        if still_open:
            print(f"{count(still_open, 'open session')} will keep the last settings until closed.")
        print("The package itself remains. Remove it with the tool that installed it.")
        return 0

    def _remove_folders(self, *folders: str) -> None:
        for folder in filter(os.path.lexists, folders):
            self._do(f"remove {folder}", partial(_remove, folder))


def _remove_units() -> None:
    systemctl("disable", "--now", units.SOCKET, units.SERVICE)
    for suffix in ("socket", "service"):
        _remove(paths.unit_file(suffix))
    systemctl("daemon-reload")
