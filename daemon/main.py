"""The daemon's life: take the lock, listen, serve until told to stop, store what is left."""

import contextlib
import gc
import os
import signal
import sys
import time

import structlog
import trio

from ..machine import paths
from ..machine.lock import Lock
from ..machine.processes import allow_open_files
from ..machine.trust import make_private
from ..schemas import VERSION
from ..schemas.errors import Refusal
from . import systemd
from .server import sockets
from .server.listener import MAX_CONNECTIONS, Listener
from .state import POLL_SECONDS, State, keep_doing
from .store.database import Store

EXIT_REPLACED = 75  # the unit restarts on this, without calling it a failure
EXIT_CANNOT_START = 78  # the unit does not restart on this
TAKEOVER_SECONDS = 3

_log = structlog.get_logger()


def run_daemon() -> int:
    os.umask(0o077)
    os.environ.pop("TZ", None)  # each client names its own
    time.tzset()
    _set_up_logging()
    allow_open_files(MAX_CONNECTIONS + 64)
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


async def _live() -> int:
    make_private(paths.state_dir())
    lock = Lock()
    await _take(lock)
    with (
        trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals,
        contextlib.closing(Store(paths.store_file())) as store,
    ):
        state = State(store)
        listener = Listener(state)

        async def obey_signal() -> None:
            if await anext(signals) == signal.SIGHUP:
                await state.look_at_files()
                _log.info("reloaded")
            else:
                listener.say_goodbye()

        async def stay_reachable() -> None:
            if lock.is_lost:  # relays then start another, and tell it what they know
                return listener.say_goodbye(replaced=True)
            if not os.path.exists(paths.socket_file()):
                nursery.start_soon(listener.serve, sockets.own())
            if not os.path.exists(paths.runtime_socket() or "/"):
                listen_in_runtime_folder()

        def listen_in_runtime_folder() -> None:
            if not systemd.is_managed() and (found := sockets.in_runtime_folder()):
                nursery.start_soon(listener.serve, found)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(listener.serve, sockets.own())
            listen_in_runtime_folder()
            if systemd.is_managed():
                nursery.start_soon(listener.serve, systemd.inherited_socket())
            lock.announce(paths.socket_file())
            nursery.start_soon(state.run)
            nursery.start_soon(keep_doing, obey_signal, 0)
            nursery.start_soon(keep_doing, stay_reachable, POLL_SECONDS)
            nursery.start_soon(systemd.feed_watchdog)
            _log.info("ready", version=VERSION, pid=os.getpid(), socket=paths.socket_file())
            gc.freeze()  # or a full collection would walk every imported module mid-verdict
            systemd.notify("READY=1")
            await listener.stopping.wait()
            systemd.notify("STOPPING=1")
            nursery.cancel_scope.cancel()
        await state.recorder.flush()
    _log.info("stopped", replaced=listener.replaced)
    return EXIT_REPLACED if listener.replaced else 0
