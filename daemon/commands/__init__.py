"""Runs a command's words, from a shell, the slash command or a click alike."""

import shlex
from collections.abc import Awaitable, Callable

from ...machine.whereabouts import config_of, zone_of
from ...schemas import VERSION
from ...schemas.errors import Refusal, UsageError
from ...schemas.grammar import MAX_COMMAND, SET, SHOW, Invocation, parse
from ...schemas.help import help_text
from ...schemas.messages import Join
from ...schemas.text import Page
from ...schemas.wire import Command, Seed
from ..policy.session import Session
from ..server.link import Link
from ..sessions.process import OpenSession, Process
from ..state import State
from . import change, explain, history, inspect, lists, running, screen, seed
from .context import Context


async def _about(context: Context) -> None:
    is_help = context.invocation.verb.name == "help"
    context.page.block(help_text() if is_help else f"subagent-models {VERSION}")


HANDLERS: dict[str, Callable[[Context], Awaitable[None]]] = {
    SHOW.name: inspect.show_values,
    SET.name: change.setting,
    "status": inspect.status,
    "explain": explain.explain,
    "apply": running.apply,
    "finish": running.finish,
    "model": running.set_model,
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
        invocation = parse(_words(message))
        if (name := invocation.verb.name) not in HANDLERS:
            raise UsageError(f"{name} works in a shell only: subagent-models {name}")
        context = await _context(state, link, caller, message, invocation)
        await HANDLERS[name](context)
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


async def _context(
    state: State, link: Link, caller: Process | None, command: Command, invocation: Invocation
) -> Context:
    origin = caller.joined if caller else command
    config = state.files.at(config_of(origin.where))
    await config.settle()
    session = caller.session if caller and not command.defaults else None
    # The record outlives its sessions.
    if (prefix := invocation.option("session")) and invocation.verb.name not in ("log", "usage"):
        await state.roll_call.wait()
        session = state.directory.find(prefix)
    here = session and (caller if caller and caller.session is session else session.lead)
    if here:
        if here.project:
            await here.project.settle()
        await state.attendance.look_at_files(here)
    else:
        cwd = session.cwd if session else origin.cwd or "/"
        joined = Join("", cwd, environment=origin.environment, where=origin.where)
        here = await state.attendance.visit(joined, session or OpenSession("", cwd, {}, Session()))
    page, zone = Page(command.color), zone_of(origin.where)
    return Context(state, link, caller, command, invocation, page, config, zone, session, here)
