"""Shares out what the host has charged among the requests that have just ended.

The host keeps a running cost for each agent that it lists, and one for the session. What is left of
the session's is the main conversation's, a workflow agent's or a summary's of ours.
"""

import re

from msgspec.structs import replace

from ...schemas.base import MAX_AMOUNT, Count, Name, Record
from ...schemas.hosts import CLAUDE_CODE
from ...schemas.messages import Served
from ...schemas.wire import Message

MAIN = ""
"""In place of an agent's id."""
_FAMILY = "|".join(CLAUDE_CODE.aliases)
_SURELY_PRICED = rf"^({_FAMILY})(\[|$)|{CLAUDE_CODE.id_prefix}({_FAMILY})-\d"


class Cost(Record):
    usd: float = 0
    has_unknown_price: bool = False
    """Some model so far went at another's rates."""


class ModelUse(Record, rename=None):
    model: Name
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0

    @property
    def counts(self) -> tuple[int, ...]:
        cached = self.cache_read_input_tokens, self.cache_creation_input_tokens
        return self.input_tokens, self.output_tokens, *cached


class Meter(Record):
    cost: Cost
    usage: list[ModelUse] = []


class Charged(Message):
    """From the mod: a meter before and after these requests. A bare `side` one is a claim."""

    ended: list[Served]
    before: Meter | None = None
    after: Meter | None = None


def _weight(served: Served) -> float:
    """Roughly in proportion to its cost, for any one model."""
    return served.input + 5 * served.output + served.cache_read / 10 + 1.25 * served.cache_write


class Charges:
    def __init__(self) -> None:
        self._rates: dict[str, float] = {}
        """By model: dollars for each unit of weight, from the last request that ended alone."""
        self._is_priced: dict[str, bool] = {}

    def take(self, charged: Charged) -> list[Served]:
        requests, before, after = charged.ended, charged.before, charged.after
        if before and after:
            if after.usage and after.cost.usd < before.cost.usd:  # its meter has started over
                before = Meter(Cost())
            requests = _with_side_requests(requests, before, after)
            shares = self._shares(max(after.cost.usd - before.cost.usd, 0), requests)
            is_sole = len({each.tried_model for each in requests}) == 1
            for request, share in zip(requests, shares, strict=True):
                if self._has_price(request.tried_model, before.cost, after.cost, is_sole):
                    request.usd = min(share, MAX_AMOUNT)
        return [
            each
            for each in requests
            if each.agent != MAIN and (not each.side or _weight(each) or (each.usd or 0) > 1e-9)
        ]

    def _shares(self, amount: float, requests: list[Served]) -> list[float]:
        """Those with a known rate get that, and the others the rest. Few requests coincide."""
        counted = [each for each in requests if _weight(each)]
        if len(counted) == len(requests) == 1 and amount:
            self._rates[counted[0].tried_model] = amount / _weight(counted[0])
        known = [self._rates.get(each.tried_model, 0) * _weight(each) for each in requests]
        open_ = [0 if cost else _weight(r) or 1 for r, cost in zip(requests, known, strict=True)]
        rest = max(amount - sum(known), 0) if any(open_) else 0
        scale = (amount - rest) / (sum(known) or 1)
        return [k * scale + rest * w / (sum(open_) or 1) for k, w in zip(known, open_, strict=True)]

    def _has_price(self, model: str, before: Cost, after: Cost, is_sole: bool) -> bool:
        """The host's mark stays up once raised, so later models are judged by their ids."""
        if not after.has_unknown_price:
            self._is_priced[model] = True
        elif is_sole and not before.has_unknown_price:
            self._is_priced.setdefault(model, False)
        return self._is_priced.get(model, bool(re.search(_SURELY_PRICED, model)))


def _with_side_requests(requests: list[Served], before: Meter, after: Meter) -> list[Served]:
    """Adds what a listed agent's meter has counted beyond its steps: compactions, tools, advice."""
    if not (after.usage and requests):
        return requests
    found, earlier = (
        [each for each in requests if not each.side],
        {u.model: u for u in before.usage},
    )
    for use in after.usage:
        seen = [each.counts for each in found if each.model == use.model]
        seen += [earlier[use.model].counts] if use.model in earlier else []
        more = [max(total - sum(each[i] for each in seen), 0) for i, total in enumerate(use.counts)]
        if any(more):
            names = dict(zip(("input", "output", "cache_read", "cache_write"), more, strict=True))
            found.append(
                replace(Served(requests[0].agent, use.model, use.model, side=True), **names)
            )
    return found or requests[:1]
