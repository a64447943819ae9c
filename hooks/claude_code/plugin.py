"""Writes the folder that Claude Code loads: the mod, its manifest, and the way to this Python."""

import os

import msgspec

from ...client.launch import python_running
from ...machine import files, paths
from ...schemas import VERSION
from ...schemas.hosts import CLAUDE_CODE
from ...schemas.settings import TABLE, Setting
from ...schemas.values import SWITCH, show
from .folders import plugin_dir

SOURCE = os.path.join(os.path.dirname(__file__), "mod")
PLUGIN_ID = f"{paths.NAME}@{paths.NAME}"
_DESCRIPTION = "Decides which models, effort, agent types and skills subagents may use"


def build() -> str:
    """Differs after every upgrade, also between two commits of one version."""
    return f"{VERSION}+{os.stat(f'{SOURCE}/mod.ts').st_mtime_ns}"


def _row(setting: Setting) -> dict[str, object]:
    row: dict[str, object] = {"title": f"Subagents: {setting.label}", "description": setting.help}
    if setting.kind is SWITCH:
        return row | {"type": "boolean", "default": setting.default}
    if setting.kind.closed:
        row["options"] = setting.kind.words
    else:
        row["description"] = f"{setting.help} ({setting.kind.syntax})"
    return row | {"type": "string", "default": show(setting.default)}


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def contents() -> dict[str, bytes]:
    """By path under the data folder, which is also a marketplace that holds this one plugin."""
    about = {"name": paths.NAME, "description": _DESCRIPTION}
    author = {"name": f"The {paths.NAME} authors"}
    manifest = {"version": VERSION, "author": author, "types": "./hooks/contract.d.ts"}
    rows = {setting.name: _row(setting) for setting in TABLE}
    relay = [*python_running("hooks.relay"), build(), CLAUDE_CODE.name, plugin_dir()]
    return {
        **{f"plugin/hooks/{n}": files.read(f"{SOURCE}/{n}") or b"" for n in os.listdir(SOURCE)},
        "plugin/hooks/launch.ts": b"export const RELAY: string[] = " + _json(relay),
        "plugin/hooks/hooks.json": _json({"modules": ["./mod.ts"]}),
        "plugin/.claude-plugin/plugin.json": _json({**about, **manifest, "userConfig": rows}),
        ".claude-plugin/marketplace.json": _json(
            {**about, "owner": author, "plugins": [{**about, "source": "./plugin"}]}
        ),
    }


def outdated_files() -> dict[str, bytes]:
    root = paths.data_dir()
    wanted = {f"{root}/{name}": data for name, data in contents().items()}
    return {path: data for path, data in wanted.items() if files.read(path) != data}


def write_plugin() -> str:
    """Touches only what differs, since a live session reloads a mod whose files change."""
    # New files first, so that a reload in the middle finds all that is imported.
    for path, data in sorted(outdated_files().items(), key=lambda file: os.path.exists(file[0])):
        files.replace(path, data)
    return plugin_dir()


def refresh_plugin(unless_build: str | None = None) -> None:
    if unless_build != build() and os.path.isdir(plugin_dir()):
        write_plugin()
