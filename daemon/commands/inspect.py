"""Commands that show the present: the values in force, and `status`."""

import os
import time

from ...schemas import VERSION
from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.scopes import defaults_of, key_of
from .. import systemd
from ..sessions.process import OpenSession, Process
from ..views import status as view
from ..views.wording import tree
from .context import Context


async def show_values(context: Context) -> None:
    session, here, page = context.session, context.here, context.page
    if session:
        defaults = defaults_of(context.host, here.config.values)
        view.session_values(page, session.id, here.seat.in_force, session.own, defaults)
    else:
        first, *others = _hosts(context)
        values = defaults_of(first, context.config.values)
        where = "" if first is MAIN else f" in {first.title}"
        page.line(f"Defaults{where}, from {context.config.path}", "bold")
        page.values(values)
        for host in others:
            page.line(f"In {host.title}, where they differ (--host {host.word})", "bold")
            own = defaults_of(host, context.config.values).items()
            page.values({name: value for name, value in own if value != values.get(name)})
    for problem in context.problems() + (here.problems if session else here.seat.unlisted):
        page.line(problem, "red")


def _hosts(context: Context) -> list[Host]:
    """The one meant, or else all that are in use."""
    if context.is_confined or context.invocation.host:
        return [context.host]
    words = {key_of(key).host for key in context.config.values}
    used = MAIN, *context.state.names.listing_hosts
    return [host for host in HOSTS.values() if host in used or host.word in words]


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
    is_narrow = context.is_confined or context.invocation.option("session")
    live = [s for s in state.directory.live() if context.invocation.host in (None, s.host)]
    listed = context.sessions() if is_narrow else live
    return view.Status(
        os.getpid(),
        VERSION,
        state.started,
        systemd.is_managed(),
        context.problems(),
        None if context.is_confined else state.meter.read(context.here),
        time.time(),
        {host: defaults_of(host, context.config.values) for host in _hosts(context)},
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
        context.gauges(lead, load),
        session.state.cost,
        session.state.waiting,
        sorted({model for models in unserved for model, until in models if until > load.now}),
        all(each.link and not each.link.stuck for each in session.processes),
        list(tree(session.state.running())),
    )
