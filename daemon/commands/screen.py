"""Commands that open, close, fold and sort what a host shows."""

from ...schemas.errors import Refusal, UsageError
from ...schemas.values import pick, read_days
from ..views.screen import PAGE, PANELS, Screen
from .context import Context


def _screens(context: Context) -> list[Screen]:
    processes = [context.caller] if context.caller else context.need_session().processes
    if screens := [process.screen for process in processes if process.joined.draws]:
        return screens
    raise Refusal("That session has no screen to draw on.")


async def bar(context: Context) -> None:
    for screen in _screens(context):
        screen.is_open, screen.panel = not screen.is_open, None
        screen.filter = ""
        context.state.attendance.remember_bar(screen.is_open)


async def view(context: Context) -> None:
    what, *rest = context.arguments
    what = pick(what, (*PANELS, "close", "more", "sort", "unused", "fold", "unfold", "filter"))
    if what != "filter" and bool(rest) != (what in ("sort", "unused", "fold", "unfold")):
        raise UsageError(f"view {what} takes {'no' if rest else 'a'} value.")
    for screen in _screens(context):
        match what:
            case "close":
                screen.panel, screen.filter = None, ""
            case "more":
                screen.is_open, screen.more = True, not screen.more
            case "filter":
                screen.filter = "".join(rest).strip()[:256]
            case "sort":
                screen.by_recency = pick(rest[0], ("name", "recent")) == "recent"
            case "unused":
                screen.unused_after = read_days(rest[0])
            case "fold" | "unfold":
                group = screen.panel, rest[0]
                screen.shown[group] = 0 if what == "fold" else screen.shown.get(group, 0) + PAGE
            case _:
                screen.filter = ""
                screen.is_open, screen.panel = True, None if screen.panel == what else what
    context.state.recorder.stir()  # from a shell, nothing else would redraw it
