"""Commands on models: listing them, switching one, and the pick."""

from typing import cast

from ...schemas.errors import UsageError
from ...schemas.values import PARENT, Values, fold, is_pattern, read_rule, read_switch, show
from ..policy import names
from ..policy.listed import Listed
from . import running
from .change import change
from .context import Context
from .naming import model_named


async def pick(context: Context) -> None:
    words = context.arguments
    if len(words) == 2 and words[0].strip().lower() == "inherit":
        words = words[1:]
    is_parents = fold(words[0]) == PARENT
    rest = " ".join(words[is_parents:]) or "inherit"
    model, effort = read_rule(rest, context.host)
    if is_parents and model:
        raise UsageError("Give one model.")
    model = PARENT if is_parents else model
    await change(context, lambda _: {"pin": model or "off", "effort": effort or "inherit"})


async def model(context: Context) -> None:
    (word, *state), agent = context.arguments, context.invocation.option("agent")
    if bool(state) == bool(agent):
        raise UsageError(
            "`model MODEL --agent ID` moves one subagent, and `model MODEL on|off` switches a "
            "model. For new subagents, use `pin`."
        )
    if agent and {"for", "type"}.isdisjoint(context.invocation.options):
        return await running.set_model(context, agent, word)
    if agent:
        raise UsageError("--for and --type do not go with --agent.")
    on, host = read_switch(state[0]), context.host
    if not host.lists_models:
        if (family := model_named(context, word)) not in host.aliases:
            hints = "".join(
                f" For {h.title}, add --host {h.word}." for h in context.state.names.listing_hosts
            )
            raise UsageError(f"{host.title} switches families: {', '.join(host.aliases)}.{hints}")
        return await change(context, lambda _: {family: on})
    is_listed = word in cast("list[str]", context.values["disabledModels"])
    id = word if is_pattern(word) or is_listed else model_named(context, word)

    def edit(now: Values) -> Values:
        disabled = cast("list[str]", now["disabledModels"])
        return {"disabledModels": names.MODELS.switch(disabled, [id], on)}

    await change(context, edit, f"The model {id} is {show(on)}")


async def models(context: Context) -> None:
    rules = context.here.seat.models
    catalogue, host = rules.catalogue, context.host
    ids = [each.id for each in catalogue.offered] if isinstance(catalogue, Listed) else host.aliases
    if not ids:
        return context.page.line(
            f"{host.title} has yet to list its models. Start it, or run `doctor`."
        )
    rows = ((id, show(rules.allows(id)), ", ".join(catalogue.efforts(id)) or "none") for id in ids)
    context.page.table(rows, head=("model", "", "efforts"))
    if not (context.session or context.invocation.host):
        for other in context.state.names.listing_hosts:
            context.page.line(f"`models --host {other.word}` lists those of {other.title}.", "dim")
