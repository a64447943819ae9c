"""Our row in a home's `cordis.patch.yml`. Every other byte of the file stays as it is."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ....machine import files, paths
from ....schemas.errors import Refusal

NAME = "cordis.patch.yml"
_BOM = "\ufeff"

_library: Any = yaml  # its nodes are untyped


def _field(node: Any, name: str) -> Any:
    pairs = node.value if node.id == "mapping" else ()
    return next((value for key, value in pairs if key.value == name), None)


def _id(row: Any) -> object:
    return getattr(_field(row, "id"), "value", None)


def _end(node: Any) -> int:
    """A block's own mark lies past the comments that follow it."""
    if node.id == "scalar" or node.flow_style or not node.value:
        return node.end_mark.index
    return _end(node.value[-1][1] if node.id == "mapping" else node.value[-1])


class PatchFile:
    """A list of patches, some of which insert a list of rows."""

    def __init__(self, home: str) -> None:
        self.path = f"{home}/{NAME}"
        try:
            self._data = files.read(self.path) or b""
            self._load(self._data.decode("utf-8-sig"))
        except (Refusal, ValueError, RecursionError, yaml.YAMLError) as error:
            cause = " ".join(str(error).replace('in "<unicode string>", ', "").split())[:300]
            raise Refusal(f"{self.path} cannot be read: {cause}") from None

    def _load(self, text: str) -> None:
        self.text, self._patches = text, _library.compose(text, yaml.BaseLoader)
        if self._patches is not None and self._patches.id != "sequence":
            raise Refusal("It has to be a list, with a dash before each entry.")

    def _rows(self) -> Iterator[tuple[Any, Any, Any]]:
        for patch in self._patches.value if self._patches else ():
            if (rows := _field(patch, "insert")) and rows.id == "sequence":
                yield from ((patch, rows, row) for row in rows.value)

    @property
    def entries(self) -> list[str]:
        """The files that our rows name."""
        ours = (_field(row, "name") for _, _, row in self._rows() if _id(row) == paths.NAME)
        return [str(name and name.value) for name in ours]

    @property
    def others(self) -> list[str]:
        """The ids of the user's own rows."""
        ids = (_id(row) for _, _, row in self._rows())
        return [id for id in ids if isinstance(id, str) and id != paths.NAME]

    def set(self, entry: str | None) -> None:
        """Leaves one row of ours, for this file, or none."""
        if self.entries == ([entry] if entry else []):
            return
        others = self.others
        with contextlib.suppress(yaml.YAMLError):
            for _ in self.entries:
                self._load(self._without_first())
            self._load(self._with(entry) if entry else self.text)
        if (self.entries, self.others) != ([entry] if entry else [], others):
            raise Refusal(f"{self.path} cannot be edited as it is laid out. Nothing changed.")
        if not self.text.strip() and not os.path.islink(self.path):
            return os.unlink(self.path)
        data = (_BOM * self._data.startswith(_BOM.encode()) + (self.text or "[]\n")).encode()
        if not files.replace_unless_edited(self.path, self._data, data):
            raise Refusal(f"{self.path} is being edited. Nothing changed; try again.")

    def _without_first(self) -> str:
        patch, rows, row = next(each for each in self._rows() if _id(each[2]) == paths.NAME)
        within, node = (self._patches, patch) if len(rows.value) == 1 else (rows, row)
        before, after = self.text[: node.start_mark.index], self.text[_end(node) :]
        if within is self._patches and len(within.value) == 1 and not within.flow_style:
            rest = before[: before.rindex("-")], after
            return "[]".join(rest) if "".join(rest).strip() else ""  # the host needs a list
        if not within.flow_style:
            before = before[: before.rfind("\n", 0, before.rindex("-")) + 1]
            return before + re.sub(r"^[ \t]*\r?\n", "", after)
        if node is within.value[0]:
            return before + re.sub(r"^\s*, ?", "", after)
        return re.sub(r",\s*$", "", before) + after

    def _with(self, entry: str) -> str:
        patch = f"{{insert: [{{id: {paths.NAME}, name: {json.dumps(entry, ensure_ascii=False)}}}]}}"
        if (patches := self._patches) is None:
            return self._added(f"- {patch}", len(self.text))
        start, end = patches.start_mark, patches.end_mark
        if patches.flow_style and not patches.value and not start.column:
            return f"{self.text[: start.index]}- {patch}{self.text[end.index :]}"
        if patches.flow_style:
            at = self.text.index("[", start.index) + 1
            return f"{self.text[:at]}{patch}{', ' * bool(patches.value)}{self.text[at:]}"
        return self._added(f"{' ' * start.column}- {patch}", end.index)

    def _added(self, line: str, at: int) -> str:
        before, newline = self.text[:at], "\r\n" if "\r\n" in self.text else "\n"
        before += newline * bool(before and not before.endswith("\n"))
        return f"{before}{line}{newline}{self.text[at:]}"
