"""Commands that show the present: the values in force, and `status`."""

import os

from ...schemas import VERSION
from ...schemas.settings import BUILT_IN
from .. import systemd
from ..sessions.process import OpenSession, Process
from ..views import status as view
from ..views.wording import tree
from .context import Context


async def show_values(context: Context) -> None:
    session, here, page = context.session, context.here, context.page
    if session:
        view.session_values(page, session.id, here.seat.in_force, session.own, here.config.values)
    else:
        page.line(f"Defaults, from {context.config.path}", "bold")
        page.values(context.values)
    for problem in context.problems() + (here.problems if session else []):
        page.line(problem, "red")


async def status(context: Context) -> None:
    options, color = context.invocation.options, context.command.color

    def render() -> str:
        facts = _status(context)
        return view.as_json(facts) if "json" in options else view.as_text(facts, color)

    if "watch" not in options:
        return context.page.block(render())
    context.need_shell("watch")
    shown = None
    while True:
        news = context.state.recorder.news
        if (text := render()) != shown:
            await context.stream(shown := text)
        await news.wait()


def _status(context: Context) -> view.Status:
    state = context.state
    state.attendance.release_departed()
    listed = context.sessions() if context.invocation.option("session") else state.directory.live()
    return view.Status(
        os.getpid(),
        VERSION,
        state.started,
        systemd.is_managed(),
        context.problems(),
        state.meter.read(context.here),
        BUILT_IN | context.config.values,
        [_session(context, session, session.lead or context.here) for session in listed],
    )


def _session(context: Context, session: OpenSession, lead: Process) -> view.SessionStatus:
    load, others = context.state.meter.read(lead), session.processes or [lead]
    unserved = (each.seat.models.unserved.items() for each in others)
    own_config = [] if lead.config is context.config else lead.config.problems
    return view.SessionStatus(
        session.id,
        session.cwd,
        lead.seat.in_force,
        session.own,
        own_config + lead.problems,
        session.state.gauges(lead.seat, load),
        session.state.cost,
        session.state.waiting,
        sorted({model for models in unserved for model, until in models if until > load.now}),
        all(each.link and not each.link.stuck for each in session.processes),
        list(tree(session.state.running())),
    )
