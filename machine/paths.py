"""Where everything lives. Plain strings, since pathlib would slow every client's start."""

import os
from collections.abc import Mapping

NAME = "subagent-models"
_MAX_SOCKET_PATH = 100  # macOS allows 104 bytes, Linux 108


def xdg(variable: str, fallback: str, variables: Mapping[str, str] = os.environ) -> str:
    folder = variables.get(variable, "")
    return folder if os.path.isabs(folder) else os.path.expanduser(f"~/{fallback}")


def config_home(variables: Mapping[str, str] = os.environ) -> str:
    return xdg("XDG_CONFIG_HOME", ".config", variables)


def config_file(variables: Mapping[str, str] = os.environ) -> str:
    return os.path.normpath(f"{config_home(variables)}/{NAME}/config.toml")


def state_home() -> str:
    return xdg("XDG_STATE_HOME", ".local/state")


def state_dir() -> str:
    return f"{state_home()}/{NAME}"


def state_file(name: str) -> str:
    return f"{state_dir()}/{name}"


def store_file() -> str:
    return state_file("state.db")


def last_good_file(suffix: str = "") -> str:
    return state_file(f"last-good{suffix}.toml")


def data_dir() -> str:
    return f"{xdg('XDG_DATA_HOME', '.local/share')}/{NAME}"


def unit_file(suffix: str) -> str:
    return f"{config_home()}/systemd/user/{NAME}.{suffix}"


def runtime_socket() -> str | None:
    """Where systemd listens for us. A logout deletes it, so nothing of ours relies on it."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    return f"{runtime}/{NAME}/daemon.sock" if os.path.isdir(runtime) else None


def socket_file() -> str:
    path = state_file("daemon.sock")
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        return path
    from zlib import crc32

    return f"/tmp/{NAME}-{os.geteuid()}-{crc32(os.fsencode(path)):08x}/daemon.sock"


def as_text(name: str) -> str:
    """The wire takes only UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def ancestors(folder: str) -> list[str]:
    """The folder and those above it, nearest first."""
    found = [folder]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found
