"""Telling processes apart, whether one still runs, and this one's limits."""

import contextlib
import os


def name_of(pid: int) -> str:
    """The same from wherever it is seen: a pid alone may be in use in several namespaces."""
    with contextlib.suppress(OSError):
        return f"{os.stat('/proc/self/ns/pid').st_ino}-{pid}"
    return str(pid)


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2][:1] != b"Z"
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def allow_open_files(count: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(soft, count), hard), hard))
