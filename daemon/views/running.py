"""The running panel: this session's subagents as a tree, and the limits in force."""

from ...schemas.text import compact, pad, shorten, width
from ...schemas.values import EFFORTS
from ...schemas.views import Cell, Label, Panel, Row
from .parts import menu, name_label
from .screen import MOST_INLINE, Facts, Screen
from .wording import describe_gauge, effort_state, tree

MOST_ROWS = 200


def running_panel(screen: Screen, facts: Facts) -> Panel:
    agents = list(tree(facts.state.running()))
    types = [branch + name_label(agent.binding.type) for branch, agent in agents]
    prefix = facts.seat.host.id_prefix
    models = [shorten(name_label(a.binding.model).removeprefix(prefix), 24) for _, a in agents]
    type_width, model_width = (max(map(width, column), default=0) for column in (types, models))

    def note(text: str, color: str | None = None) -> Row:
        return Row([Cell([Label(text, color, dim=color is None)])], width=0)

    rows: list[Row] = []
    for index, (_, agent) in enumerate(agents[:MOST_ROWS]):
        binding = agent.binding
        marks = filter(None, ("moved" if binding.moved else "", effort_state(agent)))
        words = ["effort", f"--agent={binding.id}"]
        cells = [
            Cell([Label(pad(types[index], type_width))]),
            Cell([Label(pad(models[index], model_width), dim=True)]),
            Cell([Label(f"{compact(agent.tokens):>6} tok", dim=True)]),
            Cell([menu(screen, "effort", binding.effort or "inherit", EFFORTS, words)]),
            *(Cell([Label(mark, "warning")]) for mark in marks),
        ]
        rows.append(Row(cells, width=0))
    if len(agents) > MOST_ROWS:
        rows.append(note(f"and {len(agents) - MOST_ROWS} more; `status` lists them all"))
    if not agents:
        rows.append(note("No subagent is running."))
    for gauge in facts.state.gauges(facts.seat, facts.load()):
        rows.append(
            note(describe_gauge(gauge), "warning" if gauge.warns or gauge.reached else None)
        )
    if facts.seat.in_force.settings.paused:
        rows.append(note("paused", "warning"))
    return Panel("Running", rows, in_pane=len(agents) > MOST_INLINE)
