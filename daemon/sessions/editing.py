"""Setting values in a TOML file, with its comments, spelling and line ends kept."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from tomlkit.container import OutOfOrderTableProxy
from tomlkit.items import InlineTable

from ...schemas import config
from ...schemas.errors import Refusal
from ...schemas.scopes import key_of
from ...schemas.values import Value, Values

_HEADER = "# Defaults for subagent-models. `subagent-models --help` lists the settings.\n"


Changes = Mapping[str, Value | None]
"""None drops a key."""


def changed(values: Values, changes: Changes) -> Values:
    return {key: value for key, value in {**values, **changes}.items() if value is not None}


def edited(data: bytes, changes: Changes) -> bytes:
    text, wanted = config.decode(data) or _HEADER, changed(config.parse(data)[0], changes)
    # Among dotted keys a new heading would take in the keys after it, so a table goes inline.
    for new_table in (tomlkit.table, tomlkit.inline_table):
        document = tomlkit.parse(text.replace("\r\n", "\n"))
        for key, value in changes.items():
            _reach(document, config.path_in(document, key_of(key)), value, new_table)
        written = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
        with contextlib.suppress(Refusal):
            if config.parse(written) == (wanted, []):
                return written
    raise Refusal("That cannot be written into the file as it is laid out. Edit it by hand.")


def _reach(table: Any, path: list[str], value: Value | None, new_table: Callable[[], Any]) -> None:
    key, *rest = path
    if rest:
        if key not in table:
            table[key] = tomlkit.inline_table() if isinstance(table, InlineTable) else new_table()
        _reach(table[key], rest, value, new_table)
        if not table[key] and "#" not in tomlkit.dumps(table[key]):
            del table[key]
    elif value is None:
        table.pop(key, None)
    else:
        _put(table, key, value)


def _put(table: Any, key: str, value: Value) -> None:
    """Edits lists and tables in place, as replacing one would drop the comments inside it."""
    old: Any = table.get(key)
    if isinstance(old, OutOfOrderTableProxy):  # its keys stand apart, and tomlkit cannot edit it
        del table[key]
        table[key] = value
    elif isinstance(value, dict) and hasattr(old, "keys"):
        for stale in [name for name in old if name not in value]:
            del old[stale]
        old.update({name: rule for name, rule in value.items() if old.get(name) != rule})
    elif isinstance(value, list) and hasattr(old, "multiline") and "#" in old.as_string():
        for stale in [item for item in old if item not in value]:
            old.remove(stale)
        for index, item in enumerate(value):
            if item in old[index + 1 :]:
                old.remove(item)
            if old[index : index + 1] != [item]:
                old.insert(index, item)
    else:
        table[key] = value
