"""Starting our own programs, and the daemon in particular."""

import contextlib
import os
import re
import sys

from ..machine import files, paths
from ..machine.trust import make_private

_MAX_LOG = 1 << 19
KEPT_VARIABLES = r"HOME|PATH|LANG|LANGUAGE|LC_[A-Z]+|XDG_[A-Z_]+"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"})


def python_running(module: str) -> list[str]:
    """-P and -E keep a project's own Python files and variables out of our process."""
    return [sys.executable, "-PE", "-c", f"from subagent_models.{module} import main; main()"]


def systemctl(*words: str) -> bool:
    import subprocess

    try:
        argv = ["systemctl", "--user", *words]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def unit_word(word: str) -> str:
    return f'"{word.translate(_ESCAPES)}"'


def _service_is_ours() -> bool:
    """Under another state folder it is another daemon."""
    setting = os.fsencode(unit_word(f"XDG_STATE_HOME={paths.state_home()}"))
    return setting in (files.read(paths.unit_file("service")) or b"")


def start_daemon() -> int | None:
    """Returns at once, with a pipe that closes if the daemon exits; None if systemd starts it."""
    units = (f"{paths.NAME}.socket", f"{paths.NAME}.service")
    if _service_is_ours() and systemctl("start", "--no-block", *units):
        return None
    make_private(paths.state_dir())
    log = paths.state_file("daemon.log")
    is_long = (files.stamp(log) or (0, 0))[1] > _MAX_LOG
    log_file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | is_long * os.O_TRUNC, 0o600)
    watched, held = os.pipe()
    # Forks twice: a host may end a plugin's whole process tree.
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _become_daemon(log_file, held)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    os.close(log_file)
    os.close(held)
    return watched


def _become_daemon(log_file: int, held: int) -> None:
    os.chdir("/")
    os.dup2(held, 0)
    os.dup2(log_file, 1)
    os.dup2(log_file, 2)
    os.closerange(3, 4096)
    environment = {k: v for k, v in os.environ.items() if re.fullmatch(KEPT_VARIABLES, k)}
    os.execve(sys.executable, [*python_running("client.cli"), "daemon"], environment)


def last_words() -> str:
    """What the daemon last logged, which after a failed start is why."""
    with (
        contextlib.suppress(OSError, IndexError),
        open(paths.state_file("daemon.log"), "rb") as log,
    ):
        line = log.read().splitlines()[-1].decode(errors="replace")
        return line.removeprefix(f"{paths.NAME}: ")
    return f"Run `{paths.NAME} daemon` to see why."
