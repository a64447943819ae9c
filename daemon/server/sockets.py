"""Where the daemon listens: beside its lock, and in the runtime folder unless another does."""

import contextlib
import os
import socket

from ...machine import paths
from ...machine.trust import Untrusted, make_private


def _bind(path: str) -> socket.socket:
    make_private(os.path.dirname(path))
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(path)
    except OSError:
        listener.close()
        raise
    listener.listen(1024)
    return listener


def _is_answered(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as caller:
        caller.setblocking(False)
        try:
            caller.connect(path)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


def own() -> socket.socket:
    """The one that the lock names. Whoever holds the lock has the right to it."""
    return _bind(paths.socket_file())


def in_runtime_folder() -> socket.socket | None:
    path = paths.runtime_socket()
    with contextlib.suppress(OSError, Untrusted):
        return _bind(path) if path and not _is_answered(path) else None
    return None
