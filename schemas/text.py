"""Text for a terminal: made harmless, measured, and set in columns."""

import re
from collections.abc import Iterable, Sequence

from .hosts import SESSION_PREFIX
from .values import Values, show

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}


def safe(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text)


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def pad(text: str, to: int) -> str:
    return text + " " * (to - width(text))


def shorten(text: str, most: int) -> str:
    """Drops the middle, since names tend to differ at their end."""
    if width(text) <= most:
        return text
    head, tail = text[: most // 3], text[most // 3 + 1 - most :]
    while width(head) > most // 3:
        head = head[:-1]
    while width(head) + 1 + width(tail) > most:
        tail = tail[1:]
    return f"{head}…{tail}"


def short_id(session: str) -> str:
    return session.removeprefix(SESSION_PREFIX)[:8]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def compact(number: int) -> str:
    for scale, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= scale:
            return f"{number / scale:.1f}".removesuffix(".0") + suffix
    return str(number)


class Page:
    """Lines of output. Everything added is made safe, and coloured only if the reader wants it."""

    def __init__(self, color: bool = False) -> None:
        self._color = color
        self._lines: list[str] = []

    def line(self, text: str = "", style: str = "") -> None:
        text = safe(text).rstrip()
        self._lines.append(f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._color and style else text)

    def block(self, text: str) -> None:
        """Adds text that is safe already: another page, or JSON."""
        self._lines.append(text)

    def table(
        self, rows: Iterable[Sequence[str]], head: Sequence[str] = (), indent: str = ""
    ) -> None:
        cells = [[safe(cell) for cell in row] for row in ([head, *rows] if head else rows)]
        widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
        for index, row in enumerate(cells):
            padded = map(pad, row, widths)
            self.line(indent + "  ".join(padded), "dim" if head and not index else "")

    def values(self, values: Values, notes: dict[str, str] | None = None) -> None:
        notes = notes or {}
        rows = (
            (name, shorten(show(value), 60), notes.get(name, "")) for name, value in values.items()
        )
        self.table(rows, indent="  ")

    def __str__(self) -> str:
        return "\n".join(self._lines)
