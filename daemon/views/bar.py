"""The pill in the footer and the bar above the prompt."""

import re

from ...schemas.settings import Settings, named
from ...schemas.text import safe, shorten
from ...schemas.values import FAMILIES, show
from ...schemas.views import Button, Cell, Label, Row
from ..policy.families import is_on
from .parts import dot, link, menu, name_label, switch
from .screen import MOST_INLINE, Facts, Screen

# Theme keys, so that they suit light and dark themes alike.
COLORS = {"opus": "claude", "sonnet": "suggestion", "haiku": "success", "fable": "merged"}


def _model(settings: Settings) -> str:
    return settings.default_model if settings.pin == "off" else shorten(settings.pin, 24)


def pill(screen: Screen, facts: Facts) -> Button:
    settings = facts.state.policy.settings
    text = f"◈ {_model(settings)}/{settings.effort}{'*' if facts.differs else ''}"
    if settings.paused:
        text += " paused"
    if facts.problems:
        place = re.search(r"[^/]+\.toml(: line \d+)?", facts.problems[0])
        text += f" ⚠ {place[0] if place else ''}"
    return link("pill", f"{text} {'▾' if screen.is_open else '▴'}", "bar")


def _top(facts: Facts) -> list[Row]:
    settings = facts.state.policy.settings
    on = [family for family in FAMILIES if is_on(family, settings)]
    model = _model(settings) + ("" if settings.pin == "off" else " (pinned)")
    summary = f"{model} · {settings.effort} · {len(on)} of {len(FAMILIES)} models on"
    title = Cell([Label("◈ Subagents", "claude", bold=True)])
    minimize = link("minimize", "minimize ▾", "bar")
    strip = (
        Label("━", COLORS[family], fill=True) if family in on else Label("┄", dim=True, fill=True)
        for family in FAMILIES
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
    settings = facts.state.policy.settings

    def model(family: str) -> Cell:
        on = is_on(family, settings)
        return Cell(
            [dot(on, COLORS[family]), Label(family, dim=not on)], switch(family, on, family)
        )

    def setting(label: str, name: str, value: str) -> Cell:
        return Cell([menu(screen, label, value, named(name).kind.words, [name])])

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
    sizes = {"agents": facts.agents(), "skills": facts.skills(), "running": facts.state.running}
    buttons = [
        Cell([opener(panel, len(listed)) for panel, listed in sizes.items()], span=2),
        Cell([link("apply", "apply to running", "apply")]),
        Cell([], more),
    ]
    rows = [*_top(facts), Row(list(map(model, FAMILIES))), Row(menus), Row(buttons)]
    if screen.more:
        save, reset = link("save", "save as defaults", "save"), link("reset", "reset", "reset")
        pin = setting("pin", "pin", settings.pin)
        pin.span = 2
        rows.append(Row([Cell([save]), Cell([reset]), pin]))
    return rows + [_note(problem, "warning") for problem in facts.problems[:3]]
