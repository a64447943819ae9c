"""Which model a subagent runs on."""

from typing import NamedTuple

from ...schemas.environment import Environment
from ...schemas.records import Binding, Origin, Policy, Reason
from .families import CHEAPEST_FIRST, families_of, is_allowed, satisfies
from .generations import fault_key
from .layers import because
from .names import rule_for

AS_ASKED = Reason("allowed as asked")
INHERITED = Reason("a fork keeps its parent's model")
NOT_RAISED = Reason("inherited, and not moved to a dearer model")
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
    """The model rules of one session."""

    policy: Policy
    environment: Environment
    unserved: dict[str, float]
    """The models that its account or gateway has refused, by key, each until a time."""

    def allows(self, model: str) -> bool:
        return is_allowed(model, self.policy.settings, self.environment)

    def forbids(self, model: str) -> bool:
        """Whether the user has turned it off. A built-in off is only a preference."""
        return not self.allows(model) and self.family(model) in self.policy.layers

    def family(self, model: str) -> str:
        return families_of(model, self.environment)[0]

    def key(self, model: str) -> str:
        return fault_key(model, self.environment)

    def price(self, model: str) -> int | None:
        """Its place from the cheapest up, where that is known."""
        family = self.family(model)
        return CHEAPEST_FIRST.index(family) if family in CHEAPEST_FIRST else None

    def may_cost_more(self, model: str, than: str) -> bool:
        ours, theirs = self.price(model), self.price(than)
        if ours is None or theirs is None:
            return theirs != len(CHEAPEST_FIRST) - 1 and self.key(model) != self.key(than)
        return ours > theirs

    def is_off(self, model: str) -> Reason:
        family = self.family(model)
        return because(self.policy, family, f"{family} is off")

    def required(self, role: str, parent: Binding | None) -> Choice | None:
        """The model that a pin or a rule imposes, whatever was asked."""
        settings = self.policy.settings
        if settings.pin != "off":
            return Choice(settings.pin, because(self.policy, "pin", f"pin {settings.pin}"), True)
        if parent and parent.pinned:
            return Choice(parent.model, Reason("its parent is pinned", "session"), True)
        if rule := rule_for(role, settings.rules, effort=False):
            return Choice(rule[1], because(self.policy, "rules", f"rule {rule[0]}"))
        return None

    def onto_allowed(self, choice: Choice, origin: Origin) -> Choice:
        model, default = choice.model, self.policy.settings.default_model
        if model is None or choice.pinned or self.allows(model):
            return choice
        if not self.forbids(model):
            if choice.reason == HOST_FALLBACK:
                return choice
            if origin.inherited and origin.model and self.may_cost_more(default, origin.model):
                is_own = self.family(model) == self.family(origin.model)
                return Choice(model if is_own else origin.model, NOT_RAISED)
        return Choice(default, self.is_off(model))

    def as_sent(self, choice: Choice, host_model: str) -> str:
        """The host's own id wherever it will do, which keeps a date or `[1m]`."""
        if choice.model is None:
            return host_model
        will_do = satisfies(host_model, choice.model, self.environment)
        if choice.exact and self.key(host_model) != self.key(choice.model):
            will_do = False
        return host_model if will_do else choice.model
