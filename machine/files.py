"""Reading files that others wrote, and replacing files without ever leaving half of one."""

import contextlib
import os
import stat
import time
from collections.abc import Callable

from ..schemas.errors import Refusal

MAX_FILE = 1 << 20
_LAST_WRITE_SECONDS = 0.1

Stamp = tuple[int, int, int] | None


def stamp(path: str) -> Stamp:
    """Differs whenever the file has been written or replaced."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns


def read(path: str) -> bytes | None:
    """A small regular file, or None if it does not exist. A pipe or a device is never waited on."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as f:
            if not stat.S_ISREG(os.fstat(f.fileno()).st_mode):
                raise Refusal("Not a regular file.")
            data = f.read(MAX_FILE + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal(f"{error.strerror}.") from None
    if len(data) > MAX_FILE:
        raise Refusal(f"Over the limit of {MAX_FILE} bytes.")
    return data


def replace(path: str, data: bytes, is_still_wanted: Callable[[], bool] = lambda: True) -> bool:
    """Writes through a symlink, keeps the file's mode, and changes nothing on failure."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.getpid()}.tmp"
    try:
        os.makedirs(os.path.dirname(target), mode=0o700, exist_ok=True)
        mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else 0o600
        with open(draft, "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if wanted := is_still_wanted():
            os.replace(draft, target)
        return wanted
    except OSError as error:
        raise Refusal(f"Could not write {path}: {error.strerror}. Nothing changed.") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def replace_unless_edited(path: str, old: bytes, new: bytes) -> bool:
    """False if the file no longer held `old`. What it held instead is then in place."""
    with contextlib.ExitStack() as stack:
        try:
            replaced = stack.enter_context(open(path, "rb"))
        except FileNotFoundError:
            replaced = None
        if not replace(path, new, lambda: (read(path) or b"") == old):
            return False
        if replaced is None or replaced.read() == old:
            return True
        time.sleep(_LAST_WRITE_SECONDS)  # an editor opened it just before the rename
        replaced.seek(0)
        return not replace(path, replaced.read())
