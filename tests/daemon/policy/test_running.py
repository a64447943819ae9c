"""What time and order do to subagents that run or wait."""

import pytest

from rig.policy import IDS, session_with, start
from subagent_models.schemas import messages as m

OPUS = IDS["opus"]


def spawn(ticket, **fields):
    return m.Spawn(ticket, "general-purpose", OPUS, definition=m.Definition(), **fields)


def step(session, id, now=0, **fields):
    return session.answer(m.Step(id, OPUS, "high", **fields), m.Load(now=now))


def serve(session, id):
    session.take(m.Served(id, OPUS, OPUS, usd=0.1))


def test_minutes_count_from_the_start_of_a_run_and_reach_one_that_is_silent():
    session = session_with({"maxAgentMinutes": 2})
    binding = start(session, spawn("a"), m.Load(now=1000))
    assert not session.enforce(session.seat, m.Load(now=1119))
    assert session.enforce(session.seat, m.Load(now=1120)) and binding.finish
    step(session, "a", 1121)
    assert not step(session, "a", 2000, first=True).binding.finish


def test_a_wake_is_the_same_run():
    session = session_with({"maxAgentRequests": 1})
    start(session, spawn("a"), m.Load(now=1))
    for _ in range(3):
        assert not step(session, "a").deny
        serve(session, "a")
    session.take(m.Done("a"))
    assert step(session, "a", first=True, spawn=spawn("t", resume="a", wake=True)).deny


def test_tenths_of_a_dollar_add_up_to_the_limit():
    session = session_with({"maxAgentCost": "$0.80"})
    start(session, spawn("a"))
    for _ in range(8):
        assert not step(session, "a").binding.finish
        serve(session, "a")
    assert step(session, "a").binding.finish


def test_a_parent_waits_a_minute_for_its_children():
    session = session_with({})
    start(session, spawn("a")), start(session, spawn("b", parent="a"))
    assert [each.id for each in session.finish("a", 100, cuts=False)] == ["b", "a"]
    assert step(session, "a", 159).wait and not step(session, "a", 161).wait
    assert session.answer(spawn("c", parent="a"), m.Load()).deny


@pytest.mark.parametrize(("workflow", "gives_up"), [(False, True), (True, False)])
def test_a_call_waits_ten_minutes(workflow, gives_up):
    session, waiter = session_with({"maxRunning": 1}), spawn("w", workflow=workflow)
    assert all(session.answer(waiter, m.Load(1, now=now)).wait for now in (0, 599))
    assert bool(session.answer(waiter, m.Load(1, now=601)).deny) is gives_up


def test_a_freed_slot_is_for_the_first_waiter_that_is_still_there():
    session = session_with({"maxRunning": 1})
    assert all(session.answer(spawn(each), m.Load(1)).wait for each in "abc")
    assert all(session.answer(spawn(each), m.Load(0, now=4)).wait for each in "cb")
    session.expire(6)
    assert [session.answer(spawn(each), m.Load(0, now=6)).wait for each in "cb"] == [True, False]


def test_a_teammate_that_rests_for_its_child_hears_of_its_finish_when_it_wakes():
    session = session_with({})
    start(session, spawn("mate")), start(session, spawn("child", parent="mate"))
    session.take(m.Done("mate"))
    session.finish("mate", 0, cuts=False)
    session.take(m.Done("child"))
    assert step(session, "mate", first=True).binding.finish


def test_a_nested_call_waits_on_while_the_one_before_it_has_yet_to_take_a_free_slot():
    session = session_with({"maxRunning": 2})
    start(session, spawn("outer")), start(session, spawn("a", parent="outer"))
    assert all(session.answer(spawn(each, parent="outer"), m.Load(2)).wait for each in "bc")
    session.take(m.Done("a"))
    assert session.answer(spawn("c", parent="outer"), m.Load(1)).wait
