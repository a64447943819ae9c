"""What to draw, fully worked out. The mod only lays it out."""

from .base import Record
from .wire import Message


class Label(Message):
    text: str
    color: str | None = None
    dim: bool = False
    bold: bool = False
    fill: bool = False
    """Repeat the text across the cell."""


class Button(Message):
    key: str
    text: str
    words: list[str]
    """The command that a press sends."""
    plain: bool = False
    bold: bool = False
    color: str | None = None
    dim: bool = False


class Option(Record):
    value: str
    words: list[str]


class Menu(Message):
    key: str
    label: str
    value: str
    options: list[Option]


class Field(Message):
    key: str
    label: str
    words: list[str]
    """Each change sends these, and then the text."""


Item = Label | Button | Menu | Field


class Cell(Record):
    items: list[Item]
    end: Item | None = None
    """Drawn at the cell's right edge."""
    span: int = 1


class Row(Record):
    """Cells on the bar's four columns or, given a width, in as many columns as fit."""

    cells: list[Cell]
    width: int | None = None
    """Zero leaves each cell its own width."""


class Panel(Record):
    title: str
    rows: list[Row]
    in_pane: bool = False


class View(Record):
    pill: Button
    bar: list[Row] = []
    panel: Panel | None = None
    is_bare: bool = False
    """The bar has no frame."""


class Line(Record):
    """Of a picker's menu. With neither `words` nor `lines`, it cannot be chosen."""

    text: str
    detail: str = ""
    words: list[str] = []
    lines: "list[Line]" = []
    """The page that it opens."""
    is_chosen: bool = False
    is_heading: bool = False
    is_warning: bool = False
    button: str = ""
    """If given, only a button with this text sends the `words`."""


class Picker(Record):
    """A control in a host's web page."""

    lines: list[Line]
    label: str = ""
    effort: str = ""
    title: str = ""
    warns: bool = False
