"""The skills in the standard folders, for what the host does not tell a mod about them."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

import msgspec

from ..schemas.errors import Refusal
from . import files, paths

_TITLE = re.compile(r"""^name:[ \t]*["']?([^"'\s#](?:[^"'\r\n#]*[^"'\s#])?)""", re.MULTILINE)
_INLINE = re.compile(r"```!(.*?)```|!`([^`]+)`", re.DOTALL)
_FILLED_IN = re.compile(r"\$\{CLAUDE_\w+\}|\s*\$ARGUMENTS")
T = TypeVar("T")


class SkillFile(NamedTuple):
    folder: str
    name: str
    """By its folder, with its plugin's prefix."""
    title: str
    """The name that users see."""
    commands: list[str]
    """Its inline shell, as written."""

    def holds(self, command: str) -> bool:
        templates = (_FILLED_IN.split(written.strip()) for written in self.commands)
        return any(
            any(parts) and fnmatchcase(command.strip(), "*".join(map(glob.escape, parts)))
            for parts in templates
        )


class _Manifest(msgspec.Struct):
    name: str


class _Install(msgspec.Struct, rename="camel"):
    install_path: str


class _Installed(msgspec.Struct):
    plugins: dict[str, list[_Install]]


def find(cwd: str, flags: Sequence[tuple[str, str]]) -> list[SkillFile]:
    """`flags` are the host's own. It may not have loaded all of these."""
    roots = [("", f"{folder}/.claude") for folder in paths.ancestors(cwd)]
    roots += [("", paths.claude_dir()), *_plugins(cwd, flags)]
    return [
        _parse(prefix, os.path.dirname(path), _read(path).decode("utf-8-sig", "replace"))
        for prefix, root in dict.fromkeys(roots)
        for path in glob.glob(f"{glob.escape(root)}/skills/*/SKILL.md")
    ]


def _plugins(cwd: str, flags: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for root in (os.path.join(cwd, value) for flag, value in flags if flag == "--plugin-dir"):
        manifest = _json(f"{root}/.claude-plugin/plugin.json", _Manifest)
        yield f"{manifest.name if manifest else os.path.basename(root.rstrip('/'))}:", root
    installed = _json(f"{paths.claude_dir()}/plugins/installed_plugins.json", _Installed)
    for id, installs in installed.plugins.items() if installed else ():
        yield from ((f"{id.partition('@')[0]}:", each.install_path) for each in installs)


def _parse(prefix: str, folder: str, text: str) -> SkillFile:
    name = os.path.basename(folder)
    found = _TITLE.search(text.partition("\n---")[0]) if text.startswith("---") else None
    title = found[1].removeprefix(prefix) if found else name
    commands = [block or line for block, line in _INLINE.findall(text)]
    return SkillFile(folder, prefix + name, prefix + title, commands)


def _read(path: str) -> bytes:
    try:
        return files.read(path) or b""
    except Refusal:
        return b""


def _json(path: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(_read(path), type=shape)
    except ValueError:
        return None
