"""Commands that show the present: the values in force, and `status`."""

import os
import time

from ...schemas import VERSION
from ...schemas.errors import UsageError
from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.scopes import defaults_of, for_host, key_of
from ...schemas.text import short_id
from .. import systemd
from ..policy.layers import stack
from ..sessions.process import OpenSession, Process
from ..views import status as view
from ..views.wording import tree
from .context import Context


async def show_values(context: Context) -> None:
    session, here, page = context.session, context.here, context.page
    if session:
        page.line(f"Session {short_id(session.id)}", "bold")
        view.values(page, here.seat.in_force, here.config.values, session.own, time.time())
    else:
        first, *others = _hosts(context)
        in_force = stack(first, context.config.values, {}, {}, here.profile)
        values, where = in_force.values, "" if first is MAIN else f" in {first.title}"
        page.line(f"Defaults{where}, from {context.config.path}", "bold")
        view.values(page, in_force, context.config.values, {}, time.time())
        for host in others:
            page.line(f"In {host.title}, where they differ (--host {host.word})", "bold")
            own = stack(host, context.config.values, {}, {}, here.profile).values.items()
            page.values({name: value for name, value in own if value != values.get(name)})
    for problem in context.problems() + (
        here.problems if session else here.seat.in_force.problems + here.seat.unlisted
    ):
        page.line(problem, "red")


def _hosts(context: Context) -> list[Host]:
    """The one meant, or else all that are in use."""
    if context.is_confined or context.invocation.host:
        return [context.host]
    words = {key_of(key).host for key in context.config.values}
    used = MAIN, *context.state.names.listing_hosts
    return [host for host in HOSTS.values() if host in used or host.word in words]


async def status(context: Context) -> None:
    options = context.invocation.options
    if "line" in options and "json" in options:
        raise UsageError("Give --line or --json, not both.")

    def render() -> str:
        if "line" in options:
            return _line(context)
        facts = _status(context)
        return view.as_json(facts) if "json" in options else view.as_text(facts, context.new_page())

    if "watch" not in options:
        return context.page.block(render())
    context.need_shell("watch")
    shown = None
    while True:
        news = context.state.recorder.news
        if (text := render()) != shown:
            await context.stream(shown := text)
        await news.wait()


def _line(context: Context) -> str:
    here, load = context.here, context.state.meter.read(context.here)
    if here.link is None:  # nothing else keeps a shell's up to date
        here.seat.follow(here.stacked())
    running = sum(len(session.state.running()) for session in context.sessions())
    shown = None if context.is_confined else load
    return view.as_line(running, shown, here.seat.in_force, context.gauges(here, load))


def _status(context: Context) -> view.Status:
    state, written = context.state, context.config.values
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
        context.config.path,
        for_host(context.host, written) if context.is_confined else written,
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
