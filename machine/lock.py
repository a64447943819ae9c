"""The lock that makes one daemon per store. Its file says who holds it and where it listens."""

import os

from . import paths


class Holder:
    def __init__(self, note: bytes) -> None:
        pid, _, path = os.fsdecode(note).partition("\n")
        self.pid = int(pid) if pid.isdigit() else None
        """None while the daemon is starting."""
        self.socket = path or paths.socket_file()


def holder() -> Holder | None:
    """The running daemon, if any. Never call this in the daemon: closing the file unlocks it."""
    try:
        with open(paths.state_file("daemon.lock"), "r+b", buffering=0) as file:
            try:
                os.lockf(file.fileno(), os.F_TEST, 0)
            except OSError:
                return Holder(file.readall())
    except FileNotFoundError:
        pass
    return None


class Lock:
    """Held from `take` until the process ends."""

    def __init__(self) -> None:
        self._file = os.open(paths.state_file("daemon.lock"), os.O_RDWR | os.O_CREAT, 0o600)

    def take(self) -> Holder | None:
        """Takes the lock, or says who has it."""
        try:
            os.lockf(self._file, os.F_TLOCK, 0)
        except OSError:
            return Holder(os.pread(self._file, 4096, 0))
        os.ftruncate(self._file, 0)
        return None

    def announce(self, socket_path: str) -> None:
        os.pwrite(self._file, os.fsencode(f"{os.getpid()}\n{socket_path}"), 0)
