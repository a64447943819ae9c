"""When a running subagent has to stop or move, and what it and its parent are told."""

from functools import lru_cache
from typing import NamedTuple

from ...schemas.records import Agent, Binding, Finish, Reason
from . import limits, tally
from .limits import STOP, Gauge
from .models import Choice, Models

REQUESTS = 2
CHILDREN_SECONDS = 60
"""How long one waits for its children to report, which a slow tool can keep them from."""
RACE_SECONDS = 2
"""A request let through this shortly before we heard of a spent budget may have come after it."""
BY_HAND = Reason("the user finished it", "session")


class Cause(NamedTuple):
    reason: Reason
    is_budget: bool = False


def order(cause: Cause, now: float, requests: int = REQUESTS, *, cuts: bool = False) -> Finish:
    is_by_hand, rule = cause.reason == BY_HAND, cause.reason.rule
    why = "the user asked for that" if is_by_hand else f"the user's limit {rule}"
    note, notice = _words(why, f" {STOP}" * cause.is_budget)
    return Finish(cause.reason, note, notice, now, requests, cuts=cuts)


def for_a_child(parents: Finish) -> Finish:
    reason = Reason(f"its parent has to finish: {parents.reason.rule}"[:1000], parents.reason.layer)
    words = _words("the agent that started it has to finish")
    return Finish(reason, *words, parents.since, parents.requests, cuts=parents.cuts)


@lru_cache(maxsize=64)  # a spent budget tells thousands the same
def _words(why: str, advice: str = "") -> tuple[str, str]:
    return (
        f"This task has to finish now: {why}. Your tools are off, except one that hands back your "
        "result. Report what you have found or changed, and what is left to do.",
        f"[This subagent was finished early: {why}. Its work may be incomplete.{advice}]",
    )


def judge(
    models: Models, agent: Agent, shared: list[Gauge], now: float, repeats: int = 0
) -> Cause | Choice | None:
    """Why it has to finish, or else the model that it has to move to."""
    in_force = models.in_force
    spent = next((each for each in shared if each.limit.is_budget and each.reached), None)
    model = in_force.settings.over_budget
    if spent and (model == "deny" or not models.allows(model)):
        return Cause(in_force.reached(spent), is_budget=True)
    if in_force.run_limits:
        for gauge in limits.gauges(in_force.run_limits, tally.use_of(agent, now, repeats)):
            if gauge.reached:
                return Cause(in_force.reached(gauge))
    if spent and models.catalogue.may_cost_more(agent.binding.model, model):
        return Choice(model, in_force.reached(spent), over_budget=True)
    return None


def is_over(agent: Agent, finish: Finish) -> bool:
    """Asked before each of its requests. The count begins with the first."""
    requests = tally.run_of(agent).requests
    finish.until = requests + finish.requests if finish.until is None else finish.until
    finish.is_over = finish.cuts or requests >= finish.until
    return finish.is_over


def is_untold(binding: Binding) -> bool:
    return binding.finish is not None and binding.finish.until is None


def waits_for_children(binding: Binding, now: float) -> bool:
    finish = binding.finish if is_untold(binding) else None
    return bool(finish and finish.requests and now < finish.since + CHILDREN_SECONDS)
