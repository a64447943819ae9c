"""Which model a subagent runs on."""

from typing import NamedTuple

from ...schemas.records import Binding, Origin, Reason
from ...schemas.values import PARENT
from .catalogue import Catalogue
from .in_force import InForce

AS_ASKED = Reason("allowed as asked")
INHERITED = Reason("a fork keeps its parent's model")
NOT_RAISED = Reason("inherited, and not moved to a dearer model")
OWN = Reason("set for this subagent", "session")
HOST_FALLBACK = Reason("the host fell back to it")


class Choice(NamedTuple):
    model: str | None
    """None where only the host knows, which it says when the subagent starts."""
    reason: Reason
    pinned: bool = False
    exact: bool = False
    """Another generation of its family will not do."""
    over_budget: bool = False


class Models(NamedTuple):
    """The model rules of one process."""

    in_force: InForce
    catalogue: Catalogue
    unserved: dict[str, float]
    """The models that its account or gateway has refused, by key, each until a time."""

    def allows(self, model: str) -> bool:
        if self.catalogue.host.lists_models:
            return not self.in_force.is_model_off(model)
        is_on = any(map(self.in_force.is_on, self.catalogue.families(model)))
        return is_on or self.catalogue.satisfies(model, self.in_force.settings.default_model)

    def forbids(self, model: str) -> bool:
        """Whether the user has turned it off. A built-in off is only a preference."""
        return not self.allows(model) and self._switch_of(model) in self.in_force.layers

    def _switch_of(self, model: str) -> str:
        lists = self.catalogue.host.lists_models
        return "disabledModels" if lists else self.catalogue.family(model)

    def is_off(self, model: str) -> Reason:
        family = self.catalogue.family(model)
        return self.in_force.because(self._switch_of(model), f"{family} is off")

    @property
    def default(self) -> str | None:
        """None where the user has named none, and the host's record leaves it to us."""
        model, host = self.in_force.settings.default_model, self.catalogue.host
        return None if host.lists_models and model == host.default_model else model

    def instead_of(self, model: str, parents: str = "") -> str | None:
        """For one that is off. Where we choose, a project's file must not raise the bill."""
        if self.default:
            return self.default
        others = filter(self.allows, filter(None, (*self.catalogue.nearest_to(model), parents)))
        if self.in_force.layers.get("disabledModels") == "project":
            others = (each for each in others if not self.catalogue.may_cost_more(each, model))
        return next(others, None)

    def required(self, role: str, parent: Binding | None, parents: str | None) -> Choice | None:
        """The model that a pin or a rule imposes, whatever was asked."""
        settings = self.in_force.settings
        if settings.pin != "off":
            reason = self.in_force.because("pin", f"pin {settings.pin}")
            if settings.pin == PARENT:
                return Choice((parent and parent.model) or parents or None, reason, True, True)
            return Choice(settings.pin, reason, True)
        passes = self.catalogue.host.binds_lines and not self.in_force.is_observing
        if parent and parent.pinned and passes and "pin" not in self.in_force.set_for:
            return Choice(parent.model, Reason("its parent is pinned", "session"), True)
        if rule := self.in_force.rule_for(role, lambda rule: rule.model):
            return Choice(rule[1], self.in_force.because("rules", f"rule {rule[0]}"))
        return None

    def cheapened(self, role: str, choice: Choice) -> Choice:
        """Onto the project's pin or rule, if that is sure to cost less."""
        in_force, price = self.in_force, self.catalogue.price
        if not in_force.wishes:
            return choice
        rule = in_force.rule_for(role, lambda rule: rule.model, in_force.wished_rules)
        wishes = [(f"rule {rule[0]}", rule[1])] if rule and not choice.pinned else []
        wishes += [(f"pin {pin}", str(pin))] if (pin := in_force.wishes.get("pin")) else []
        for why, model in wishes:
            ours, theirs = price(model), price(choice.model) if choice.model else 1
            if ours is not None and theirs is not None and ours < theirs and self.allows(model):
                choice = Choice(model, Reason(why[:1024], "project"))
        return choice

    def onto_allowed(self, choice: Choice, origin: Origin, parents: str = "") -> Choice:
        """It stays where it is if there is nowhere to go."""
        if (model := choice.model) is None or choice.pinned or self.allows(model):
            return choice
        if (default := self.instead_of(model, parents)) is None:
            return choice
        if not self.forbids(model):
            if choice.reason == HOST_FALLBACK:
                return choice
            if (
                origin.inherited
                and origin.model
                and self.catalogue.may_cost_more(default, origin.model)
            ):
                is_own = self.catalogue.family(model) == self.catalogue.family(origin.model)
                return Choice(model if is_own else origin.model, NOT_RAISED)
        return Choice(default, self.is_off(model))

    def as_sent(self, choice: Choice, host_model: str) -> str:
        """The host's own id wherever it will do, which keeps a date or `[1m]`."""
        if choice.model is None:
            return host_model
        will_do = self.catalogue.satisfies(host_model, choice.model)
        if choice.exact and self.catalogue.key(host_model) != self.catalogue.key(choice.model):
            will_do = False
        return host_model if will_do else choice.model
