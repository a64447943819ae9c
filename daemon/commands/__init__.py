"""Runs a command's words, from a shell, the slash command or a click alike."""

import shlex
from collections.abc import Awaitable, Callable

from ...schemas import VERSION
from ...schemas.errors import Refusal, UsageError
from ...schemas.grammar import MAX_COMMAND, SET, SHOW, parse
from ...schemas.help import help_text
from ...schemas.text import Page, safe
from ...schemas.wire import Command, Reply, Seed
from ..hub import Hub
from ..link import Link
from ..sessions import Member
from . import change, explain, history, inspect, lists, screen, seed
from .context import Context


async def _about(context: Context) -> None:
    is_help = context.invocation.verb.name == "help"
    context.page.block(help_text() if is_help else f"subagent-models {VERSION}")


HANDLERS: dict[str, Callable[[Context], Awaitable[None]]] = {
    SHOW.name: inspect.show_values,
    SET.name: change.setting,
    "status": inspect.status,
    "explain": explain.explain,
    "apply": change.apply,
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


async def run(hub: Hub, link: Link, member: Member | None, message: Command | Seed) -> Reply:
    try:
        if isinstance(message, Seed):
            return Reply(message.id, await seed.load_dates(hub, message.dates))
        return Reply(message.id, await _command(hub, link, member, message))
    except Refusal as error:
        if member:
            member.screen.refusals += 1
        return Reply(message.id, safe(str(error)), error.status)
    finally:
        if member:
            hub.redraw(member)


def _words(command: Command) -> list[str]:
    if command.line is None or len(command.line) > MAX_COMMAND:
        return command.words if command.line is None else [command.line]
    try:
        return shlex.split(command.line)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


async def _command(hub: Hub, link: Link, member: Member | None, command: Command) -> str:
    invocation = parse(_words(command))
    name, prefix = invocation.verb.name, invocation.option("session")
    if name not in HANDLERS:
        raise UsageError(f"{name} works in a shell only: subagent-models {name}")
    context = Context(hub, link, member, command, invocation, Page(command.color))
    if prefix and name != "log":  # the log outlives its sessions
        await hub.roll_call.wait()
        context.session = hub.sessions.find(prefix, hub.defaults.values)
    elif member and not command.defaults:
        context.session = member.session
    hub.refresh_files(context.session)
    await HANDLERS[name](context)
    return str(context.page)
