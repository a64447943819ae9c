"""The agent types that a command can name."""

import trio

from ...schemas.environment import Environment
from ...schemas.errors import nearest
from ...schemas.hosts import Host
from .context import Context


async def _of(host: Host, environment: Environment | None, folder: str) -> list[str]:
    from ...hooks import registry

    read = registry.processes(host).agent_types
    return await trio.to_thread.run_sync(read, environment or Environment(), folder)


async def every(context: Context, host: Host | None = None) -> list[str]:
    """Those that have been offered, and those that are defined or built in."""
    here, names = context.here, context.state.names
    if host and host is not context.host:
        return list(dict.fromkeys(await _of(host, names.last_of(host), here.joined.cwd)))
    defined = await _of(context.host, here.seat.models.catalogue.environment, here.joined.cwd)
    return list(dict.fromkeys([*names.agent_types(here.seat), *defined]))


def other_hosts(context: Context) -> list[Host]:
    return [] if context.session or context.invocation.host else context.state.names.listing_hosts


async def hint(context: Context, patterns: list[str]) -> None:
    naming = context.here.seat.in_force.agent_naming._replace(separator="/")
    if not naming.unmatched(patterns, context.state.names.agent_types(context.here.seat)):
        return  # which spares reading the definitions
    known = [
        t for host in (context.host, *other_hosts(context)) for t in await every(context, host)
    ]
    for each in naming.unmatched(patterns, known)[:5]:
        guess = nearest(each, known) or " `agents` lists them."
        context.page.line(f"No agent type that matches {each} has been seen.{guess}", "yellow")
