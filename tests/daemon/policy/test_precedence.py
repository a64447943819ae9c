"""One example for each rule of precedence, and for each thing that runs out."""

import pytest

from rig.policy import IDS, session_with, start
from subagent_models.daemon.policy.layers import stack
from subagent_models.schemas import messages as m
from subagent_models.schemas.hosts import MAIN

OPUS, HAIKU = IDS["opus"], IDS["haiku"]
SPENT = m.Load(tokens_today=100)
OVERLOADED, NOT_SERVED = "API Error: 529 Overloaded", "API Error: 404 model not found"


def spawn(ticket="a", type="general-purpose", parent_model=OPUS, **fields):
    return m.Spawn(ticket, type, parent_model, definition=m.Definition(), **fields)


def fail(session, error, *tried):
    return session.answer(m.Failed(agent="a", error=error, tried=list(tried)), m.Load()).binding


def test_a_pinned_subagents_child_is_pinned_too():
    session = session_with({"pin": "fable"})
    start(session, spawn())
    session.follow(session.seat, stack(MAIN, {}, {}, {}))
    assert start(session, spawn("b", parent="a", model="haiku")).model == IDS["fable"]


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ({"forks": "deny"}, {"fork": True, "parent_model": IDS["fable"]}),
        ({"offAction": "deny"}, {"model": "fable"}),
    ],
)
def test_an_off_model_is_refused_only_where_the_user_says(values, fields):
    assert start(session_with({}), spawn(**fields))
    assert not start(session_with(values), spawn(**fields))


@pytest.mark.parametrize(
    ("values", "fields", "model"),
    [
        ({}, {}, HAIKU),
        ({"haiku": False}, {}, None),
        ({}, {"fork": True}, None),
        ({}, {"fork": True, "parent_model": HAIKU}, HAIKU),
        ({}, {"resume": "earlier"}, "haiku"),
        ({"overBudget": "deny"}, {"resume": "earlier"}, None),
    ],
)
def test_past_a_budget(values, fields, model):
    session = session_with({"dailyTokens": 100, "overBudget": "haiku"} | values)
    binding = start(session, spawn(**fields), SPENT)
    assert (binding and binding.model) == model


def test_one_that_started_past_a_budget_is_not_rescued_onto_a_dearer_model():
    session = session_with({"dailyTokens": 100, "overBudget": "haiku"})
    start(session, spawn(), SPENT)
    assert fail(session, OVERLOADED, HAIKU) is None


@pytest.mark.parametrize(("used", "warns"), [(79, False), (80, True)])
def test_a_budget_warns_at_80_percent(used, warns):
    session = session_with({"dailyTokens": 100})
    assert session.gauges(session.seat, m.Load(tokens_today=used))[0].warns is warns


def test_a_plans_window_counts_until_it_resets():
    session = session_with({"planPercent": 50})
    session.take(m.Plan([m.Window(60, resets_at=100)]))
    assert not start(session, spawn(), m.Load(now=99))
    assert start(session, spawn(), m.Load(now=101))


def test_a_thinking_budget_of_any_size_comes_under_the_ceiling():
    session = session_with({"effort": "inherit", "maxEffort": "high"})
    assert session.answer(m.Step("a", OPUS, 32000, True), m.Load()).binding.effort == "high"


def test_the_most_specific_rule_wins():
    session = session_with({"rules": {"*": "low", "kit:a": "max", "kit:*": "high"}})
    efforts = [start(session, spawn(type, type)).effort for type in ("kit:a", "kit:b", "other")]
    assert efforts == ["max", "high", "low"]


@pytest.mark.parametrize(
    ("values", "now", "model"),
    [({}, 59, HAIKU), ({}, 61, OPUS), ({"pin": "opus"}, 59, OPUS)],
)
def test_a_model_that_has_failed_is_avoided_for_a_minute_unless_pinned(values, now, model):
    session = session_with({"fallback": ["haiku"]} | values)
    load = m.Load(cooling={"opus": m.Cooldown(60, ["haiku"])}, now=now)
    assert start(session, spawn(), load).model == model


@pytest.mark.parametrize(("minutes", "model"), [(14, HAIKU), (16, OPUS)])
def test_a_model_that_is_not_served_is_tried_again_after_a_quarter_of_an_hour(minutes, model):
    session = session_with({})
    start(session, spawn(model="fable"))
    fail(session, NOT_SERVED, OPUS)
    assert start(session, spawn("b", model="fable"), m.Load(now=minutes * 60)).model == model


def test_a_resume_comes_under_a_new_ceiling_even_if_changes_wait():
    session = session_with({"effort": "max"})
    start(session, spawn())
    session.follow(session.seat, stack(MAIN, {"maxEffort": "low", "applyToRunning": False}, {}, {}))
    assert session.agents["a"].binding.effort == "max"
    assert session.answer(m.Step("a", OPUS, "high", True), m.Load()).binding.effort == "low"


def test_apply_ends_an_effort_that_was_set_for_one_subagent():
    session = session_with({})
    start(session, spawn())
    assert session.set_own_effort("a", "max").effort == "max"
    session.apply(session.seat, m.Load())
    assert session.agents["a"].binding.effort == "medium"


def test_a_cost_that_starts_again_from_zero_is_added():
    session = session_with({})
    start(session, spawn())
    for usd in (2.0, 5.0, 1.0):
        session.take(m.Cost("a", usd))
    assert sum(each.cost for each in session.drain().spent) == 6


def test_a_rule_for_the_long_window_is_not_met_by_the_short_one():
    assert session_with({"rules": {"*": "opus[1m]"}}).answer(spawn(), m.Load()).model == "opus[1m]"
