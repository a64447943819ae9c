"""Writes the folder that Claude Code loads: the mod, its manifest, and the way to this Python."""

import os

from ...machine import files, paths
from ...schemas import VERSION
from ...schemas.hosts import CLAUDE_CODE
from ...schemas.settings import Setting, table
from ...schemas.values import show
from .. import plugin_files
from ..plugin_files import as_json, relay_command
from .folders import plugin_dir

SOURCE = os.path.join(os.path.dirname(__file__), "mod")
PLUGIN_ID = f"{paths.NAME}@{paths.NAME}"
_DESCRIPTION = "Decides which models, effort, agent types and skills subagents may use"


def _row(setting: Setting) -> dict[str, object]:
    row: dict[str, object] = {"title": f"Subagents: {setting.label}", "description": setting.help}
    if isinstance(setting.default, bool):
        return row | {"type": "boolean", "default": setting.default}
    if setting.kind.closed:
        row["options"] = setting.kind.words
    else:
        row["description"] = f"{setting.help} ({setting.kind.syntax})"
    return row | {"type": "string", "default": show(setting.default)}


def contents() -> dict[str, bytes]:
    """By path under the data folder, which is also a marketplace that holds this one plugin."""
    about = {"name": paths.NAME, "description": _DESCRIPTION}
    author = {"name": f"The {paths.NAME} authors"}
    manifest = {"version": VERSION, "author": author, "types": "./hooks/contract.d.ts"}
    rows = {setting.name: _row(setting) for setting in table(CLAUDE_CODE)}
    launch = {
        "CONFIG_FILE": os.path.relpath(paths.config_file(), paths.config_home()),
        "LAST_GOOD_FILE": os.path.relpath(paths.last_good_file(), paths.state_home()),
        "PROJECT_FILES": CLAUDE_CODE.project_files,
        "RELAY": relay_command(CLAUDE_CODE, plugin_dir()),
    }
    return {
        **{f"plugin/hooks/{n}": files.read(f"{SOURCE}/{n}") or b"" for n in os.listdir(SOURCE)},
        "plugin/hooks/launch.ts": b"".join(
            f"export const {name} = ".encode() + as_json(value) for name, value in launch.items()
        ),
        "plugin/hooks/hooks.json": as_json({"modules": ["./mod.ts"]}),
        "plugin/.claude-plugin/plugin.json": as_json({**about, **manifest, "userConfig": rows}),
        ".claude-plugin/marketplace.json": as_json(
            {**about, "owner": author, "plugins": [{**about, "source": "./plugin"}]}
        ),
    }


def outdated_files() -> dict[str, bytes]:
    return plugin_files.outdated(paths.data_dir(), contents())


_FOLDER = plugin_files.Folder(plugin_dir, outdated_files)
write_plugin, refresh_plugin = _FOLDER.write, _FOLDER.refresh
