"""The commands that run in the shell's own process. Each loads only what it needs."""

import os
import sys

import msgspec

from ...hooks import registry
from ...machine import whereabouts
from ...schemas.errors import NO_DAEMON
from ...schemas.grammar import Invocation
from ...schemas.hosts import MAIN
from ...schemas.text import Page, count, safe
from ...schemas.wire import Seed
from ..connection import stop_daemon
from .output import columns, show, wants_color


def run_locally(invocation: Invocation) -> int:
    match invocation.verb.name:
        case "daemon":
            # structlog would load it, for colours that a log file lacks, at 6 MB.
            sys.modules["rich"] = None  # pyright: ignore[reportArgumentType]
            from ...daemon.main import run_daemon

            return run_daemon()
        case "status":
            return _status_without_daemon(invocation)
        case "top":
            from ..top.app import top

            return top()
        case "stop":
            print("Stopped." if stop_daemon() else "No daemon is running.")
        case "plugin-dir":
            print(registry.plugin(MAIN).write_plugin())
        case "install" | "uninstall":
            from ..setup.install import Installer

            installer = Installer(invocation, Page(wants_color()))
            return (
                installer.install() if invocation.verb.name == "install" else installer.uninstall()
            )
        case "doctor":
            from ..setup.doctor import doctor

            return doctor(invocation, Page(wants_color()))
        case "backfill":
            return _backfill(invocation)
        case "completion":
            from .completion import script

            print(script(invocation.arguments[0]))
        case _:
            from ...schemas.help import help_text

            print(help_text(*invocation.arguments))
    return 0


def _backfill(invocation: Invocation) -> int:
    from ...schemas.dates import iso

    dates = registry.backfill(MAIN).skill_dates(invocation.options)
    if (out := invocation.option("out")) is None:
        return show(Seed(dates), invocation)
    data = msgspec.json.format(msgspec.json.encode({k: iso(v) for k, v in dates.items()})) + b"\n"
    with open(os.path.expanduser(out), "wb") as file:
        file.write(data)
    print(safe(f"Wrote {count(len(dates), 'date')} to {out}."))
    return 0


def _status_without_daemon(invocation: Invocation) -> int:
    from ...daemon.standing import status

    print(status(invocation, Page(wants_color(), columns()), whereabouts.profile_in(os.environ)))
    return 0 if "line" in invocation.options else NO_DAEMON  # a prompt wants its line either way
