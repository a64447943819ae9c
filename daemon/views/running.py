"""The running panel: this session's subagents as a tree, and the limits in force."""

from ...schemas.records import Binding
from ...schemas.text import compact, pad, safe, shorten, width
from ...schemas.values import efforts_of
from ...schemas.views import Button, Cell, Label, Panel, Row
from .parts import link, menu, name_label
from .screen import MOST_INLINE, Facts, Screen
from .wording import describe_gauge, effort_state, moved_from, task, tree

MOST_ROWS = 200


def finishing(binding: Binding) -> tuple[str, list[str]]:
    """A button's text and words. A second press cuts off one that is slow to report."""
    text, options = ("end now", ["--now"]) if binding.finish else ("finish", [])
    return text, ["finish", *options, "--", binding.id]


def _finish_button(binding: Binding) -> Button:
    text, words = finishing(binding)
    return link(f"{text} {safe(binding.id)}", text, *words)


def running_panel(screen: Screen, facts: Facts) -> Panel:
    agents = list(tree(facts.state.running()))
    types = [branch + name_label(agent.binding.type) for branch, agent in agents]
    prefix, efforts = facts.seat.host.id_prefix, efforts_of(facts.seat.host)
    models = [shorten(name_label(a.binding.model).removeprefix(prefix), 24) for _, a in agents]
    tasks = [shorten(task(agent.binding), 20) for _, agent in agents]
    widths = [max(map(width, column), default=0) for column in (types, tasks, models)]

    def note(text: str, color: str | None = None) -> Row:
        return Row([Cell([Label(text, color, dim=color is None)])], width=0)

    rows: list[Row] = []
    for index, (_, agent) in enumerate(agents[:MOST_ROWS]):
        binding = agent.binding
        marks = filter(
            None, (moved_from(facts.seat.host, binding) * binding.moved, effort_state(agent))
        )
        words = ["effort", f"--agent={binding.id}"]
        cells = [
            Cell([Label(pad(types[index], widths[0]))]),
            Cell([Label(pad(tasks[index], widths[1]))]),
            Cell([Label(pad(models[index], widths[2]), dim=True)]),
            Cell([Label(f"{compact(agent.tokens):>6} tok", dim=True)]),
            Cell([menu(screen, "effort", binding.effort or "inherit", efforts, words)]),
            Cell([_finish_button(binding)]),
            *(Cell([Label(f"↳ {mark}", "warning")]) for mark in marks),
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
