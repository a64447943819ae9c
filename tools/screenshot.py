"""Photographs the real Claude Code, talking to the stand-in API, and `top` beside it, as SVGs.

Usage: screenshot.py [FOLDER [THEME [COLUMNS]]]
"""

import itertools
import sys
import threading
from html import escape
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from rig import READ, Api, Home, Terminal, agent  # noqa: E402

CELL, LINE, MARGIN = 8.4, 18, 14
NAMED = {"green": "#4eba65", "brown": "#d9a521", "yellow": "#d9a521", "cyan": "#39b3c4"}
THEMES = {"dark": ("#16181d", "#d8dae0"), "light": ("#ffffff", "#1c1e22")}


def svg(terminal: Terminal, theme: str) -> str:
    paper, ink = THEMES[theme]
    screen = terminal.screen
    lines = terminal.lines
    rows = [y for y in range(screen.lines) if "".join(lines[max(y - 1, 0) : y + 1]).strip()]
    width, height = screen.columns * CELL + 2 * MARGIN, len(rows) * LINE + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">',
        f'<rect width="100%" height="100%" rx="8" fill="{paper}"/>',
    ]
    for row, y in enumerate(rows):
        # One element for each character that a font may draw at another width.
        def style(x: int, y: int = y) -> tuple[str, bool, int]:
            cell = screen.buffer[y][x]
            return cell.fg, cell.bold, -1 if "!" <= cell.data <= "~" else x

        for (color, bold, _), run in itertools.groupby(range(screen.columns), style):
            columns = list(run)
            text = "".join(screen.buffer[y][x].data for x in columns)
            fill = NAMED.get(color) or (f"#{color}" if len(color) == 6 else ink)
            place = f'x="{MARGIN + columns[0] * CELL:.1f}" y="{MARGIN + (row + 0.8) * LINE:.0f}"'
            weight = ' font-weight="bold"' * bold
            if text.strip():
                parts.append(f'<text {place} fill="{fill}"{weight}>{escape(text)}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main(folder: str = f"{ROOT}/docs", theme: str = "dark", columns: str = "100") -> None:
    api = Api()
    home = Home(api)
    home.debugs = False
    taken = threading.Event()

    def hold(_: object) -> None:
        taken.wait()

    def read(request):
        request.input_tokens = 9000 + 1700 * len(api.requests)
        return READ

    api.scripts[None] = [
        [
            agent("review", model="fable", description="Review the parser"),
            agent("search", "Explore", description="Find its callers"),
        ],
        "Two subagents are on it.",
    ]
    api.scripts["review"] = [read, agent("plan", "Plan", description="Plan the fix"), hold]
    api.scripts["search"] = api.scripts["plan"] = [read, hold]
    try:
        home.set("rule Explore haiku low", "maxRunning 8")
        terminal = Terminal(home, "--model", "fable", columns=int(columns), rows=46, theme=theme)
        terminal.say("Review the parser and find its callers")
        api.wait_for("plan", 2), api.wait_for("search", 2)
        terminal.see("Two subagents are on it")
        terminal.click("◈")
        terminal.click("running ▴")
        terminal.see("maxRunning 3 of 8")
        terminal.click_at(0, 0)
        terminal.see(r"\? for shortcuts|to manage")
        Path(folder, "bar.svg").write_text(svg(terminal, theme))
        home.set("dailyCost 0.4")
        top = Terminal.running(home, home.executable, "top", columns=int(columns), rows=18)
        top.see("Plan the fix[\\s\\S]*dailyCost off")
        Path(folder, "top.svg").write_text(svg(top, theme))
    finally:
        home.close()
        taken.set()


main(*sys.argv[1:])
