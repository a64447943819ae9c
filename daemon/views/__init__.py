"""What Claude Code should show, as a pure function of a screen and a session's facts."""

from ...schemas.views import View
from .bar import bar, pill, read_only
from .lists import agents_panel, skills_panel
from .running import running_panel
from .screen import Facts, Screen

__all__ = ["View", "draw"]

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
