"""Controls that the bar and the panels share."""

from collections.abc import Iterable

from ...schemas.text import safe, shorten
from ...schemas.views import Button, Label, Menu, Option
from .screen import Screen

LONGEST_NAME = 44


def name_label(name: str) -> str:
    return shorten(safe(name), LONGEST_NAME)


def dot(on: bool, color: str = "success") -> Label:
    return Label("●", color) if on else Label("○", dim=True)


def switch(key: str, on: bool, *words: str) -> Button:
    if on:
        return Button(key, "on ", [*words, "off"], bold=True, color="success")
    return Button(key, "off", [*words, "on"], dim=True)


def link(key: str, text: str, *words: str) -> Button:
    return Button(key, text, list(words), plain=True)


def menu(
    screen: Screen, label: str, value: str, values: Iterable[str], words: list[str], **texts: str
) -> Menu:
    """`texts` gives some values plainer words."""
    listed = dict.fromkeys([*values, value])
    options = [Option(texts.get(each, each), [*words, each]) for each in listed]
    return Menu(
        f"{safe(' '.join(words))}#{screen.refusals}", label, texts.get(value, value), options
    )
