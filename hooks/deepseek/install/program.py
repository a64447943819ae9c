"""The `dsh` on the PATH: its version, and a run of it that proves that the plugin loads."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from typing import NamedTuple

from ....client.launch import KEPT_VARIABLES
from ....schemas.errors import Refusal
from ....schemas.hosts import DEEPSEEK
from ..plugin import plugin_dir
from .patch_file import NAME, PatchFile

OLDEST = "0.2"
"""Before this, a subagent that a plugin refuses runs all the same."""
PATIENCE_SECONDS = 60
_NOWHERE = "http://127.0.0.1:9"
_PROBE = "subagent-models-probe"


def _run(scratch: str, *words: str) -> subprocess.CompletedProcess[str]:
    """With no real key, in a home of its own."""
    kept = {k: v for k, v in os.environ.items() if re.fullmatch(f"{KEPT_VARIABLES}|TZ", k)}
    addresses = dict.fromkeys(("DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL"), _NOWHERE)
    own = {"DSH_HOME": f"{scratch}/home", "TMPDIR": scratch, "DSH_TELEMETRY_DISABLED": "1"}
    own["DEEPSEEK_API_KEY"] = "none"  # without any, it lists no model
    try:
        return subprocess.run(
            [os.path.abspath(shutil.which("dsh") or "dsh"), *words],
            env=kept | addresses | own,
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Refusal(f"`dsh` did not run to its end: {error}") from None


@cache
def version() -> str | None:
    """None also for Debian's distributed shell, which has the same name."""
    if not shutil.which("dsh"):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        found = re.fullmatch(r"v?(\d+\.\d+\.\d+\S*)", _run(scratch, "--version").stdout.strip())
    return found and found[1]


def too_old() -> str | None:
    def numbers(text: str) -> list[int]:
        return list(map(int, text.split(".")[:2]))

    if (found := version()) and numbers(found) < numbers(OLDEST):
        return f"{DEEPSEEK.title} {found} is too old: {OLDEST} or later is needed"
    return None


class Proof(NamedTuple):
    has_started: bool
    is_loaded: bool
    fault: str
    """Empty if the daemon answered through the plugin."""


def prove(patches: PatchFile) -> Proof:
    """Starts the host with this file, but without its runner or the user's other plugins."""
    overlay = [
        *({"id": id, "disabled": True} for id in ("headless-runner", *patches.others)),
        {"insert": [{"id": _PROBE, "name": f"{plugin_dir()}/probe.js"}]},
    ]
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/home")
        shutil.copy(patches.path, f"{scratch}/home/{NAME}")
        with open(f"{scratch}/probe.yml", "w") as file:
            json.dump(overlay, file)
        done = _run(scratch, "--profile", "headless", "--patch", file.name, "nothing")
    said = " ".join(done.stderr.replace(f"{scratch}/home/{NAME}", patches.path).split())[:400]
    found = re.search(rf"^{_PROBE}: (.*)", done.stdout, re.MULTILINE)
    if not (reply := found and json.loads(found[1])):
        return Proof(bool(found), False, said or "it gave no reason")
    return Proof(True, True, reply["text"] if reply.get("status") else "")
