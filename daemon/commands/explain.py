"""`explain`: what a spawn would get, and why."""

import trio

from ...schemas.messages import Spawn
from ...schemas.values import read_level, read_name
from ..policy.admission import Denial
from ..policy.effort import choose_effort
from ..views import verdict as view
from ..views.wording import describe_gauge
from .context import Context
from .naming import model_named


async def explain(context: Context) -> None:
    page, here = context.page, context.here
    seat, state, spawn = here.seat, here.session.state, await _spawn(context)
    load = context.state.meter.read(here)
    outcome = state.consider(seat, spawn, load)
    models = state.models_for(seat, spawn)
    if seat.in_force.is_observing:
        page.line("The profile is observe, so it runs as asked.", "yellow")
    if isinstance(outcome, Denial):
        view.refusal(page, outcome)
    else:
        effort = choose_effort(models, None if spawn.fork else spawn.type, spawn.effort)
        if spawn.fork and not context.invocation.option("parent"):
            outcome = outcome._replace(model=None)
        view.choice(page, models, spawn, outcome, *effort)
    for gauge in context.gauges(here, load, spawn.type):
        page.line(f"  {describe_gauge(gauge)}")
    for problem in context.problems() + here.problems:
        page.line(problem, "red")


async def _spawn(context: Context) -> Spawn:
    """Completed as a relay would, from the session's or the shell's setup, never the daemon's."""
    from ...hooks import registry

    option, here, host = context.invocation.option, context.here, context.here.seat.host
    model, parent, effort = option("model"), option("parent"), option("effort")
    fork = "fork" in context.invocation.options
    type = host.fork_type if fork else read_name(option("type") or host.default_type)
    fork &= host.binds_lines
    # For a fork, any allowed model tells the same story.
    unnamed = here.seat.in_force.settings.default_model if fork else ""
    spawn = Spawn(
        "",
        type,
        model_named(context, parent) if parent else unnamed,
        model=model_named(context, model, "inherit") if model else None,
        effort=read_level(effort, host) if effort else None,
        fork=fork,
        workflow=type == host.workflow_type,
    )
    complete, environment = (
        registry.processes(host).complete,
        here.seat.models.catalogue.environment,
    )
    await trio.to_thread.run_sync(complete, spawn, environment, here.joined.cwd)
    spawn.effort = spawn.effort or (spawn.definition and spawn.definition.effort)
    return spawn
