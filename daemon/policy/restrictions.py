"""What a project's file may do. It arrives with a cloned repository, so nothing may get dearer."""

from typing import cast

from ...schemas.environment import Environment
from ...schemas.hosts import Host
from ...schemas.scopes import key_of
from ...schemas.settings import ADD, CHEAPER, LOWER, named
from ...schemas.text import brief
from ...schemas.values import Rule, Value, Values, amount_of, read_rule
from . import names
from .catalogue import OTHER, Catalogue
from .in_force import is_overlaid
from .listed import catalogue_of
from .profiles import cheaper_families

_WISHES = "pin", "rules"


def default_family(host: Host, values: Values) -> str:
    return Catalogue(host, Environment()).family(str(values["defaultModel"]))


class Restricted:
    """The user's values, as a project's change them."""

    def __init__(self, host: Host, values: Values, layers: dict[str, str]) -> None:
        self._host, self._catalogue = host, catalogue_of(host, None)
        self.values, self.layers = dict(values), dict(layers)
        self.wishes: Values = {}
        self.ignored: list[str] = []

    def by(self, project: Values) -> None:
        before = dict(self.values), dict(self.layers)
        for key, wanted in sorted(project.items(), key=lambda each: each[0] != "defaultModel"):
            self._take(key, wanted)
        default = default_family(self._host, self.values)
        if project.get(default) is False and default != OTHER:
            on = (alias for alias in self._catalogue.nearest_to(default) if self.values[alias])
            if (nearest := next(on, None)) and not self._catalogue.may_cost_more(nearest, default):
                self._set("defaultModel", nearest)
            else:
                self.values[default] = before[0][default]
                self.layers = {k: v for k, v in self.layers.items() if k != default}
                self.layers |= {k: v for k, v in before[1].items() if k == default}
                self.ignored.append(
                    f"{default} = off is ignored: no cheaper model is on to be the default."
                )

    def _take(self, key: str, wanted: Value) -> None:
        name, type = key_of(key).name, key_of(key).type
        usual = self.values[name] if is_overlaid(name) or not type else "off"
        current = self.values.get(key, usual)
        tighter = self._tighten(name, current, wanted)
        if tighter is None and wanted != current:
            self.ignored.append(f"{key} = {brief(wanted)} is ignored: a project can only tighten.")
        elif isinstance(wanted, list) and named(name, self._host).project == ADD:
            has_exemption = any(entry[0] == "!" for entry in wanted)
            note = f"{key}: entries with ! are ignored: a project can only tighten."
            self.ignored += [note] * has_exemption
        if type and is_overlaid(name):  # it is weighed again for each type that matches
            self.values.setdefault(key, tighter if tighter is not None else current)
            self.layers.setdefault(key, "project")
        elif tighter is not None and (name in _WISHES or (name, current) == ("effort", "inherit")):
            self.wishes[name] = tighter
        elif tighter is not None:
            self._set(key, tighter)

    def _set(self, key: str, value: Value) -> None:
        # Repeating a built-in off makes a rule of it.
        if value != self.values.get(key) or key not in self.layers:
            self.layers[key] = "project"
        self.values[key] = value

    def _tighten(self, name: str, current: Value, wanted: Value) -> Value | None:
        allowed = named(name, self._host).project
        if allowed == LOWER or name == "effort":
            return wanted if self._is_no_higher(wanted, current) else None
        if allowed == ADD and isinstance(current, list) and isinstance(wanted, list):
            return names.tighten(current, wanted)
        if allowed == CHEAPER:
            return self._cheaper(name, current, wanted)
        is_a_family = name in self._host.aliases
        return wanted if wanted == allowed or (is_a_family and self._admits(name)) else None

    def _is_no_higher(self, wanted: Value, current: Value) -> bool:
        def rank(value: Value) -> float:
            levels = self._host.levels
            return amount_of(value) or (levels.index(value) if value in levels else float("inf"))

        if isinstance(wanted, list) or isinstance(current, list) or "on" in (wanted, current):
            return wanted in ("off", current) or current == "on"  # a listing
        return rank(wanted) <= rank(current) and wanted != "inherit"

    def _cheaper(self, name: str, current: Value, wanted: Value) -> Value | None:
        default = str(self.values["defaultModel"])
        if name == "rules":
            return self._cheaper_rules(cast("dict[str, str]", wanted)) or None
        if name == "fallback":
            ours, theirs = cast("list[str]", wanted), cast("list[str]", current)
            fits = (
                m in theirs or (theirs and all(self._undercuts(m, t) for t in theirs)) for m in ours
            )
            return wanted if ours and all(fits) else None  # without any, work would be lost
        if name == "overBudget" and "deny" in (wanted, current):
            return wanted if wanted == "deny" else None
        than = default if current == "off" else str(current)
        return wanted if self._undercuts(str(wanted), than) else None

    def _cheaper_rules(self, wanted: dict[str, str]) -> dict[str, str]:
        """An effort is only ever a ceiling, so any will do."""
        kept: dict[str, str] = {}
        for pattern, text in wanted.items():
            model, effort = read_rule(text, self._host)
            price, dearest = (
                self._price(model),
                max(map(self._price, self._host.aliases), default=1),
            )
            is_of_use = model and 0 <= price < dearest and self._admits(model)
            rule = Rule(model if is_of_use else None, None if effort == "inherit" else effort)
            if str(rule) != text:
                self.ignored.append(f"rule {pattern} = {text} holds only as far as it is cheaper.")
            kept |= {pattern: str(rule)} if str(rule) else {}
        return kept

    def _price(self, model: str | None) -> int:
        """Below zero where it is not known. An id may be an older and dearer one of its family."""
        if model is None or not (self._host.lists_models or model in self._host.aliases):
            return -1
        price = self._catalogue.price(model)
        return -1 if price is None else price

    def _undercuts(self, model: str, than: str) -> bool:
        theirs = self._catalogue.price(than)
        if than == self._host.default_model and self._host.lists_models:
            theirs = 1  # any but the cheapest might be a rise
        return theirs is not None and 0 <= self._price(model) < theirs and self._admits(model)

    def _admits(self, model: str) -> bool:
        """Turns on a model that is off only as built in, if the default is dearer."""
        if self._host.lists_models or self.values[model]:
            return True
        # Being off also refuses it, or keeps a rule or a fallback from moving anyone up to it.
        is_named = any(model in str(self.values[n]) for n in ("rules", "fallback", "overBudget"))
        is_free = model not in self.layers and not is_named and self.values["offAction"] == "move"
        if may := is_free and model in cheaper_families(
            self._host, str(self.values["defaultModel"])
        ):
            self._set(model, True)
        return may
