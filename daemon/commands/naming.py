"""The models that a command names: finding them, and warning of one that will disappoint."""

import contextlib

from ...schemas.errors import UsageError, nearest
from ...schemas.hosts import HOSTS
from ...schemas.values import Value, Values, fold, read_level, read_model
from ..policy.listed import Listed, resolve, with_models
from .context import Context

_WHEN_OFF = {
    "pin": "but a pin holds all the same",
    "rules": "so these subagents run on the default model",
    "fallback": "so it is passed over",
    "overBudget": "so past a budget subagents are refused and finished",
    "defaultModel": "so the nearest model that is on takes its place",
}


def model_named(context: Context, word: str, *others: str) -> str:
    model = read_model(word, context.host, others)
    return model if model in others else _full_id(context, model)


def _full_id(context: Context, word: str) -> str:
    """With no process to ask, the list may be out of date, so a full id is taken on trust."""
    catalogue = context.here.seat.models.catalogue
    if not (isinstance(catalogue, Listed) and catalogue.offered):
        return word
    try:
        return catalogue.find(word)
    except UsageError:
        is_live = any(session.host is context.host for session in context.state.directory.live())
        if is_live or "/" not in word or any(word.lower() in id.lower() for id in catalogue.models):
            raise
        return word


def _models_in(context: Context, name: str, value: Value) -> list[str]:
    found: dict[str, None] = {}
    with_models(context.host, name, value, lambda word: found.setdefault(word))
    return list(found)


def with_full_ids(context: Context, name: str, value: Value, before: Value) -> Value:
    """What was there before stays as it is, even if the host has stopped listing it."""
    old = _models_in(context, name, before)
    for word in (each for each in _models_in(context, name, value) if each not in old):
        if any(fold(word) in map(fold, host.levels) for host in HOSTS.values()):
            read_level(word, context.host)  # another host's, which this says
    if not context.host.lists_models:
        return value
    return with_models(context.host, name, value, lambda w: w if w in old else _full_id(context, w))


def note_models(context: Context, before: Values, changes: Values) -> None:
    """Says so when a newly named model will not do what it seems to."""
    models, in_force = context.here.seat.models, context.here.stacked()
    in_force = resolve(in_force.observed or in_force, models.catalogue)[0]
    for name in changes.keys() & {*_WHEN_OFF, "prices"}:
        for model, type in _newly_named(context, name, before[name], changes[name])[:10]:
            if doubt := _doubt(context, model, name):
                context.page.line(doubt, "yellow")
            is_on = models._replace(in_force=in_force.for_type(type)).allows(model)
            if name in _WHEN_OFF and not is_on:
                context.page.line(f"{model} is off, {_WHEN_OFF[name]}.", "yellow")


def _newly_named(context: Context, name: str, old: Value, new: Value) -> list[tuple[str, str]]:
    """Each model, with the agent type that it is named for."""
    if name == "rules" and isinstance(old, dict) and isinstance(new, dict):
        rules = ((type, {type: rule}) for type, rule in new.items() if old.get(type) != rule)
        return [(model, type) for type, rule in rules for model in _models_in(context, name, rule)]
    known = _models_in(context, name, old)
    return [(model, context.type) for model in _models_in(context, name, new) if model not in known]


def _doubt(context: Context, model: str, name: str) -> str | None:
    host, catalogue = context.host, context.here.seat.models.catalogue
    if isinstance(catalogue, Listed):
        text = f"{host.title} has not listed {model} yet. It is passed over until it does."
        return None if model.lower() in map(str.lower, catalogue.models) else text
    if model.partition("[")[0] in host.aliases or host.id_prefix in model:
        return None
    hint = nearest(model, host.aliases)
    for other in context.state.names.listing_hosts:
        with contextlib.suppress(UsageError):
            Listed(other, context.state.names.last_of(other) or catalogue.environment).find(model)
            return (
                f"That is for {host.title}, which takes {model} for a full id. For {other.title}, "
                f"take it back and add --host {other.word}."
            )
    return None if name == "prices" else f"{model} is sent as it stands, as a full id.{hint}"
