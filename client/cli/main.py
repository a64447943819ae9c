"""`subagent-models`. Most words go straight to the daemon, so this starts as little as it can."""

import os
import sys

from ...machine import lock, paths, whereabouts
from ...schemas import VERSION
from ...schemas.errors import Refusal
from ...schemas.grammar import parse
from ...schemas.hosts import MAIN
from ...schemas.wire import Command
from .output import complain, show, wants_color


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
    if invocation.verb.local or name == "help" or (name == "status" and not lock.holder()):
        from .commands import run_locally

        return run_locally(invocation)
    cwd = paths.as_text(os.getcwd())
    command = Command(words=words, color=wants_color(), cwd=cwd, where=whereabouts.ours())
    if name == "explain":  # the daemon's own variables are those of whoever started it
        from ...hooks import registry

        command.environment = registry.processes(invocation.host or MAIN).of_shell(cwd).environment
    return show(command, invocation)
