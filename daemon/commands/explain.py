"""`explain`: what a spawn would get, and why."""

from ...machine import definitions
from ...schemas.environment import Definition
from ...schemas.messages import Spawn
from ...schemas.values import LEVELS, pick, read_model, read_name
from ..policy.admission import Denial
from ..policy.effort import choose_effort
from ..wording import describe_gauge
from .context import Context
from .inspect import problems


async def explain(context: Context) -> None:
    option, page, session = context.invocation.option, context.page, context.here()
    state = session.state
    model, parent, effort = option("model"), option("parent"), option("effort")
    fork = "fork" in context.invocation.options
    type = "fork" if fork else read_name(option("type") or "general-purpose")
    definition = definitions.find(type, None, session.cwd) or Definition()
    is_known = parent or definition.model not in (None, "inherit")
    spawn = Spawn(
        "",
        type,
        read_model(parent) if parent else "",
        definition=definition if is_known else None,
        model=read_model(model, ["inherit"]) if model else None,
        effort=pick(effort, LEVELS, "an effort") if effort else definition.effort,
        fork=fork,
    )
    if fork and not parent:  # any allowed model tells the same story
        spawn.parent_model = state.policy.settings.default_model
    load = context.hub.load()
    outcome = state.consider(spawn, load)
    if isinstance(outcome, Denial):
        page.line(f"Refused: {outcome.reason}.", "red")
        page.line(f"The model is told: {outcome.message}")
    else:
        level, why = choose_effort(state.policy, None if fork else spawn.type, spawn.effort)
        runs_on = "its parent's model" if fork and not parent else outcome.model
        reason = str(outcome.reason)
        if runs_on is None:
            runs_on = "its own or its parent's model"
            reason = f"none is named; one that is off becomes {state.policy.settings.default_model}"
        elif outcome.model and not state.models.allows(outcome.model):
            reason += ", although it is off"
        at = f"{level} effort" if level else "the effort it inherits"
        page.line(f"Runs on {runs_on} at {at}.", "green")
        page.table((("model", reason), ("effort", str(why))), indent="  ")
    for gauge in state.gauges(load):
        page.line(f"  {describe_gauge(gauge)}")
    for problem in problems(context) + session.problems:
        page.line(problem, "red")
