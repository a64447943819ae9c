"""What a model's name means to one process of a host: its family, price, rate limit and efforts."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...schemas.environment import Environment
from ...schemas.hosts import Generation, Host

OTHER = "otherModels"


def _bare(model: str) -> str:
    """Without a suffix that asks for a variant, such as a longer context."""
    return model.strip().lower().partition("[")[0]


class _Known(NamedTuple):
    families: list[str]
    generation: Generation


class Catalogue:
    def __init__(self, host: Host, environment: Environment) -> None:
        self.host, self.environment = host, environment
        self._prices = {family.name: family.price for family in host.families}
        self._known = lru_cache(maxsize=64)(self._look_up)

    def _written(self, model: str) -> str | None:
        """The last family in it, as a gateway's or an account's own name comes first."""
        words = re.findall("[a-z]+", _bare(model))
        return next((word for word in reversed(words) if word in self._prices), None)

    def _look_up(self, model: str) -> _Known:
        aliases, overrides = self.environment.aliases, self.environment.overrides
        id = _bare(aliases.get(_bare(model), model))
        stands_for = [own for own, sent in overrides.items() if _bare(sent) == id]
        generations = self.host.generations
        generation = next(g for g in generations if re.search(g.ids, next(iter(stands_for), id)))
        # What is sent outranks what it stands for.
        if written := self._written(overrides.get(id, "")) or self._written(id):
            return _Known([written], generation)
        mapped = [family for family, sent in aliases.items() if _bare(sent) == id]
        mapped += filter(None, map(self._written, stands_for))
        known = [family for family in dict.fromkeys(mapped) if family in self._prices]
        return _Known(known or [OTHER], generation)

    def families(self, model: str) -> list[str]:
        """Usually one. A gateway may serve several families under one opaque id."""
        return self._known(model).families

    def family(self, model: str) -> str:
        return self._known(model).families[0]

    def key(self, model: str) -> str:
        """The same for names that fail together, such as an alias and its id."""
        (family, *_), generation = self._known(model)
        return family if family != OTHER and generation.is_aliased else model.partition("[")[0]

    def is_newest(self, model: str) -> bool:
        return self._known(model).generation.is_aliased

    def price(self, model: str) -> int | None:
        return self._prices.get(self.family(model))

    def may_cost_more(self, model: str, than: str) -> bool:
        ours, theirs = self.price(model), self.price(than)
        if ours is None or theirs is None:
            return not self._is_dearest(theirs) and self.key(model) != self.key(than)
        return ours > theirs

    def _is_dearest(self, price: int | None) -> bool:
        return bool(self._prices) and price == max(self._prices.values())

    def nearest_to(self, model: str) -> list[str]:
        """Every alias: those that cost no more, dearest first, and then the others."""
        at = self.price(model) or 0
        return sorted(self._prices, key=lambda a: (self._prices[a] > at, abs(self._prices[a] - at)))

    def satisfies(self, model: str, wanted: str) -> bool:
        """Whether a request for `model` already is one for `wanted`, an alias or an id."""
        alias = _bare(wanted)
        if alias not in self._prices:
            sent = self.environment.overrides.get(wanted, wanted)
            return model.lower() in (wanted.lower(), sent.lower())
        resolved = _bare(self.environment.aliases.get(alias, alias))
        same = _bare(model) in (alias, resolved) or alias in self.families(model)
        return same and model.lower().endswith(wanted[len(alias) :])

    def served_as_asked(self, served: str, asked: str) -> bool:
        """The API names the model behind an opaque id, so only known families can disagree."""
        ours, theirs = self.families(asked), self.families(served)
        return OTHER in (*ours, *theirs) or not set(ours).isdisjoint(theirs)

    def effort_needs_input(self, model: str) -> bool:
        return self._known(model).generation.needs_input and not self.environment.plain_effort

    def efforts(self, model: str) -> Sequence[str]:
        return self._known(model).generation.efforts

    def default_effort(self, model: str) -> str | None:
        """Where the host says."""
        return None

    def effort_as_sent(self, level: str | None, model: str) -> str | None:
        """What the host makes of a level: the nearest lower one that it and the model allow."""
        levels, taken = self.host.levels, self.efforts(model)
        if level not in levels or not taken:
            return None
        caps = (levels.index(cap) for cap in (level, self.environment.max_effort) if cap in levels)
        return next((each for each in levels[min(caps) :: -1] if each in taken), taken[0])
