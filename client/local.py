"""The commands that run in the shell's own process. Each loads only what it needs."""

import contextlib
import os
import signal
import time

import msgspec

from ..machine import lock, paths
from ..schemas.errors import NO_DAEMON, Refusal
from ..schemas.grammar import Invocation

STOP_SECONDS = 5


def run_locally(invocation: Invocation) -> int:
    match invocation.verb.name:
        case "daemon":
            from ..daemon.main import run_daemon

            return run_daemon()
        case "status":
            return _status_without_daemon("json" in invocation.options)
        case "stop":
            print("Stopped." if stop_daemon() else "No daemon is running.")
        case "plugin-dir":
            from .plugin import write_plugin

            print(write_plugin())
        case "install":
            from .install import Installer

            return Installer(invocation).install()
        case "uninstall":
            from .install import Installer

            Installer(invocation).uninstall()
        case "doctor":
            from .doctor import doctor

            return doctor(invocation)
        case "backfill":
            from .backfill import backfill

            return backfill(invocation)
        case "completion":
            from .completion import script

            print(script(invocation.arguments[0]))
        case _:
            from ..schemas.help import help_text

            print(help_text())
    return 0


def stop_daemon() -> bool:
    """Returns once it has gone. One that is frozen is killed, which loses nothing acknowledged."""
    deadline = time.monotonic() + STOP_SECONDS
    pid = None
    while (running := lock.holder()) and pid in (None, running.pid):
        overdue = time.monotonic() - deadline
        if overdue > STOP_SECONDS:
            raise Refusal(f"The daemon (pid {pid}) would not stop.")
        if running.pid and (pid is None or overdue > 0):
            pid = running.pid
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL if overdue > 0 else signal.SIGTERM)
        time.sleep(0.01)
    return pid is not None


def _status_without_daemon(as_json: bool) -> int:
    from ..machine.saved import read_defaults
    from ..schemas.settings import BUILT_IN
    from ..schemas.text import Page
    from .cli import wants_color

    values, problems, _ = read_defaults()
    if as_json:
        status = {"daemon": None, "defaults": BUILT_IN | values, "problems": problems}
        print(msgspec.json.encode({**status, "sessions": []}).decode())
        return NO_DAEMON
    page = Page(wants_color())
    page.line("No daemon is running.", "bold")
    page.line(f"  Any other command or a session starts one, as does `{paths.NAME} daemon`.")
    for problem in problems:
        page.line(f"  {problem}", "red")
    page.line(f"Defaults, from {paths.config_file()}", "bold")
    page.values(BUILT_IN | values)
    print(page)
    return NO_DAEMON
