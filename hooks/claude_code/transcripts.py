"""Finding skill runs in Claude Code's transcripts.

Only lines that hold a marker are parsed, and of those only the fields that tell a run from a quote.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

import msgspec

BLOCK = 1 << 20
MAX_LINE = 16 << 20

_MARKERS = (b'"Skill"', b"<command-name>/", b'"content":"/')
_TYPED = re.compile(
    r"\s*(<command-message>[^<]*</command-message>\s*)?<command-name>/([^<\s]+)</command-name>"
)
_BARE = re.compile(r"/([\w.:-]+)(\s|$)")


class _Block(msgspec.Struct):
    type: str = ""
    name: str = ""
    input: msgspec.Raw = msgspec.Raw(b"{}")


class _Message(msgspec.Struct):
    content: str | list[_Block] = ""


class _Row(msgspec.Struct, rename="camel"):
    type: str = ""
    timestamp: datetime | None = None
    message: _Message | None = None
    is_meta: bool = False
    is_sidechain: bool = False
    permission_mode: str | None = None
    """Only on a prompt for the model, which a typed forked skill is not."""


class _SkillInput(msgspec.Struct):
    skill: str = ""


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_input = msgspec.json.Decoder(_SkillInput).decode


class Tally(msgspec.Struct):
    dates: dict[str, float] = {}
    runs: int = 0
    torn: int = 0
    unreadable: int = 0

    def add(self, other: "Tally") -> None:
        self.runs += other.runs
        self.torn += other.torn
        self.unreadable += other.unreadable
        for name, moment in other.dates.items():
            self.dates[name] = max(moment, self.dates.get(name, 0))


def scan(path: str) -> Tally:
    tally = Tally()
    try:
        with open(path, "rb", buffering=0) as file:
            for line in _marked_lines(file, tally):
                _read_line(line, tally)
    except OSError:
        tally.unreadable += 1
    return tally


def _marked_lines(file: BinaryIO, tally: Tally) -> Iterator[bytes]:
    rest = b""
    while block := file.read(BLOCK):
        block = rest + block
        end = block.rfind(b"\n") + 1
        starts: set[int] = set()
        for marker in _MARKERS:
            at = 0
            while (at := block.find(marker, at, end) + 1) > 0:
                starts.add(block.rfind(b"\n", 0, at) + 1)
        yield from (block[start : block.index(b"\n", start)] for start in sorted(starts))
        rest = block[end:] if len(block) - end <= MAX_LINE else b""
    if rest.strip():
        yield rest  # an unfinished last line is where a file is usually torn


def _read_line(line: bytes, tally: Tally) -> None:
    try:
        row = _decode_row(line.removeprefix(b"\xef\xbb\xbf"))
        names = list(_runs(row))
    except msgspec.ValidationError:
        return  # another kind of row
    except (ValueError, RecursionError):
        tally.torn += 1
        return
    if row.timestamp:
        for name in filter(None, names):
            tally.add(Tally({name: row.timestamp.timestamp()}, runs=1))


def _runs(row: _Row) -> Iterator[str]:
    content = row.message.content if row.message else ""
    if row.type == "assistant" and isinstance(content, list):
        calls = (block for block in content if (block.type, block.name) == ("tool_use", "Skill"))
        yield from (_decode_input(call.input).skill.strip().lstrip("/") for call in calls)
    elif row.type == "user" and isinstance(content, str) and not (row.is_meta or row.is_sidechain):
        if typed := _TYPED.match(content):
            if typed[1]:  # a built-in command such as /clear puts its name first
                yield typed[2]
        elif (bare := _BARE.match(content)) and row.permission_mode is None:
            yield bare[1]
