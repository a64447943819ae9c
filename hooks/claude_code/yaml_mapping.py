"""The scalars of a YAML mapping. Nothing is built from the rest, so no alias is ever expanded."""

import re
from typing import Any

import yaml

from .reading import Json, TooMuch

MAX_DEPTH = 64

_library: Any = yaml  # its nodes are untyped
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# The host reads YAML 1.2, in which `yes` is text. PyYAML's own rules are those of 1.1.
_NULL = re.compile(r"~|null|Null|NULL|")
_NOT_TEXT = re.compile(r"true|True|TRUE|false|False|FALSE|[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_REFUSED_BY_PYYAML_ALONE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def load(document: str) -> Json | None:
    """None if it is not valid. A number or a boolean comes as bytes, which tells it from text."""
    document = _REFUSED_BY_PYYAML_ALONE.sub("?", document)
    try:
        _check_depth(document)
        return _scalars(_library.compose(document, _LOADER))
    except yaml.YAMLError:
        return None


def _check_depth(document: str) -> None:
    """Composing recurses in C, where too deep a document would end the process."""
    depth = 0
    for event in _library.parse(document, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise TooMuch


def _scalars(top: Any) -> Json:
    found: Json = {}
    waiting, seen = [top], set[int]()
    while waiting:
        node = waiting.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):  # of mappings to merge, the first of which wins
            waiting += reversed(node.value)
        elif isinstance(node, yaml.MappingNode):
            own = {key.value: value for key, value in node.value if isinstance(key.value, str)}
            waiting.append(own.pop("<<", None))
            for key in own.keys() - found.keys():
                found[key] = _scalar(own[key])
    return found


def _scalar(node: Any) -> str | bytes | None:
    if not isinstance(node.value, str) or (not node.style and _NULL.fullmatch(node.value)):
        return None
    return node.value.encode() if not node.style and _NOT_TEXT.fullmatch(node.value) else node.value
