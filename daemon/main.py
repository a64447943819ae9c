"""The daemon's life: take the lock, listen, serve until told to stop, store what is left."""

import contextlib
import gc
import os
import resource
import signal
import socket
import sys

import structlog
import trio

from ..machine import paths
from ..machine.lock import Lock
from ..machine.trust import make_private
from ..schemas import VERSION
from ..schemas.errors import Refusal
from . import systemd
from .hub import Hub
from .server import MAX_CONNECTIONS, Server
from .store.database import Store

EXIT_REPLACED = 75  # the unit restarts on this, without calling it a failure
EXIT_CANNOT_START = 78  # the unit does not restart on this
TAKEOVER_SECONDS = 3

_log = structlog.get_logger()


def run_daemon() -> int:
    os.umask(0o077)
    _set_up_logging()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):
        wanted = max(soft, MAX_CONNECTIONS + 64)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), hard))
    try:
        return trio.run(_live)
    except Refusal as error:
        if not systemd.is_managed():
            raise
        _log.error("cannot start", reason=str(error))
        return EXIT_CANNOT_START


def _set_up_logging() -> None:
    processors: list[structlog.typing.Processor] = [structlog.processors.add_log_level]
    if not systemd.is_managed():  # the journal adds its own times
        processors.append(structlog.processors.TimeStamper(fmt="iso"))
    processors += (
        structlog.processors.format_exc_info,
        structlog.processors.LogfmtRenderer(
            key_order=["timestamp", "level", "event"], drop_missing=True
        ),
        _write_line,
    )
    structlog.configure(processors, cache_logger_on_first_use=True)


def _write_line(_logger: object, method: str, line: object) -> str:
    """Ends the chain itself, so that a log on a full disk cannot fail what was being logged."""
    priority = {"info": "<6>", "warning": "<4>"}.get(method, "<3>") if systemd.is_managed() else ""
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), f"{priority}{line}\n".encode(errors="replace"))
    raise structlog.DropEvent


async def _take(lock: Lock) -> None:
    """Under systemd, takes over from a daemon that a client started."""
    deadline = trio.current_time() + TAKEOVER_SECONDS
    while holder := lock.take():
        if not systemd.is_managed():
            raise Refusal(f"A daemon is already running (pid {holder.pid or 'starting'}).")
        with contextlib.suppress(ProcessLookupError):
            if holder.pid:
                patient = trio.current_time() < deadline
                os.kill(holder.pid, signal.SIGTERM if patient else signal.SIGKILL)
        await trio.sleep(0.05)


def _listen() -> socket.socket:
    if systemd.is_managed():
        return systemd.inherited_socket()
    path = paths.socket_file()
    make_private(os.path.dirname(path))
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(1024)
    return listener


async def _live() -> int:
    make_private(paths.state_dir())
    lock = Lock()
    await _take(lock)
    with (
        trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals,
        contextlib.closing(Store(paths.store_file())) as store,
        _listen() as listener,
    ):
        hub = Hub(store)
        server = Server(hub)
        lock.announce(listener.getsockname())

        async def obey_signals() -> None:
            async for number in signals:
                if number == signal.SIGHUP:
                    hub.refresh_files()
                    _log.info("reloaded")
                else:
                    server.say_goodbye()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(server.serve, listener)
            nursery.start_soon(hub.run)
            nursery.start_soon(obey_signals)
            nursery.start_soon(systemd.feed_watchdog)
            _log.info("ready", version=VERSION, pid=os.getpid(), socket=listener.getsockname())
            gc.freeze()  # or a full collection would walk every imported module mid-verdict
            systemd.notify("READY=1")
            await hub.stopping.wait()
            systemd.notify("STOPPING=1")
            nursery.cancel_scope.cancel()
        await hub.writer.flush()
    _log.info("stopped", replaced=server.replaced)
    return EXIT_REPLACED if server.replaced else 0
