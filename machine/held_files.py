"""Files in the state folder that a relay keeps locked for as long as it lives."""

import contextlib
import fcntl
import os

from . import paths
from .trust import check_private


class HeldFile:
    def __init__(self, path: str) -> None:
        self._path = path
        self._file: int | None = None

    @property
    def is_open(self) -> bool:
        return self._file is not None and os.fstat(self._file).st_nlink > 0

    def open(self) -> int:
        """Never makes the state folder, which may have been purged."""
        if self._file is None or not self.is_open:
            self.close()
            check_private(os.path.dirname(self._path))
            self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            fcntl.flock(self._file, fcntl.LOCK_SH)
        return self._file

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None


class HeldFiles:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def path(self, name: str) -> str:
        return paths.state_file(self._prefix + os.path.basename(name))

    def hold(self, name: str) -> HeldFile:
        return HeldFile(self.path(name))

    def sizes(self) -> dict[str, int]:
        found: dict[str, int] = {}
        with contextlib.suppress(OSError), os.scandir(paths.state_dir()) as entries:
            for entry in (each for each in entries if each.name.startswith(self._prefix)):
                with contextlib.suppress(OSError):
                    found[entry.name.removeprefix(self._prefix)] = entry.stat().st_size
        return found

    def is_abandoned(self, name: str) -> bool:
        with contextlib.suppress(OSError), open(self.path(name), "rb") as file:
            if os.fstat(file.fileno()).st_size:  # an empty one may be about to be locked
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
        return False

    def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path(name))
