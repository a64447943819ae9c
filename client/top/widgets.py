"""The parts of the screen. The tree draws only the lines that show, however many there are."""

import time

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import OptionList

from ...schemas.board import Summary
from ...schemas.text import safe
from .rows import Row, line

_BAR, _STEPS = 20, "▁▂▃▄▅▆▇█"


def sparkline(amounts: list[float], width: int) -> str:
    size = -(-len(amounts) // max(width, 1)) or 1
    sums = [sum(amounts[at : at + size]) for at in range(0, len(amounts), size)]
    most = max(sums, default=0)
    return "".join(_STEPS[max(1, round(7 * each / most))] if each else _STEPS[0] for each in sums)


def overview(summary: Summary, width: int, height: int) -> Text:
    text = Text(no_wrap=True, overflow="ellipsis")
    text.append(summary.headline, "bold")
    text.append("\n00:00 ", "dim").append(sparkline(summary.spend, width - 10), "cyan")
    text.append(" now", "dim")
    for budget in summary.budgets[: height // 8]:
        full = round(_BAR * budget.share)
        text.append("\n" + "█" * full, "yellow" if budget.warns else "green")
        text.append("░" * (_BAR - full), "dim").append(f" {budget.text}")
    return text


class Tree(ScrollView, can_focus=True):
    BINDINGS = [
        ("up,k", "move(-1)"),
        ("down,j", "move(1)"),
        ("pageup", "page(-1)"),
        ("pagedown", "page(1)"),
        ("home", "move(-1000000)"),
        ("end", "move(1000000)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[Row] = []
        self._at = 0
        self.when_empty = ""

    @property
    def chosen(self) -> Row | None:
        return self._rows[self._at] if self._rows else None

    def show(self, rows: list[Row]) -> None:
        """The cursor stays on what it was on."""
        key = self.chosen and self.chosen.key
        at = next((at for at, row in enumerate(rows) if row.key == key), self._at)
        self._rows, self._at = rows, max(0, min(at, len(rows) - 1))
        self.virtual_size = Size(0, len(rows))
        self.refresh()

    def action_move(self, by: int) -> None:
        self._at = max(0, min(self._at + by, len(self._rows) - 1))
        self.scroll_to_region(Region(0, self._at, 1, 1), animate=False, immediate=True)
        self.refresh()

    def action_page(self, by: int) -> None:
        self.action_move(by * self.size.height)

    def on_click(self, event: events.Click) -> None:
        self.action_move(event.y + self.scroll_offset.y - self._at)

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self.size.width - 1
        if at >= len(self._rows):
            text, style = self.when_empty * (at == 0), Style(dim=True)
        else:
            row = self._rows[at]
            color = "yellow" if row.subagent and row.subagent.is_finishing else None
            text = line(row, width, time.time())
            style = Style(bold=not row.subagent, reverse=at == self._at, color=color)
        style = self.rich_style + style
        return Strip([Segment(text, style)]).adjust_cell_length(width, style)


class Choice(ModalScreen[list[str] | None]):
    """Each option is a command. It stays bound to the row that it was opened on."""

    AUTO_FOCUS = "*"
    BINDINGS = [("escape,q", "dismiss")]
    DEFAULT_CSS = """
    Choice { align: center middle; background: transparent; }
    Choice OptionList, Choice OptionList:focus {
        width: 56; max-height: 80%; border: round ansi_cyan;
    }
    """

    def __init__(self, title: str, options: dict[str, list[str]]) -> None:
        super().__init__()
        self._title, self._options = title, options

    def compose(self) -> ComposeResult:
        listed = OptionList(*(Text(safe(each)) for each in self._options))
        listed.border_title = Text(self._title)
        yield listed

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._options.values())[event.option_index])
