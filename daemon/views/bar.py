"""The pill in the footer and the bar above the prompt."""

import re

from ...schemas.hosts import Family
from ...schemas.settings import Settings, named
from ...schemas.text import safe, shorten
from ...schemas.values import show
from ...schemas.views import Button, Cell, Label, Row, View
from .lists import agents_panel, skills_panel
from .parts import dot, link, menu, name_label, switch
from .running import running_panel
from .screen import MOST_INLINE, Facts, Screen

_PANELS = {"agents": agents_panel, "skills": skills_panel, "running": running_panel}


def draw(screen: Screen, facts: Facts) -> View:
    view = View(pill(screen, facts))
    if not screen.is_open:
        return view
    if subagent := screen.viewing or facts.teammate:
        view.bar = read_only(facts, subagent)
    else:
        view.bar = bar(screen, facts)
        view.panel = _PANELS[screen.panel](screen, facts) if screen.panel else None
    return view


def _model(settings: Settings) -> str:
    return settings.default_model if settings.pin == "off" else shorten(settings.pin, 24)


def pill(screen: Screen, facts: Facts) -> Button:
    settings = facts.seat.in_force.settings
    text = f"◈ {_model(settings)}/{settings.effort}{'*' if facts.differs else ''}"
    if settings.paused:
        text += " paused"
    gauges = facts.state.gauges(facts.seat, facts.load()) if facts.seat.in_force.has_budget else ()
    if warning := max((g for g in gauges if g.warns), key=lambda g: g.used / g.most, default=None):
        share = (
            "spent" if warning.reached else f"{int(round(100 * warning.used / warning.most, 6))}%"
        )
        text += f" ⚠ {warning.limit.name} {share}"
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


def bar(screen: Screen, facts: Facts) -> list[Row]:
    settings = facts.seat.in_force.settings

    def model(family: Family) -> Cell:
        name, on = family.name, facts.seat.in_force.is_on(family.name)
        return Cell([dot(on, family.color), Label(name, dim=not on)], switch(name, on, name))

    def setting(label: str, name: str, value: str) -> Cell:
        return Cell([menu(screen, label, value, named(name, facts.seat.host).kind.words, [name])])

    def opener(panel: str, size: int) -> Button:
        arrow = "▾" if screen.panel == panel else "▸" if size > MOST_INLINE else "▴"
        return link(panel, f"{panel} {arrow}", "view", panel)

    more = link("more", f"more {'▴' if screen.more else '▾'}", "view", "more")
    menus = [
        setting("default", "defaultModel", settings.default_model),
        setting("effort", "effort", settings.effort),
        setting("if off", "offAction", settings.off_action),
        setting("live", "applyToRunning", show(settings.apply_to_running)),
    ]
    sizes = {"agents": facts.agents(), "skills": facts.skills(), "running": facts.state.running()}
    buttons = [
        Cell([opener(panel, len(listed)) for panel, listed in sizes.items()], span=2),
        Cell([link("apply", "apply to running", "apply")]),
        Cell([], more),
    ]
    rows = [*_top(facts), Row(list(map(model, facts.seat.host.families))), Row(menus), Row(buttons)]
    if screen.more:
        save, reset = link("save", "save as defaults", "save"), link("reset", "reset", "reset")
        pin = setting("pin", "pin", settings.pin)
        pin.span = 2
        rows.append(Row([Cell([save]), Cell([reset]), pin]))
    return rows + [_note(problem, "warning") for problem in facts.problems[:3]]
