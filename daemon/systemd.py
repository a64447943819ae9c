"""The daemon's side of systemd's protocols: an inherited socket, readiness and the watchdog."""

import contextlib
import os
import socket

import trio


def is_managed() -> bool:
    return os.environ.get("LISTEN_PID") == str(os.getpid())


def inherited_socket() -> socket.socket:
    return socket.socket(fileno=3)


def notify(state: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if address and is_managed():
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out, contextlib.suppress(OSError):
            out.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


async def feed_watchdog() -> None:
    microseconds = int(os.environ.get("WATCHDOG_USEC", 0)) if is_managed() else 0
    while microseconds:
        notify("WATCHDOG=1")
        await trio.sleep(microseconds / 3e6)
