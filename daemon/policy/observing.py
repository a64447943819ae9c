"""Under the profile `observe`: what the user's settings would have done, for the log."""

from ...schemas import messages as m
from ...schemas.records import Entry, Reason
from . import admission, asked, finishing
from .admission import Denial
from .effects import Effects
from .effort import choose_effort
from .finishing import Cause
from .seat import Seat
from .starts import Starts

EVENT = "observe"


def what_would_happen(session: Starts, seat: Seat, query: m.Question, load: m.Load) -> Entry | None:
    """`seat` is under those settings. Nothing is changed."""
    match query:
        case m.Spawn():
            entry = _spawn(session, seat, query, load)
        case m.Step(first=True, spawn=None) if query.agent not in session.agents:
            entry = _spawn(session, seat, admission.as_spawn(seat.host, query), load)
        case m.Step():
            entry = _step(session, seat, query, load)
        case m.Skill():
            effects = Effects()
            seat.skills.answer(query, session.in_force_for(seat, query), effects)
            denials = (_would(f"refuse {each.text}", each.reason) for each in effects.entries)
            if entry := next(denials, None):
                entry.key = f"{EVENT} {entry.text}"[:1000]  # one entry, as a call passes two doors
        case _:
            entry = None
    return entry


def _would(do: str, reason: Reason | None) -> Entry:
    return Entry(EVENT, text=f"would {do}", reason=reason)


def _spawn(session: Starts, seat: Seat, spawn: m.Spawn, load: m.Load) -> Entry | None:
    outcome, models = session.consider(seat, spawn, load), session.models_for(seat, spawn)
    if isinstance(outcome, Denial):
        entry = _would("wait for a slot" if outcome.waits_for else "be refused", outcome.reason)
    else:
        effort = (
            spawn.effort or (spawn.definition and spawn.definition.effort) or spawn.parent_effort
        )
        level, why = choose_effort(models, None if spawn.fork else spawn.type, effort)
        model = admission.rewrite(models, spawn, outcome)
        if spawn.resume or not (model or level not in (None, effort)):
            return None
        entry = _would("run", outcome.reason)
        entry.asked_model, entry.asked_effort = asked.expected(seat.host, spawn), effort
        entry.model, entry.effort, entry.effort_reason = model or entry.asked_model, level, why
    entry.type = spawn.type
    return entry


def _step(session: Starts, seat: Seat, step: m.Step, load: m.Load) -> Entry | None:
    if step.first or not (agent := session.agents.get(step.agent)):
        return None
    binding = agent.binding
    gauges = session.gauges(seat, load, binding.subject)
    outcome = finishing.judge(
        seat.models_for(binding.subject), agent, gauges, load.now, step.repeats
    )
    if outcome is None:
        return None
    entry = _would(
        "be finished" if isinstance(outcome, Cause) else f"move to {outcome.model}", outcome.reason
    )
    entry.type, entry.agent = binding.type, binding.id
    return entry
