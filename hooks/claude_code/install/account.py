"""One Claude Code account on this machine: its own commands, and its settings file."""

import os
import re
import shlex
import shutil
import subprocess
from functools import cached_property
from typing import Any, cast

import msgspec

from ....client.launch import python_running
from ....machine import files, paths
from ....schemas.errors import Refusal
from ..plugin import PLUGIN_ID

# Before this the mod does not load, or loads and refuses every subagent.
OLDEST_FOR_MOD = "2.1.336"
# Before this a settings hook is not told the model that a subagent would inherit.
OLDEST_FOR_HOOK = "2.1.345"
UPDATE = "Run `claude update`."
PATIENCE_SECONDS = 120
HOOK_MATCHER = "Agent|Task|Skill"
_HOOK_MODULE = "hooks.settings_hook"

Json = dict[str, Any]


def read_settings(path: str) -> Json:
    try:
        text = (files.read(path) or b"").decode("utf-8-sig")
        return msgspec.json.decode(text.strip() or "{}", type=Json)
    except (ValueError, Refusal) as error:
        raise Refusal(f"{path} cannot be read as settings: {error}") from None


def is_our_hook(command: object) -> bool:
    return f"subagent_models.{_HOOK_MODULE}" in str(command)


def executable() -> str:
    if found := shutil.which("claude"):
        return os.path.abspath(found)
    raise Refusal("`claude` is not on the PATH. Install Claude Code, or add it there.")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


class Account:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.settings_file = f"{self.folder}/settings.json"
        self.environment = dict(os.environ, CLAUDE_CONFIG_DIR=self.folder)
        # Naming the usual folder would move ~/.claude.json into it.
        is_usual = self.folder == os.path.expanduser("~/.claude")
        if is_usual and os.environ.get("CLAUDE_CONFIG_DIR") != self.folder:
            del self.environment["CLAUDE_CONFIG_DIR"]

    def claude(self, *words: str) -> str:
        try:
            done = subprocess.run(
                [executable(), *words],
                env=self.environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"`claude {shlex.join(words)}` did not finish.") from None
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())
            raise Refusal(f"`claude {shlex.join(words)}` failed: {said}")
        return done.stdout

    @cached_property
    def version(self) -> str:
        said = self.claude("--version")
        if found := re.search(r"(\d+\.\d+\.\d+)\S* \(Claude Code\)", said):
            return found[1]
        raise Refusal(f"{executable()} does not seem to be Claude Code: it says {said[:80]!r}.")

    def too_old(self, oldest: str) -> str | None:
        if _numbers(self.version) >= _numbers(oldest):
            return None
        return f"Claude Code {self.version} is too old: {oldest} or later is needed"

    def settings(self) -> Json:
        return read_settings(self.settings_file)

    def has_plugin(self) -> bool:
        return PLUGIN_ID in self.settings().get("enabledPlugins", {})

    def has_marketplace(self) -> bool:
        return paths.NAME in self.settings().get("extraKnownMarketplaces", {})

    def has_settings_hook(self) -> bool:
        groups = self.settings().get("hooks", {}).get("PreToolUse", [])
        return any(
            is_our_hook(hook.get("command")) for group in groups for hook in group.get("hooks", [])
        )

    def set_settings_hook(self, present: bool) -> None:
        settings = self.settings()
        hooks = cast("Json", settings.setdefault("hooks", {}))
        groups: list[Json] = []
        for group in hooks.get("PreToolUse", []):
            theirs = [
                hook for hook in group.get("hooks", []) if not is_our_hook(hook.get("command"))
            ]
            if theirs == group.get("hooks", []):
                groups.append(group)
            elif theirs:
                groups.append({**group, "hooks": theirs})
        if present:
            # Only status 2 blocks a call, so a hook that cannot even start must end in that.
            failed = f"{{ echo 'Run `{paths.NAME} doctor`.' >&2; exit 2; }}"
            command = f"{shlex.join(python_running(_HOOK_MODULE))} || {failed}"
            hook = {"type": "command", "command": command}
            groups.append({"matcher": HOOK_MATCHER, "hooks": [hook]})
        hooks["PreToolUse"] = groups
        if not groups:
            del hooks["PreToolUse"]
        if not hooks:
            del settings["hooks"]
        files.replace(
            self.settings_file, msgspec.json.format(msgspec.json.encode(settings)) + b"\n"
        )
