"""Which model a subagent runs on."""

import re
from typing import NamedTuple

from ...schemas.environment import Environment
from ...schemas.messages import Load
from ...schemas.records import Binding, Policy, Reason
from .families import OTHER, families_of, is_allowed, satisfies
from .layers import because
from .names import rule_for

AS_ASKED = Reason("allowed as asked")
INHERITED = Reason("a fork keeps its parent's model")
HOST_FALLBACK = Reason("the host fell back to it")

_PASSING_FAULT = re.compile(
    r"\b(429|529)\b|overloaded|rate.?limit|high (demand|load)|(hit|reached) your .{0,40}limit",
    re.IGNORECASE,
)
_OTHER_STATUS = re.compile(r"API Error: (?!429|529)\d{3}\b")


class Choice(NamedTuple):
    model: str | None
    """None where only the host knows, which it says when the subagent starts."""
    reason: Reason
    pinned: bool = False


def is_passing_fault(error: str) -> bool:
    """Whether the host's words for a failed request mean a rate limit or an overload."""
    return bool(_PASSING_FAULT.search(error)) and not _OTHER_STATUS.match(error)


class Models(NamedTuple):
    """The model rules of one session."""

    policy: Policy
    environment: Environment

    def allows(self, model: str) -> bool:
        return is_allowed(model, self.policy.settings, self.environment)

    def family(self, model: str) -> str:
        return families_of(model, self.environment)[0]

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

    def onto_allowed(self, choice: Choice) -> Choice:
        if choice.model is None or choice.pinned or self.allows(choice.model):
            return choice
        return Choice(self.policy.settings.default_model, self.is_off(choice.model))

    def away_from_failing(self, choice: Choice, load: Load) -> Choice:
        if choice.model is None or choice.pinned or not self._is_cooling(choice.model, load):
            return choice
        failing = self.fault_key(choice.model)
        for model in self.policy.settings.fallback or load.cooling[failing].stand_ins:
            if self.allows(model) and not self._is_cooling(model, load):
                rule = f"{failing} failed a moment ago"
                return Choice(model, because(self.policy, "fallback", rule))
        return choice

    def after_failure(self, tried: list[str], load: Load) -> Choice | None:
        """The next fallback. One that is cooling down is still better than giving up."""
        failed = list(map(self.fault_key, tried))
        fallback = filter(self.allows, self.policy.settings.fallback)
        left = [model for model in fallback if self.fault_key(model) not in failed]
        if not left:
            return None
        reason = because(self.policy, "fallback", f"{failed[-1]} was rate-limited or overloaded")
        return Choice(min(left, key=lambda model: self._is_cooling(model, load)), reason)

    def _is_cooling(self, model: str, load: Load) -> bool:
        cooldown = load.cooling.get(self.fault_key(model)) if load.cooling else None
        return bool(cooldown and cooldown.until > load.now)

    def fault_key(self, model: str) -> str:
        """Rate limits are shared by a family."""
        family = self.family(model)
        return model if family == OTHER else family

    def as_sent(self, choice: Choice, host_model: str) -> str:
        """The host's own id wherever it will do, which keeps a date or `[1m]`."""
        if choice.model is None or satisfies(host_model, choice.model, self.environment):
            return host_model
        return choice.model
