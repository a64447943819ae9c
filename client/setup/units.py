"""The systemd units, filled in for this Python and these folders."""

import os
from string import Template

from ...machine import files, paths
from ..launch import python_running, systemctl, unit_word

SOURCE = os.path.join(os.path.dirname(__file__), "..", "..", "systemd")
SOCKET, SERVICE = f"{paths.NAME}.socket", f"{paths.NAME}.service"


def has_manager() -> bool:
    """Whether a user manager runs, and reads the folder that our units would go in."""
    import subprocess

    if not systemctl("show", "--property=Version"):
        return False
    argv = ["systemctl", "--user", "show", "--value", "--property=UnitPath"]
    searched = subprocess.run(argv, capture_output=True, text=True).stdout
    return os.path.dirname(paths.unit_file("socket")) in searched


def contents() -> dict[str, bytes]:
    variables = (f"XDG_CONFIG_HOME={paths.config_home()}", f"XDG_STATE_HOME={paths.state_home()}")
    blanks = {
        "command": " ".join(map(unit_word, python_running("client.cli"))),
        "environment": " ".join(map(unit_word, variables)),
    }
    units: dict[str, bytes] = {}
    for suffix in ("socket", "service"):
        template = Template((files.read(f"{SOURCE}/{paths.NAME}.{suffix}") or b"").decode())
        units[paths.unit_file(suffix)] = os.fsencode(template.safe_substitute(blanks))
    return units


def outdated_files() -> dict[str, bytes]:
    return {path: data for path, data in contents().items() if files.read(path) != data}
