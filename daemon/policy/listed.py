"""The models of a host that lists its own, and which of them a user's word means."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from ...schemas.environment import Environment
from ...schemas.errors import UsageError, nearest
from ...schemas.hosts import Host
from ...schemas.scopes import key_of
from ...schemas.settings import named
from ...schemas.values import Value, Values, is_pattern, read_rule
from . import names
from .catalogue import Catalogue
from .in_force import InForce

MOST_NAMED = 8


def without_provider(model: str) -> str:
    return model.partition("/")[2] or model


class Listed(Catalogue):
    """Each model is a family of its own, under its full id."""

    def __init__(self, host: Host, environment: Environment) -> None:
        super().__init__(host, environment)
        self.models = {model.id: model for model in environment.models}
        self.offered = [model for model in environment.models if not model.is_unlisted]

    def find(self, word: str) -> str:
        """By its full id, its id without the provider, its name, or any part that only it has."""
        if word in self.models:
            return word
        part, ids = word.lower(), [model.id for model in self.offered]
        found = (
            [id for id in ids if id.lower() == part]
            or [id for id in ids if without_provider(id).lower() == part]
            or [each.id for each in self.offered if each.name.lower() == part]
            or [id for id in ids if part in id.lower()]
        )
        if len(found) == 1:
            return found[0]
        listed = ", ".join((found or ids)[:MOST_NAMED]) + ", …" * (len(found or ids) > MOST_NAMED)
        if found:
            raise UsageError(f"{word[:80]!r} matches several models: {listed}.")
        guess = nearest(word, map(without_provider, ids))
        raise UsageError(
            f"{self.host.title} lists no model {word[:80]!r}.{guess} It has: {listed or 'none'}."
        )

    def families(self, model: str) -> list[str]:
        return [model]

    def family(self, model: str) -> str:
        return model

    def key(self, model: str) -> str:
        return model

    def price(self, model: str) -> int | None:
        return next((at for at, ids in enumerate(self.host.ranks) if re.search(ids, model)), None)

    def nearest_to(self, model: str) -> list[str]:
        """Only its provider's, and only where prices are known: any other would be a guess."""
        at, provider = self.price(model), model.partition("/")[0]
        own = (each.id for each in self.offered if each.id.startswith(f"{provider}/"))
        if at is None:
            return []
        steps = {id: price - at for id in own if (price := self.price(id)) is not None}
        return sorted(steps, key=lambda id: (steps[id] > 0, abs(steps[id])))

    def satisfies(self, model: str, wanted: str) -> bool:
        return model == wanted

    def efforts(self, model: str) -> Sequence[str]:
        taken = self.models[model].efforts if model in self.models else []
        return [level for level in self.host.levels if level in taken]

    def default_effort(self, model: str) -> str | None:
        return self.models[model].default_effort if model in self.models else None


def catalogue_of(host: Host, environment: Environment | None) -> Catalogue:
    return (Listed if host.lists_models else Catalogue)(host, environment or Environment())


def resolve(in_force: InForce, catalogue: Catalogue) -> tuple[InForce, list[str]]:
    """With each model under its full id, and a note on each that would fail a subagent."""
    if not (isinstance(catalogue, Listed) and catalogue.offered):
        return in_force, []
    host, notes = in_force.host, list[str]()

    def find(name: str, word: str) -> str | None:
        try:
            return catalogue.find(word)
        except UsageError as error:
            if name != "disabledModels":
                notes.extend([f"{name} is passed over. {error}"] * (name != "prices"))
                return None
            # A provider that lacks it now may have it later, and several may share one id.
            if names.MODELS.unmatched([word], catalogue.models):
                notes.append(f"{name}: {error}")
            return word

    def in_full(values: Values) -> Values:
        pairs = ((key, key_of(key).name, value) for key, value in values.items())
        return {key: with_models(host, name, v, partial(find, name)) for key, name, v in pairs}

    values = in_full(in_force.values | in_force.typed)
    if names.MODELS.off(cast("list[str]", values["disabledModels"]))(str(values["defaultModel"])):
        values["defaultModel"] = host.default_model
    narrow = in_force.narrow
    found = InForce(
        host, values, in_force.layers, narrow and (lambda p: resolve(narrow(p), catalogue)[0])
    )
    found.set_for, found.ignored, found.refusal = (
        in_force.set_for,
        in_force.ignored,
        in_force.refusal,
    )
    found.wishes, found.problems = in_full(in_force.wishes), in_force.problems
    found.observed = in_force.observed and resolve(in_force.observed, catalogue)[0]
    return found, list(dict.fromkeys(notes))


def with_models(host: Host, name: str, value: Value, find: Callable[[str], str | None]) -> Value:
    """The value with each model that it names replaced, or left out where `find` gives none."""
    setting = named(name, host)
    if name == "rules":
        rules = {k: read_rule(v, host) for k, v in cast("dict[str, str]", value).items()}
        found = {k: str(r._replace(model=r.model and find(r.model))) for k, r in rules.items()}
        return {pattern: rule for pattern, rule in found.items() if rule}
    if not setting.kind.is_model:
        return value

    def entry(word: str) -> str | None:
        if is_pattern(word) and setting.name == "disabledModels":
            return word
        id = find(word.removeprefix("!"))
        return id and "!" * word.startswith("!") + id

    if isinstance(value, dict):
        return {id.lower(): price for word, price in value.items() if (id := find(word))}
    if isinstance(value, list):
        return list(dict.fromkeys(filter(None, map(entry, value))))
    if isinstance(value, str) and (value in host.aliases or value not in setting.kind.words):
        return find(value) or setting.default
    return value
