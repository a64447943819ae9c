"""Runs a command's words, from a shell, the slash command or a click alike."""

import shlex
from collections.abc import Awaitable, Callable

from ...machine.whereabouts import config_of, zone_of
from ...schemas import VERSION
from ...schemas.errors import Refusal, UsageError
from ...schemas.grammar import MAX_COMMAND, SET, SHOW, Invocation, parse
from ...schemas.help import help_text
from ...schemas.hosts import MAIN, SESSION_PREFIX
from ...schemas.messages import Join
from ...schemas.text import Page
from ...schemas.wire import Command, Seed
from ..policy.session import Session
from ..server.link import Link
from ..sessions.process import OpenSession, Process
from ..state import State
from . import change, explain, history, inspect, lists, models, running, screen, seed, top, values
from .context import Context


async def _about(context: Context) -> None:
    is_help = context.invocation.verb.name == "help"
    context.page.block(help_text(*context.arguments) if is_help else f"subagent-models {VERSION}")


HANDLERS: dict[str, Callable[[Context], Awaitable[None]]] = {
    SHOW.name: inspect.show_values,
    SET.name: values.setting,
    "profiles": values.profiles,
    "undo": change.undo,
    "top": top.top,
    "status": inspect.status,
    "explain": explain.explain,
    "apply": running.apply,
    "finish": running.finish,
    "pick": models.pick,
    "model": models.model,
    "models": models.models,
    "save": change.save,
    "reset": change.reset,
    "pause": change.pause,
    "unpause": change.pause,
    "agent": lists.switch_one,
    "agents": lists.agents,
    "skill": lists.switch_one,
    "skills": lists.skills,
    "rule": lists.rule,
    "rules": lists.rules,
    "log": history.log,
    "usage": history.usage,
    "seed": seed.seed,
    "bar": screen.bar,
    "view": screen.view,
    "help": _about,
    "version": _about,
}


async def run(state: State, link: Link, caller: Process | None, message: Command | Seed) -> str:
    try:
        if isinstance(message, Seed):
            return await seed.load_dates(state.names, message.dates)
        invocation = parse(_words(message), caller.seat.host if caller else MAIN)
        if (name := invocation.verb.name) not in HANDLERS:
            raise UsageError(f"{name} works in a shell only: subagent-models {name}")
        context = await _context(state, link, caller, message, invocation)
        await HANDLERS[name](context)
        if caller and context.page.starts_with_table:  # a host puts its own words before line one
            return f"{name}\n{context.page}"
        return str(context.page)
    except Refusal:
        if caller:
            caller.screen.refusals += 1
        raise
    finally:
        if caller:
            state.pushes.redraw(caller)


def _words(command: Command) -> list[str]:
    if command.line is None or len(command.line) > MAX_COMMAND:
        return command.words if command.line is None else [command.line]
    try:
        return shlex.split(command.line)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def _refuse_others(caller: Process, invocation: Invocation) -> None:
    host, prefix = caller.seat.host, (invocation.option("session") or "").strip().lower()
    is_own = caller.session.id.lower().startswith((prefix, SESSION_PREFIX + prefix))
    if not is_own or invocation.host not in (None, host):
        raise Refusal(
            f"{host.title} sends this output to its provider, so here a command is about "
            "this conversation alone. Use a shell for others."
        )


async def _context(
    state: State, link: Link, caller: Process | None, command: Command, invocation: Invocation
) -> Context:
    origin = caller.joined if caller else command
    config = state.files.at(config_of(origin.where))
    await config.settle()
    await state.changer.drop_lapsed()
    session = caller.session if caller and not command.defaults else None
    prefix, is_history = invocation.option("session"), invocation.verb.name in ("log", "usage")
    if caller and caller.seat.host.shares_output:
        _refuse_others(caller, invocation)
    elif prefix and not is_history:  # the record outlives its sessions
        await state.roll_call.wait()
        session = state.directory.find(prefix)
    host = invocation.host or (session.host if session else MAIN)
    if session and host is not session.host:
        if prefix and not is_history:
            raise Refusal(f"That session is one of {session.host.title}.")
        if invocation.verb.name not in ("log", "usage", "status", "explain", "models"):
            raise Refusal(f"This would change the session. For {host.title}, use a shell.")
        session = None
    here = session and (caller if caller and caller.session is session else session.lead)
    if here:
        if here.project:
            await here.project.settle()
        await state.attendance.look_at_files(here)
    else:
        cwd = session.cwd if session else origin.cwd or "/"
        environment = state.names.last_of(host) if host.lists_models else origin.environment
        joined = Join("", cwd, environment=environment, where=origin.where, host=host.name)
        joined.profile = None if session else origin.profile
        visited = session or OpenSession("", cwd, {}, Session(), host)
        here = await state.attendance.visit(joined, visited)
    page, zone = Page(command.color, command.columns), zone_of(origin.where)
    return Context(state, link, caller, command, invocation, page, config, zone, session, here)
