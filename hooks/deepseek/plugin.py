"""Writes the folder that DeepSeek Harness loads: the plugin, its manifest and its relay."""

import os

from ...client.launch import KEPT_VARIABLES
from ...machine import files, paths
from ...schemas import VERSION
from ...schemas.environment import PROFILE_VARIABLE
from ...schemas.hosts import DEEPSEEK
from .. import plugin_files
from ..plugin_files import as_json, relay_command

SOURCE = os.path.join(os.path.dirname(__file__), "js")


def plugin_dir() -> str:
    return f"{paths.data_dir()}/{DEEPSEEK.word}"


def contents() -> plugin_files.Files:
    constants = {
        "RELAY": relay_command(DEEPSEEK, plugin_dir()),
        "VARIABLES": f"^(?:{KEPT_VARIABLES}|{PROFILE_VARIABLE}|TZ|DBUS_SESSION_BUS_ADDRESS)$",
        "TOOLS": [DEEPSEEK.default_type, DEEPSEEK.fork_type, DEEPSEEK.workflow_type],
        "LEVEL_SPELLINGS": DEEPSEEK.level_spellings,
    }
    manifest = {
        "name": paths.NAME,
        "version": VERSION,
        "private": True,
        "type": "module",
        "exports": {
            ".": "./index.js",
            "./client": "./client.js",
            "./package.json": "./package.json",
        },
        "dsh": {"client": {"platform": "web"}},
    }
    scripts = (name for name in os.listdir(SOURCE) if name.endswith(".js"))
    launch = (f"export const {name} = ".encode() + as_json(v) for name, v in constants.items())
    return {
        **{name: files.read(f"{SOURCE}/{name}") or b"" for name in scripts},
        "launch.js": b"".join(launch),
        "package.json": as_json(manifest),
    }


def outdated_files() -> plugin_files.Files:
    return plugin_files.outdated(plugin_dir(), contents())


_FOLDER = plugin_files.Folder(plugin_dir, outdated_files)
write_plugin, refresh_plugin = _FOLDER.write, _FOLDER.refresh
