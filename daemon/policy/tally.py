"""Counts and prices what one subagent has spent, in all and in its present run."""

from collections.abc import Mapping

from ...schemas.messages import Cost, Served
from ...schemas.records import Agent, Entry, Run, known_cost
from ...schemas.values import read_price
from . import bindings
from .effects import Effects, Spent
from .limits import RunUse
from .models import Models
from .spend import Sum

_ENDINGS = {"answer": "completed", "aborted": "stopped", "lost": "its process ended"}


def cost_of(served: Served, prices: Mapping[str, str]) -> float | None:
    """The host's estimate, or else by the user's prices."""
    if served.usd is not None:
        return served.usd
    for model in (served.tried_model.lower(), served.model.lower()):
        if written := prices.get(model) or prices.get(model.partition("[")[0]):
            rated = zip(served.counts, read_price(written), strict=True)
            return sum(count * rate for count, rate in rated) / 1e6
    return None


def sum_of(served: Served, prices: Mapping[str, str]) -> Sum:
    return Sum(served.tokens.counted, cost_of(served, prices) or 0)


def run_of(agent: Agent) -> Run:
    """The binding says which run this is, since it alone reaches whoever decides."""
    if agent.run.began != agent.binding.began:
        agent.run = Run(agent.binding.began)
    return agent.run


def use_of(agent: Agent, now: float, repeats: int) -> RunUse:
    run = run_of(agent)
    minutes = (now - run.began) / 60 if run.began else 0
    return RunUse(run.cost, run.tokens, run.requests, minutes, repeats)


def _spent_by(agent: Agent, model: str) -> Spent:
    return Spent(agent.binding.type, model, agent.binding.id, agent.binding.workflow or "")


def count_served(models: Models, agent: Agent | None, served: Served, effects: Effects) -> Spent:
    cost, requests = cost_of(served, models.in_force.prices), int(not served.side)
    spent = _spent_by(agent, served.model) if agent else Spent("unknown", served.model)
    spent = spent._replace(
        tokens=served.tokens, requests=requests, cost=cost or 0, unpriced=int(cost is None)
    )
    if agent is None:
        return spent
    if cost is None and models.in_force.limits_cost:
        text = f"{served.model} has no price, so no limit on cost counts it; see `prices`"
        effects.entries.append(Entry("warning", f"unpriced {served.model}", text=text))
    if requests:
        move = bindings.price_move(models, agent, served.tried_model)
        spent = spent._replace(is_first=not agent.requests, price_move=move)
        sent = served.model, served.effort, served.tried_effort
        if sent != (agent.sent_model, agent.sent_effort, agent.tried_effort):
            agent.sent_model, agent.sent_effort, agent.tried_effort = sent
            effects.entries.append(
                bindings.served_entry(models, agent, served, is_first=not run_of(agent).requests)
            )
    return _add(agent, spent, effects)


def count_cost(agent: Agent, cost: Cost, effects: Effects) -> Spent:
    """A running total prices all that came before it. A new process counts from zero."""
    added = cost.usd - agent.cost if cost.usd >= agent.cost else cost.usd
    spent = _spent_by(agent, agent.sent_model or agent.binding.model)
    spent = _add(agent, spent._replace(cost=added, unpriced=-agent.unpriced), effects)
    agent.cost = cost.usd
    return spent


def _add(agent: Agent, spent: Spent, effects: Effects) -> Spent:
    for totals in (agent, run_of(agent)):
        totals.requests += spent.requests
        totals.tokens += spent.tokens.counted
        totals.cost += spent.cost
        totals.unpriced = max(totals.unpriced + spent.unpriced, 0)
    effects.changed[agent.binding.id] = agent
    return spent


def end_entry(agent: Agent, how: str) -> Entry:
    binding, run = agent.binding, run_of(agent)
    ending, finish = _ENDINGS.get(how, "failed"), binding.finish
    if finish and how == "answer":
        ending = "cut off" if finish.is_over else "finished"
    return Entry(
        "end",
        f"end {binding.id} {binding.began}",
        agent=binding.id,
        type=binding.type,
        model=binding.model,
        reason=finish and finish.reason,
        ending=ending,
        requests=run.requests,
        tokens=run.tokens,
        cost=known_cost(run.cost, run.unpriced),
        unpriced=run.unpriced,
    )
