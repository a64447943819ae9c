"""One Claude Code account on this machine: its own commands, and its settings file."""

import os
import shlex
import shutil
import subprocess
from typing import Any, cast

import msgspec

from ..machine import files, paths
from ..schemas.errors import Refusal
from ..schemas.grammar import Invocation
from .launch import python_running
from .plugin import PLUGIN_ID

FIRST_WITH_MODS = (2, 1, 287)
_HOOK_MODULE = "hooks.settings_hook"

Json = dict[str, Any]


def read_settings(path: str) -> Json:
    try:
        text = (files.read(path) or b"").decode("utf-8-sig")
        return msgspec.json.decode(text.strip() or "{}", type=Json)
    except (ValueError, Refusal) as error:
        raise Refusal(f"{path} cannot be read as settings: {error}") from None


def _is_ours(hook: Json) -> bool:
    return f"subagent_models.{_HOOK_MODULE}" in str(hook.get("command"))


class Account:
    def __init__(self, folder: str | None) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder or paths.claude_dir()))
        self.settings_file = f"{self.folder}/settings.json"
        self._environment = dict(os.environ, CLAUDE_CONFIG_DIR=self.folder)
        # Naming the usual folder would move ~/.claude.json into it.
        is_usual = self.folder == os.path.expanduser("~/.claude")
        if is_usual and os.environ.get("CLAUDE_CONFIG_DIR") != self.folder:
            del self._environment["CLAUDE_CONFIG_DIR"]

    def claude(self, *words: str) -> str:
        executable = shutil.which("claude")
        if executable is None:
            raise Refusal("`claude` is not on the PATH. Install Claude Code, or add it there.")
        try:
            done = subprocess.run(
                [executable, *words],
                env=self._environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"`claude {shlex.join(words)}` did not finish.") from None
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())
            raise Refusal(f"`claude {shlex.join(words)}` failed: {said}")
        return done.stdout

    def settings(self) -> Json:
        return read_settings(self.settings_file)

    def has_plugin(self) -> bool:
        return PLUGIN_ID in self.settings().get("enabledPlugins", {})

    def has_marketplace(self) -> bool:
        return paths.NAME in self.settings().get("extraKnownMarketplaces", {})

    def has_settings_hook(self) -> bool:
        groups = self.settings().get("hooks", {}).get("PreToolUse", [])
        return any(_is_ours(hook) for group in groups for hook in group.get("hooks", []))

    def set_settings_hook(self, present: bool) -> None:
        settings = self.settings()
        hooks = cast("Json", settings.setdefault("hooks", {}))
        groups: list[Json] = []
        for group in hooks.get("PreToolUse", []):
            theirs = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
            if theirs == group.get("hooks", []):
                groups.append(group)
            elif theirs:
                groups.append({**group, "hooks": theirs})
        if present:
            # Only status 2 blocks a call, so a hook that cannot even start must end in that.
            failed = f"{{ echo 'Run `{paths.NAME} doctor`.' >&2; exit 2; }}"
            command = f"{shlex.join(python_running(_HOOK_MODULE))} || {failed}"
            hook = {"type": "command", "command": command}
            groups.append({"matcher": "Agent|Task|Skill", "hooks": [hook]})
        hooks["PreToolUse"] = groups
        if not groups:
            del hooks["PreToolUse"]
        if not hooks:
            del settings["hooks"]
        files.replace(
            self.settings_file, msgspec.json.format(msgspec.json.encode(settings)) + b"\n"
        )


def accounts(invocation: Invocation) -> list[Account]:
    return [Account(folder) for folder in invocation.options.get("config-dir") or [None]]
