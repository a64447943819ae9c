"""`explain`: what a spawn would get, and why."""

from ...schemas.messages import Spawn
from ...schemas.values import LEVELS, pick, read_model, read_name
from ..policy.admission import Denial
from ..policy.effort import choose_effort
from ..sessions import OpenSession
from ..wording import describe_gauge
from .context import Context
from .inspect import problems


async def explain(context: Context) -> None:
    option, page, session = context.invocation.option, context.page, context.here()
    state = session.state
    model, parent, effort = option("model"), option("parent"), option("effort")
    fork = "fork" in context.invocation.options
    type = "fork" if fork else read_name(option("type") or "general-purpose")
    spawn = Spawn(
        "",
        type,
        read_model(parent) if parent else "",
        model=read_model(model, ["inherit"]) if model else None,
        effort=pick(effort, LEVELS, "an effort") if effort else None,
        fork=fork,
        workflow=type == "workflow-subagent",
    )
    if not session.is_live and context.command.environment:
        state.models = state.models._replace(environment=context.command.environment)
    _complete(spawn, session)
    spawn.effort = spawn.effort or (spawn.definition and spawn.definition.effort)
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
            runs_on, reason = _unknown(spawn)
            reason += f"; one that is off becomes {state.policy.settings.default_model}"
        elif outcome.model and not state.models.allows(outcome.model):
            reason += ", although it is off"
        at = f"{level} effort" if level else "the effort it inherits"
        page.line(f"Runs on {runs_on} at {at}.", "green")
        page.table((("model", reason), ("effort", str(why))), indent="  ")
    for gauge in state.gauges(load):
        page.line(f"  {describe_gauge(gauge)}")
    for problem in problems(context) + session.problems:
        page.line(problem, "red")


def _complete(spawn: Spawn, session: OpenSession) -> None:
    """As the relay would, and from the session's or the shell's setup, never the daemon's."""
    from ...hooks.claude_code import precedence, setup

    environment = session.state.models.environment
    theirs = setup.unpack(environment.setup, session.cwd)
    if not session.is_live:
        theirs.root = session.cwd
    precedence.complete(spawn, theirs, environment)


def _unknown(spawn: Spawn) -> tuple[str, str]:
    """What to say of a model that only a real spawn would show, and why."""
    model = spawn.model or (spawn.definition and spawn.definition.model)
    if model is None:
        return "its own or its parent's model", f"no definition of {spawn.type} could be read"
    if model == "inherit":
        return "its parent's model", "none is named"
    return f"what the host takes {model} for", "the host chooses"
