"""Printing: the daemon's replies, and complaints."""

import os
import sys

from ...machine import paths
from ...schemas.grammar import Invocation
from ...schemas.wire import Query
from ..connection import replies


def complain(text: str, status: int) -> int:
    from ...schemas.text import safe

    sys.stdout.flush()
    print(f"{paths.NAME}: {safe(text)}", file=sys.stderr, flush=True)
    return status


def wants_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def columns() -> int | None:
    return (os.get_terminal_size().columns or None) if sys.stdout.isatty() else None


def _over_the_last(text: str) -> str:
    """Draws from the top without clearing first, which would flicker, and never scrolls."""
    lines, rows = text.split("\n"), os.get_terminal_size().lines or 24
    if len(lines) >= rows:
        lines[rows - 2 :] = [f"… and {len(lines) - rows + 2:,} more lines; `top` scrolls"]
    return "\x1b[H" + "".join(f"\x1b[2K{line}\n" for line in lines) + "\x1b[J"


def show(query: Query, invocation: Invocation) -> int:
    options = invocation.options
    redraws = "watch" in options and not {"json", "line"} & options.keys() and sys.stdout.isatty()
    endless = "watch" in options or "follow" in options or invocation.verb.name == "top"
    for reply in replies(query, endless=endless):
        if reply.status:
            return complain(reply.text, reply.status)
        if reply.text:
            print(_over_the_last(reply.text) if redraws else f"{reply.text}\n", end="", flush=True)
    return 0
