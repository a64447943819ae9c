"""Text for a terminal: made harmless, measured, and set in columns."""

import re
from collections.abc import Iterable, Sequence

from .hosts import SESSION_PREFIX
from .values import Value, Values, show

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_USUAL_COLUMNS, _NARROWEST = 80, 14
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


def _fit(text: str, most: int) -> str:
    """Loses whole words from its end, where it has any to lose."""
    first, *rest = wrap(text, most - 1) if width(text) > most else [text]
    return shorten(first + "…" * bool(rest), most)


def _widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(width, column)) for column in zip(*rows, strict=True)]


def _span(widths: Iterable[int]) -> int:
    """With the gap after each column. An empty one is left out."""
    return sum(each + 2 for each in widths if each)


def short_id(session: str) -> str:
    return session.removeprefix(SESSION_PREFIX)[:8]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(value: Value, most: int = 50) -> str:
    """A long list is counted."""
    if isinstance(value, list | dict) and width(safe(show(value))) > most and len(value) > 1:
        return f"{len(value):,} entries"
    return shorten(safe(show(value)), most)


def dollars(amount: float) -> str:
    """Never zero for something."""
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    return (
        "$" + f"{amount:.4f}".removesuffix("0").removesuffix("0") if amount >= 1e-4 else "<$0.0001"
    )


def wrap(text: str, columns: int, indent: str = "") -> list[str]:
    """Only between words. Later lines start with `indent`."""
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        is_full = lines[-1].strip() and width(lines[-1]) + width(word) > columns
        lines[-1:] = [lines[-1], indent + word.lstrip()] if is_full else [lines[-1] + word]
    return lines


def compact(number: int) -> str:
    for scale, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= scale:
            return f"{number / scale:.1f}".removesuffix(".0") + suffix
    return str(number)


class Page:
    """Lines of output. Everything added is made safe, and coloured only if the reader wants it."""

    def __init__(self, color: bool = False, columns: int | None = None) -> None:
        """Without `columns`, prose stays on one line, for programs, and tables fit the usual 80."""
        self._color, self._columns = color, columns
        self._lines: list[str] = []
        self.starts_with_table = False

    def line(self, text: str = "", style: str = "") -> None:
        text = safe(text).rstrip()
        indent = " " * (len(text) - len(text.lstrip()) + 2)
        for part in wrap(text, self._columns, indent) if self._columns else [text]:
            self._add(part, style)

    def _add(self, text: str, style: str) -> None:
        self._lines.append(f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._color and style else text)

    def block(self, text: str) -> None:
        """Adds text that is safe already: another page, or JSON."""
        self._lines.append(text)

    def room_beside(self, rows: Iterable[Sequence[str]]) -> int:
        """For one more column."""
        return max((self._columns or _USUAL_COLUMNS) - _span(_widths(rows)), 0)

    def table(
        self,
        rows: Iterable[Sequence[str] | str],
        head: Sequence[str] = (),
        indent: str = "",
        elastic: int | None = None,
    ) -> None:
        """The `elastic` column is shortened to fit, and what is still too wide wraps by words.

        A row that is plain text is a remark on the one above.
        """
        self.starts_with_table |= not self._lines
        lines, room = [head, *rows] if head else list(rows), self._columns or _USUAL_COLUMNS
        cells = [list(map(safe, row)) for row in lines if not isinstance(row, str)]
        widths = _widths(cells)
        if elastic is not None and widths:
            excess = len(indent) + _span(widths) - 2 - room
            widths[elastic] = min(widths[elastic], max(widths[elastic] - excess, _NARROWEST))
        last = len(indent) + _span(widths[:-1])
        hanging, rest = " " * (last if last < room - _NARROWEST else len(indent) + 4), iter(cells)
        for index, row in enumerate(lines):
            if isinstance(row, str):
                parts = wrap(f"{indent}    {safe(row)}", room, f"{indent}    ")
            else:
                padded = (
                    pad(_fit(c, to), to) for c, to in zip(next(rest), widths, strict=True) if to
                )
                parts = wrap(indent + "  ".join(padded), room, hanging)
            for part in parts:
                self._add(part, "dim" if isinstance(row, str) or (head and not index) else "")

    def values(self, values: Values, notes: dict[str, str] | None = None) -> None:
        notes = notes or {}
        rows = ((name, brief(value, 40), notes.get(name, "")) for name, value in values.items())
        self.table(rows, indent="  ")

    def __str__(self) -> str:
        return "\n".join(self._lines)
