"""All that it takes to tell what one Claude Code process would start a subagent on."""

import msgspec

from ...schemas.base import Record
from ...schemas.environment import Definition
from ...schemas.hosts import CLAUDE_CODE
from .reading import Json, text


class Setup(Record):
    """Travels as `Environment.setup`, so that `explain` reads what that process would read."""

    root: str
    home: str = ""
    config_dir: str | None = None
    sources: tuple[str, ...] = ("user", "project", "local")
    added_dirs: list[str] = []
    plugin_dirs: list[str] = []
    plugins_home: str | None = None
    enabled_plugins: list[str] = []
    temp_dir: str | None = None
    given: dict[str, Definition] = {}
    """By `--agents`."""
    registered: dict[str, Definition] = {}
    """By other mods."""
    subagent_model: str | None = None
    workflow_model: str | None = None
    forced: bool = False
    caps_explore: bool = True

    def pack(self) -> str:
        return msgspec.json.encode(self).decode()


def unpack(packed: str | None, root: str) -> Setup:
    """`root` stands in for a client that sent none."""
    try:
        return msgspec.json.decode(packed or "", type=Setup)
    except ValueError:
        return Setup(root)


def definition_of(fields: Json) -> Definition:
    model, effort = text(fields.get("model")), (text(fields.get("effort")) or "").lower()
    if model and model.lower() in (*CLAUDE_CODE.aliases, "inherit"):
        model = model.lower()
    return Definition(model, effort if effort in CLAUDE_CODE.levels else None)
