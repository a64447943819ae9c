"""The fields at the head of an agent's file, as the host takes them."""

import re
from functools import lru_cache

from ...machine import files
from .reading import Budget, Json, read_text

MAX_LENGTH = 1 << 16
"""The host skips a file with more."""

_KEY_AND_VALUE = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S.*)$", re.MULTILINE)
_ESCAPED_NAME = re.compile(r'name"?: *"[^"\n]{0,256}\\')
_NEEDS_QUOTES = re.compile(r"[][{}*&#!|>%@`]|: ")


def head(path: str) -> str | None:
    """Empty if the file has none, and None if the host would skip the file."""
    return _head(path, files.stamp(path))


@lru_cache(maxsize=4096)
def _head(path: str, _: files.Stamp) -> str | None:
    if (whole := read_text(path)) is None:
        return None
    opening, _newline, rest = whole.partition("\n")
    # The first three dashes end it, even in the middle of a line.
    block, closing, _body = rest.partition("---")
    if opening.rstrip() != "---" or not closing:
        return ""
    return block.replace("\r\n", "\n") if len(block) <= MAX_LENGTH else None


def may_name(head: str, name: str) -> bool:
    """Spares most files the YAML library, and most processes its import."""
    return folded(name) in folded(head) or bool(_ESCAPED_NAME.search(head))


def folded(name: str) -> str:
    """The spelling under which the host takes `Code Review` for `code-review`."""
    return name.lower().replace(" ", "").replace("-", "").replace("_", "")


def fields(head: str, budget: Budget) -> Json:
    budget.check()
    return _fields(head)


@lru_cache(maxsize=1024)
def _fields(head: str) -> Json:
    """What is not valid YAML gets one repair. If that fails too, it has no fields."""
    from .yaml_mapping import load

    if (found := load(head)) is None:
        spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), head)
        found = load(_KEY_AND_VALUE.sub(_quoted, spaced))
    return found or {}


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    is_quoted = value[0] in "\"'" and value.endswith(value[0])
    if is_quoted or not _NEEDS_QUOTES.search(value):
        return line[0]
    return "{}: '{}'".format(key, value.replace("'", "''"))
