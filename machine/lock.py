"""The lock that makes one daemon per store. Its file says who holds it and where it listens."""

import fcntl
import os
import struct
import sys

from . import paths


class Holder:
    def __init__(self, file: int, pid: int) -> None:
        self.pid = pid or None
        """As the system sees it from here, which in another pid namespace is not at all."""
        path = os.fsdecode(os.pread(file, 4096, 0)).partition("\n")[2]
        self.socket = path or paths.socket_file()


def _holder_of(file: int) -> Holder | None:
    if sys.platform == "linux":
        asked = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
        kind, *_, pid = struct.unpack("hhqqi4x", fcntl.fcntl(file, fcntl.F_GETLK, asked))
    else:
        asked = struct.pack("qqihh", 0, 0, 0, fcntl.F_WRLCK, 0)
        _, _, pid, kind, _ = struct.unpack("qqihh", fcntl.fcntl(file, fcntl.F_GETLK, asked))
    return None if kind == fcntl.F_UNLCK else Holder(file, max(pid, 0))


def holder() -> Holder | None:
    """The running daemon, if any. Never call this in the daemon: closing the file unlocks it."""
    try:
        with open(paths.state_file("daemon.lock"), "r+b", buffering=0) as file:
            return _holder_of(file.fileno())
    except FileNotFoundError:
        return None


class Lock:
    """Held from `take` until the process ends."""

    def __init__(self) -> None:
        self._path = paths.state_file("daemon.lock")
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)

    def take(self) -> Holder | None:
        """Takes the lock, or says who has it."""
        try:
            os.lockf(self._file, os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            return _holder_of(self._file) or self.take()
        os.ftruncate(self._file, 0)
        return None

    def announce(self, socket_path: str) -> None:
        os.pwrite(self._file, os.fsencode(f"{os.getpid()}\n{socket_path}"), 0)

    @property
    def is_lost(self) -> bool:
        """Its file was deleted, so another daemon can start."""
        try:
            return not os.path.samestat(os.stat(self._path), os.fstat(self._file))
        except OSError:
            return True
