"""What an agent type's definition says, wherever that can be read with certainty.

The host tells a definition's model only once the subagent has started, which is too late to move
its web searches and progress summaries.
"""

import os
import re
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from ..schemas.environment import Definition
from ..schemas.errors import Refusal
from . import files, paths

_BUILT_IN = {
    **dict.fromkeys(("general-purpose", "claude", "workflow-subagent", "teammate"), Definition()),
    **dict.fromkeys(("Explore", "Plan"), Definition("inherit")),
}
_parsed: dict[str, tuple[files.Stamp, dict[str, str]]] = {}
T = TypeVar("T")


def find(
    type: str, provider: str | None, cwd: str, flags: Sequence[tuple[str, str]] = ()
) -> Definition | None:
    """`provider` is the host's word for where it comes from, and `flags` are the host's own."""
    if provider == "engine":
        return _BUILT_IN.get(type)
    if provider == "flag":
        given = (value for flag, value in reversed(flags) if flag == "--agents")
        return (_json(next(given, "").encode(), dict[str, Definition]) or {}).get(type)
    if provider and "@" in provider:
        folders = [f"{root}/agents" for root in _plugin_roots(provider, cwd, flags)]
        found = [each for f in folders for each in _definitions_in(f, type.rpartition(":")[2])]
        return found[0] if len(found) == 1 else None
    sources = {
        "project": [f"{folder}/.claude/agents" for folder in paths.ancestors(cwd)],
        "user": [f"{paths.claude_dir()}/agents"],
    }
    for source, folders in sources.items():
        for folder in folders if provider in (source, None) else ():
            if found := _definitions_in(folder, type):
                return found[0] if len(found) == 1 else None
    return None if provider else _BUILT_IN.get(type)


class _Manifest(msgspec.Struct):
    name: str
    agents: object = None


class _Install(msgspec.Struct, rename="camel"):
    install_path: str
    entry_declarations: dict[str, object] = {}


class _Installed(msgspec.Struct):
    plugins: dict[str, list[_Install]]


class _Marketplace(msgspec.Struct):
    source: dict[str, object]


def _json(data: bytes | None, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(data or b"", type=shape)
    except ValueError:
        return None


def _read(path: str) -> bytes | None:
    try:
        return files.read(path)
    except Refusal:
        return None


def _plugin_roots(id: str, cwd: str, flags: Sequence[tuple[str, str]]) -> list[str]:
    name, _, market = id.partition("@")
    if market == "inline":
        roots = [os.path.join(cwd, value) for flag, value in flags if flag == "--plugin-dir"]
    else:
        folder = f"{paths.claude_dir()}/plugins"
        installed = _json(_read(f"{folder}/installed_plugins.json"), _Installed)
        markets = _json(_read(f"{folder}/known_marketplaces.json"), dict[str, _Marketplace]) or {}
        # A marketplace on this machine is loaded in place, and its cached copy may be stale.
        local = markets[market].source.get("path") if market in markets else None
        is_local = local and markets[market].source.get("source") in ("directory", "file")
        roots = [
            f"{local}/{each.entry_declarations.get('relativeSource')}"
            if is_local
            else each.install_path
            for each in (installed.plugins.get(id, []) if installed else [])
        ]
    manifests = {
        root: _json(_read(f"{root}/.claude-plugin/plugin.json"), _Manifest) for root in roots
    }
    return [root for root, it in manifests.items() if it and it.name == name and it.agents is None]


def _definitions_in(top: str, name: str) -> list[Definition | None]:
    found: list[Definition | None] = []
    for folder, _, names in os.walk(top):
        for path in (f"{folder}/{file}" for file in names if file.endswith(".md")):
            stamp = files.stamp(path)
            if path not in _parsed or _parsed[path][0] != stamp:
                _parsed[path] = stamp, _frontmatter(path)
            fields = _parsed[path][1]
            if fields.get("name") == name:
                model = fields.get("model")
                found.append(None if model == "" else Definition(model, fields.get("effort")))
    return found


def _frontmatter(path: str) -> dict[str, str]:
    """The top-level keys. One whose value is anything but a plain word maps to the empty string."""
    text = (_read(path) or b"").decode("utf-8-sig", "replace")
    block = re.match(r"---\s*\n(.*?\n)---", text, re.DOTALL)
    word = r"""[ \t]*["']?(\w[\w .:/@\[\]-]*?)["']?[ \t]*(?:[ \t]#.*)?\r?$"""
    return dict(re.findall(rf"""^["']?(\w+)["']? *:(?:{word})?""", block[1] if block else "", re.M))
