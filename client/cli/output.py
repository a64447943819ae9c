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


def show(query: Query, invocation: Invocation) -> int:
    options = invocation.options
    redraws = "watch" in options and "json" not in options and sys.stdout.isatty()
    for reply in replies(query, endless="watch" in options or "follow" in options):
        if reply.status:
            return complain(reply.text, reply.status)
        if reply.text:
            print("\x1b[H\x1b[2J" * redraws + reply.text, flush=True)
    return 0
