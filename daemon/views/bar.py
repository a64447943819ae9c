"""The pill in the footer and the bar above the prompt."""

import math
import re
from functools import partial

from ...schemas.hosts import Family
from ...schemas.settings import Settings, named
from ...schemas.text import safe, shorten
from ...schemas.values import show
from ...schemas.views import Button, Cell, Label, Menu, Row, View
from .lists import agents_panel, skills_panel
from .parts import dot, link, menu, name_label, switch
from .running import running_panel
from .screen import MOST_INLINE, Facts, Screen
from .wording import describe_pick, describe_warning

_FRAME = 2
_PANELS = {"agents": agents_panel, "skills": skills_panel, "running": running_panel}


def draw(screen: Screen, facts: Facts) -> View:
    view = View(pill(screen, facts))
    if not screen.is_open:
        return view
    room = math.inf if screen.rows is None else screen.rows
    if subagent := screen.viewing or facts.teammate:
        view.bar = read_only(facts, subagent)
        view.is_bare = len(view.bar) + _FRAME > room
        view.bar = view.bar[-1:] if view.is_bare else view.bar
        return view
    view.bar = bar(screen, facts)
    view.panel = _PANELS[screen.panel](screen, facts) if screen.panel else None
    if view.panel and len(view.bar) + _FRAME + 1 + len(view.panel.rows) > room:
        view.panel.in_pane = True
    if len(view.bar) + _FRAME > room:
        view.bar, view.is_bare = [one_line(screen, facts)], True
    return view


def _model(settings: Settings) -> str:
    return settings.default_model if settings.pin == "off" else shorten(settings.pin, 24)


def pill(screen: Screen, facts: Facts) -> Button:
    in_force = facts.seat.in_force
    pick, space, rest = describe_pick(in_force).partition(" ")
    text = f"◈ {pick}{'*' if facts.differs else ''}{space}{rest}"
    if in_force.has_budget:
        text += describe_warning(facts.state.gauges(facts.seat, facts.load()))
    if facts.problems:
        place = re.search(r"[^/]+\.toml(: line \d+)?", facts.problems[0])
        text += f" ⚠ {place[0] if place else ''}"
    return link("pill", f"{text} {'▾' if screen.is_open else '▴'}", "bar")


def _top(facts: Facts) -> list[Row]:
    settings = facts.seat.in_force.settings
    families = facts.seat.host.families
    on = [family for family in families if facts.seat.in_force.is_on(family.name)]
    model = _model(settings) + ("" if settings.pin == "off" else " (pinned)")
    summary = f"{model} · {settings.effort} · {len(on)} of {len(families)} models on"
    title = Cell([Label("◈ Subagents", families[0].color, bold=True)])
    minimize = link("minimize", "minimize ▾", "bar")
    strip = (
        Label("━", family.color, fill=True) if family in on else Label("┄", dim=True, fill=True)
        for family in families
    )
    return [
        Row([title, Cell([Label(summary, dim=True)], minimize, span=3)]),
        Row([Cell([segment]) for segment in strip]),
    ]


def _note(text: str, color: str | None = None) -> Row:
    return Row([Cell([Label(safe(text), color)], span=4)])


def read_only(facts: Facts, id: str) -> list[Row]:
    agent = facts.state.agents.get(id)
    if agent is None:
        return [*_top(facts), _note("Read-only here. This subagent has no binding yet.")]
    binding = agent.binding
    bound = f"{name_label(binding.type)} · {binding.model} · {binding.effort or 'inherit'}"
    return [*_top(facts), _note(f"{bound} · read-only here")]


def _setting(screen: Screen, facts: Facts, label: str, name: str, **texts: str) -> Menu:
    """It offers nothing that would be refused."""
    in_force = facts.seat.in_force
    words = named(name, in_force.host).kind.words
    offered = filter(in_force.is_on, words) if name == "defaultModel" else words
    return menu(screen, label, show(in_force.values[name]), offered, [name], **texts)


def _openers(screen: Screen, facts: Facts) -> list[Button]:
    def opener(panel: str, size: int) -> Button:
        arrow = "▾" if screen.panel == panel else "▸" if size > MOST_INLINE else "▴"
        return link(panel, f"{panel} {arrow}", "view", panel)

    sizes = {"agents": facts.agents(), "skills": facts.skills(), "running": facts.state.running()}
    return [opener(panel, len(listed)) for panel, listed in sizes.items()]


def one_line(screen: Screen, facts: Facts) -> Row:
    """For a short terminal, with no room to open a menu: a press takes the next value."""

    def cycle(name: str) -> Button:
        choices = _setting(screen, facts, name, name)
        at = [each.value for each in choices.options].index(choices.value)
        following = choices.options[(at + 1) % len(choices.options)]
        return link(name, f"{name}: {shorten(choices.value, 10)} ↻", *following.words)

    items = cycle("pin"), cycle("effort"), *_openers(screen, facts), link("minimize", "✕", "bar")
    return Row([Cell([item]) for item in items], width=0)


def bar(screen: Screen, facts: Facts) -> list[Row]:
    in_force, setting = facts.seat.in_force, partial(_setting, screen, facts)
    default = facts.seat.models.catalogue.family(in_force.settings.default_model)

    def model(family: Family) -> Cell:
        name, on = family.name, in_force.is_on(family.name)
        end = Label("default", dim=True) if name == default else switch(name, on, name)
        return Cell([dot(on, family.color), Label(name, dim=not on)], end)

    more = link("more", f"more {'▴' if screen.more else '▾'}", "view", "more")
    menus = (
        ("default", "defaultModel"),
        ("pin", "pin"),
        ("effort", "effort"),
        ("profile", "profile"),
    )
    buttons = [
        Cell([*_openers(screen, facts)], span=2),
        Cell([link("apply", "apply to running", "apply")]),
        Cell([], more),
    ]
    rows = [
        *_top(facts),
        Row(list(map(model, facts.seat.host.families))),
        Row([Cell([setting(*each)]) for each in menus]),
        Row(buttons),
    ]
    if screen.more:
        asks = setting("a model that is off", "offAction", move="replace", deny="refuse")
        reach = setting("effort changes", "applyToRunning", on="all at once", off="new ones only")
        links = ("save", "save as defaults"), ("reset", "reset"), ("undo", "undo")
        rows.append(Row([Cell([asks], span=2), Cell([reach], span=2)]))
        rows.append(Row([*(Cell([link(word, text, word)]) for word, text in links), Cell([])]))
    return rows + [_note(problem, "warning") for problem in facts.problems[:3]]
