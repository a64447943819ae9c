"""The control in a host's web page: the pick, its menu, and the running subagents."""

from functools import lru_cache
from itertools import groupby

from ...schemas.environment import Model
from ...schemas.records import Agent, Binding
from ...schemas.scopes import key_of
from ...schemas.text import compact, safe, shorten
from ...schemas.values import PARENT, show
from ...schemas.views import Line, Picker
from ..policy.in_force import InForce
from ..policy.listed import Listed, without_provider
from .running import MOST_ROWS, finishing
from .screen import Facts
from .wording import describe_gauge, task, tree

INHERITED = "Inherited"
MOST_INLINE = 8
"""A provider with more models has a page of its own."""


def pickers(session: str, pages: list[str], facts: Facts) -> dict[str, Picker]:
    catalogue = facts.seat.models.catalogue
    if not isinstance(catalogue, Listed):
        return {}
    drawn = {id: _bound(catalogue, facts.state.agents.get(id)) for id in pages if id != session}
    if session in pages:
        is_own = not {"pin", "effort"}.isdisjoint(facts.differs)
        drawn[session] = _pick(facts.seat.in_force, catalogue, is_own=is_own)
        drawn[""] = _running(catalogue, facts)
    return drawn


def _name(catalogue: Listed, id: str) -> str:
    model = catalogue.models.get(id)
    return safe((model and model.name) or without_provider(id))


def _short(catalogue: Listed, id: str) -> str:
    """The control has room for a dozen letters, and the maker's name tells nothing."""
    name, prefix = _name(catalogue, id), catalogue.host.id_prefix
    return name[len(prefix) :] if name.lower().replace(" ", "-").startswith(prefix) else name


def _level(level: str | int | None) -> str:
    return safe(str(level or "")).replace("-", " ").capitalize()


@lru_cache(maxsize=16)
def _pick(in_force: InForce, catalogue: Listed, *, is_own: bool) -> Picker:
    pin, effort = in_force.settings.pin, in_force.settings.effort
    levels = catalogue.host.levels
    if pin not in ("off", PARENT) and effort in levels:
        effort = catalogue.effort_as_sent(effort, pin) or "inherit"

    def efforts(id: str, among: list[str]) -> list[Line]:
        def line(level: str, text: str) -> Line:
            words = ["pick", "--", "inherit" if id == "off" else id, level]
            return Line(text, words=words, is_chosen=(pin, effort) == (id, level))

        return [line("inherit", "Inherited effort"), *(line(each, _level(each)) for each in among)]

    def model(each: Model) -> Line:
        name, is_chosen = _name(catalogue, each.id), each.id == pin
        if in_force.is_model_off(each.id):
            return Line(name, "Turned off", is_chosen=is_chosen)
        page = efforts(each.id, list(catalogue.efforts(each.id)))
        if len(page) == 1:
            return Line(name, words=page[0].words, is_chosen=is_chosen)
        return Line(name, shown if is_chosen else "", lines=page, is_chosen=is_chosen)

    shown = "" if effort == "inherit" else _level(effort)
    taken = {level for each in catalogue.offered for level in each.efforts} | {effort}
    plain, *alone = efforts("off", [level for level in levels if level in taken])
    is_alone = pin == "off" and bool(shown)
    lines = [
        Line(INHERITED, words=plain.words, is_chosen=plain.is_chosen),
        Line("Effort only", shown * is_alone, lines=alone, is_chosen=is_alone),
        *[Line("Follow your defaults", words=["reset", "pin", "effort"])] * is_own,
    ]
    ruled = {k: str(rule) for k, rule in in_force.rules.items() if rule.effort or pin == "off"}
    typed = ((key_of(key), value) for key, value in in_force.typed.items())
    ruled |= {key.type: show(value) for key, value in typed if key.name in ("pin", "effort")}
    rules = shorten(safe(", ".join(f"{pattern} → {to}" for pattern, to in ruled.items())), 80)
    lines += [Line(f"Your rules come first: {rules}", is_heading=True)] * bool(ruled)
    for provider, group in groupby(catalogue.offered, lambda each: each.id.partition("/")[0]):
        own = list(group)
        title, models = safe(own[0].provider_name or provider), list(map(model, own))
        if len(models) > MOST_INLINE:
            chosen = next((each.text for each in models if each.is_chosen), "")
            models = [Line(f"{len(models):,} models", chosen, lines=models, is_chosen=bool(chosen))]
        lines += [Line(title, is_heading=True), *models]
    label, name = (
        (INHERITED, "the inherited model") if pin == "off" else (_short(catalogue, pin), pin)
    )
    title = f"Subagents run on {safe(name)} at {shown.lower() or 'inherited'} effort"
    return Picker(
        lines, label + "*" * bool(ruled), shown, title + f", except: {rules}" * bool(ruled)
    )


def _effort_of(agent: Agent) -> str:
    return _level(agent.binding.effective or (None if agent.binding.effort else agent.sent_effort))


def _running(catalogue: Listed, facts: Facts) -> Picker:
    def row(branch: str, agent: Agent) -> Line:
        binding: Binding = agent.binding
        parts = (
            _name(catalogue, binding.model),
            _effort_of(agent),
            f"{compact(agent.tokens)} tokens",
        )
        button, words = finishing(binding)
        text = branch + (task(binding) or safe(binding.type))
        return Line(text, " · ".join(filter(None, parts)), words, button=button.capitalize())

    agents, seat = list(tree(facts.state.running())), facts.seat
    gauges = facts.state.gauges(seat, facts.load())
    warnings = [*facts.problems[:3], *(describe_gauge(each) for each in gauges if each.warns)]
    warnings += ["Only observing: no setting is applied."] * seat.in_force.is_observing
    warnings += ["New subagents are paused."] * seat.in_force.settings.paused
    counts = [f"{len(agents):,} running"] * bool(agents)
    counts += [f"{facts.state.waiting:,} waiting for a slot"] * bool(facts.state.waiting)
    lines = [
        *(Line(safe(text), is_warning=True) for text in warnings),
        Line(", ".join(counts) or "No subagent is running", is_heading=True),
        *(row(*each) for each in agents[:MOST_ROWS]),
    ]
    return Picker(lines, warns=bool(warnings))


def _bound(catalogue: Listed, agent: Agent | None) -> Picker:
    """In a subagent's own conversation."""
    heading = Line("Read-only here. Change it in the main conversation.", is_heading=True)
    if agent is None:
        return Picker([heading], "No binding", title="This subagent has no binding on record")
    binding, effort = agent.binding, _effort_of(agent)
    lines = [heading, Line(_name(catalogue, binding.model), safe(str(binding.model_reason)))]
    lines += [Line(f"Effort: {effort}", safe(str(binding.effort_reason or "")))] * bool(effort)
    title = f"This subagent runs on {safe(binding.model)}" + f" at {effort.lower()} effort" * bool(
        effort
    )
    return Picker(lines, _short(catalogue, binding.model), effort, title)
