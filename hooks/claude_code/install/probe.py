"""Starts the user's Claude Code, cut off from the network, and asks it what it loaded.

It speaks the Agent SDK's protocol. No prompt is ever sent: our slash command goes in only once
the host has listed it as our plugin's, since an unknown one could be passed to a model.
"""

import contextlib
import os
import re
import socket
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Generator
from typing import IO, NamedTuple

import msgspec

from ....machine import files, paths
from ....schemas.errors import Refusal
from .. import settings
from ..plugin import PLUGIN_ID
from ..reading import read_json, table
from .account import PATIENCE_SECONDS, Account, Json, executable

_FLAGS = (
    *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
    *("--no-session-persistence", "--strict-mcp-config"),
)
_PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
_HELPERS = ("apiKey", "otelHeaders", "proxyAuth")
_REFRESHERS = ("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")

# A mod that answers every settings hook's event itself, so that none of the user's hooks runs.
_MUTE = {
    ".claude-plugin/plugin.json": f'{{"name": "{paths.NAME}-doctor"}}',
    "hooks/hooks.json": '{"modules": ["./mod.ts"]}',
    "hooks/mod.ts": "export const register = on => { on('classic.*', () => ({})) }",
}

# All of a project's settings that can stop the mod. The rest could run a repository's programs.
_KEYS = ("disableAllHooks",)
_VARIABLES = ("SIMPLE", "SAFE_MODE")


class Proof(NamedTuple):
    settings: Json
    """Each source that the host applied, and the errors of those that it did not."""
    hooks: list[Json]
    answer: str | None
    """What the mod said when asked for its session, or None if it did not load."""
    is_joined: bool
    is_guarded: bool
    """The host's guard for managed machines runs ahead of the mod."""
    why_not_loaded: str | None
    listed: dict[str, int]
    """By the setting that trims it, about how many bytes a listing takes."""


def _isolation(dead: str) -> Json:
    """Settings that beat the user's and the project's. Only managed ones beat these."""
    proxies = {"HTTPS_PROXY": dead, "HTTP_PROXY": dead, "NO_PROXY": ""}
    variables = {
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        **{f"CLAUDE_CODE_USE_{provider}": "" for provider in _PROVIDERS},
        "ANTHROPIC_BASE_URL": dead,
        "ANTHROPIC_UNIX_SOCKET": "",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_ENABLE_TELEMETRY": "",
        # Runs in place of a hook's shell command, for where the guard bypasses the muting mod.
        "CLAUDE_CODE_SHELL_PREFIX": "true",
    }
    commands = (*(f"{name}Helper" for name in _HELPERS), *_REFRESHERS)
    return {"env": variables, **dict.fromkeys(commands, "")}


@contextlib.contextmanager
def _dead_address() -> Generator[str]:
    """A port that we hold and never listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class _Host(NamedTuple):
    input: IO[bytes]
    output: IO[bytes]

    def _exchange(self, message: Json, answer_type: str) -> Json:
        self.input.write(msgspec.json.encode(message) + b"\n")
        for line in self.output:
            with contextlib.suppress(ValueError):  # a wrapper script may print lines of its own
                if (received := msgspec.json.decode(line, type=Json)).get("type") == answer_type:
                    return received
        raise BrokenPipeError

    def ask(self, what: str) -> Json:
        request = {"type": "control_request", "request_id": what, "request": {"subtype": what}}
        reply = self._exchange(request, "control_response")["response"]
        if "error" in reply:
            raise Refusal(f"Claude Code did not answer {what}: {reply['error']}")
        return reply["response"]

    def run(self, command: str) -> str:
        message = {"type": "user", "message": {"role": "user", "content": command}}
        return str(self._exchange(message, "result").get("result", ""))


@contextlib.contextmanager
def _started(flags: list[str], environment: dict[str, str], folder: str) -> Generator[_Host]:
    pipe, argv = subprocess.PIPE, [executable(), *_FLAGS, *flags]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            argv, 0, stdin=pipe, stdout=pipe, stderr=errors, env=environment, cwd=folder
        ) as child,
    ):
        assert child.stdin and child.stdout
        (timer := threading.Timer(PATIENCE_SECONDS, child.kill)).start()
        try:
            yield _Host(child.stdin, child.stdout)
        except BrokenPipeError:
            child.wait()
            errors.seek(0)
            said = " ".join(errors.read().decode(errors="replace").split()) or "it did not answer"
            raise Refusal(f"Claude Code could not be checked: {said}") from None
        finally:
            child.communicate()
            timer.cancel()


def _question(account: Account, scratch: str, *flags: str) -> Proof:
    session, log, answer = str(uuid.uuid4()), f"{scratch}/debug.log", None
    with _dead_address() as dead:
        isolation = _isolation(dead)
        own = ["--session-id", session, "--debug-file", log]
        own += ["--settings", msgspec.json.encode(isolation).decode(), *flags]
        with _started(own, account.environment | isolation["env"], f"{scratch}/project") as host:
            commands = (started := host.ask("initialize"))["commands"]
            applied, hooks = host.ask("get_settings"), host.ask("get_hooks_listing")["hooks"]
            if any(each["name"] == each.get("plugin") == paths.NAME for each in commands):
                answer = host.run(f"/{paths.NAME} status --json --session {session}")
    with contextlib.suppress(OSError):
        os.rmdir(f"{account.folder}/session-env/{session}")
    with open(log, errors="replace") as file:
        logged = file.read()
    refused = re.search(rf"hooks module {PLUGIN_ID} (?:not loaded|failed to load): (.*)", logged)
    is_joined = f'"id":"{session}"' in (answer or "")
    is_guarded = "cc-plugin-sec-default@builtin seated" in logged
    own = [each for each in commands if not each.get("builtin")]
    entries = {"skillListing": own, "agentListing": started.get("agents", [])}
    listed = {k: sum(len(e["name"] + e["description"]) + 5 for e in v) for k, v in entries.items()}
    return Proof(applied, hooks, answer, is_joined, is_guarded, refused and refused[1], listed)


def _harmless(theirs: Json) -> Json:
    def only(holder: object, *keys: str) -> Json:
        return {key: value for key, value in table(holder).items() if key in keys}

    return only(theirs, *_KEYS) | {
        "env": only(theirs.get("env"), *(f"CLAUDE_CODE_{name}" for name in _VARIABLES)),
        "enabledPlugins": only(theirs.get("enabledPlugins"), PLUGIN_ID),
    }


def probe(account: Account) -> Proof:
    """Runs on a copy of the current folder's settings, which nobody has yet been asked to trust."""
    with tempfile.TemporaryDirectory() as scratch:
        for source, name in (("project", "settings.json"), ("local", "settings.local.json")):
            theirs = [
                read_json(p) for each, p in settings.of_project(os.getcwd()) if each == source
            ]
            copy = msgspec.json.encode(_harmless(settings.merge(theirs)))
            files.replace(f"{scratch}/project/.claude/{name}", copy)
        for name, text in _MUTE.items():
            files.replace(f"{scratch}/mute/{name}", text.encode())
        try:
            return _question(account, scratch, "--plugin-dir", f"{scratch}/mute")
        except Refusal as error:
            if "disableSideloadFlags" not in str(error):
                raise
            return _question(account, scratch)
