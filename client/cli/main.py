"""`subagent-models`. Most words go straight to the daemon, so this starts as little as it can."""

import os
import sys

from ...machine import lock, paths
from ...schemas import VERSION
from ...schemas.errors import Refusal
from ...schemas.grammar import parse
from ...schemas.hosts import MAIN
from ..connection import from_shell
from .output import columns, complain, show, wants_color


def main() -> None:
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 0
    except (Refusal, OSError) as error:
        status = complain(str(error), error.status if isinstance(error, Refusal) else 1)
    os._exit(status)  # tearing the interpreter down would take a tenth of the run


def run(words: list[str]) -> int:
    invocation = parse(words)
    name = invocation.verb.name
    if name == "version":
        print(paths.NAME, VERSION)
        return 0
    is_screen = name == "top" and "json" not in invocation.options
    if (
        invocation.verb.local
        or is_screen
        or name == "help"
        or (name == "status" and not lock.holder())
    ):
        from .commands import run_locally

        return run_locally(invocation)
    command = from_shell(words)
    command.color, command.columns = wants_color(), columns()
    # The daemon's own variables are those of whoever started it.
    if name in ("explain", "agents", "agent", "rule") or "type" in invocation.options:
        from ...hooks import registry

        host = registry.processes(invocation.host or MAIN)
        command.environment = host.of_shell(command.cwd or "/").environment
    return show(command, invocation)
