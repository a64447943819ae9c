"""`subagent-models`. Most words go straight to the daemon, so this starts as little as it can."""

import os
import sys
from collections.abc import Iterator

from ..machine import lock, paths
from ..schemas import VERSION
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation, parse
from ..schemas.wire import Command, Goodbye, Query, Reply, Welcome
from .connection import Connection, Unreachable, connect

TIMEOUT_SECONDS = 10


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


def complain(text: str, status: int) -> int:
    from ..schemas.text import safe

    sys.stdout.flush()
    print(f"{paths.NAME}: {safe(text)}", file=sys.stderr, flush=True)
    return status


def wants_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def run(words: list[str]) -> int:
    invocation = parse(words)
    name = invocation.verb.name
    if name == "version":
        print(paths.NAME, VERSION)
        return 0
    if invocation.verb.local or name == "help" or (name == "status" and not lock.holder()):
        from .local import run_locally

        return run_locally(invocation)
    cwd = os.getcwdb().decode(errors="replace")
    command = Command(words=words, color=wants_color(), cwd=cwd)
    if name == "explain":  # the daemon's own variables are those of whoever started it
        from ..hooks.claude_code.host import of_shell

        command.environment = of_shell(cwd).environment
    return show(command, invocation)


def replies(query: Query, *, endless: bool = False) -> Iterator[Reply]:
    connection: Connection[Reply | Welcome | Goodbye]
    connection = connect(Reply | Welcome | Goodbye, [query], TIMEOUT_SECONDS)
    connection.socket.settimeout(None if endless else TIMEOUT_SECONDS)
    try:
        while isinstance(reply := connection.receive(), Reply):
            yield reply
            if not reply.more:
                return
    except OSError:
        pass
    finally:
        connection.socket.close()
    raise Unreachable("The daemon stopped answering. `status` shows what is in force.")


def show(query: Query, invocation: Invocation) -> int:
    options = invocation.options
    redraws = "watch" in options and "json" not in options and sys.stdout.isatty()
    for reply in replies(query, endless="watch" in options or "follow" in options):
        if reply.status:
            return complain(reply.text, reply.status)
        if reply.text:
            print("\x1b[H\x1b[2J" * redraws + reply.text, flush=True)
    return 0
