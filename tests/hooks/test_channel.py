"""The relay's state machine alone: no process, socket or clock."""

import pytest

from subagent_models.hooks.relay.channel import COMMAND_SECONDS, VERDICT_SECONDS, Channel
from subagent_models.schemas import messages as m
from subagent_models.schemas.errors import Refusal
from subagent_models.schemas.records import Binding, Entry, Reason
from subagent_models.schemas.wire import Command, Goodbye, Reply, Welcome

WELCOME = Welcome("1", 1)
SPAWN = m.Spawn("ticket", "t", "opus", id=1)
SERVED = m.Served("a", "opus", "opus", input=5)


class World:
    """The ports, and the decider behind one of them."""

    def __init__(self):
        self.host, self.daemon, self.spooled, self.deciders = [], [], [], []
        self.hang_ups, self.has_room, self._news = 0, True, []
        self.to_host = self.host.append
        self.channel = Channel(self, m.Join("s", "/"), 0)

    def to_daemon(self, message):
        if getattr(message, "own", None) == {"huge": 1} or getattr(message, "text", "") == "huge":
            raise Refusal("too large")
        self.daemon.append(message)

    def hang_up(self):
        self.hang_ups += 1

    def spool(self, spooled):
        self.spooled.append(spooled)
        return self.has_room

    def decider(self, joined, _):
        self.deciders.append(joined)
        return self

    def answer(self, question):
        self._news.append(m.Missed(Entry("deny")))
        return m.Verdict(question.id, deny="offline")

    def take(self, report):
        pass

    def news(self):
        news, self._news = self._news, []
        return news

    def link(self, **update):
        self.daemon.clear()
        self.channel.from_daemon(WELCOME)
        self.channel.from_daemon(m.Update(policy=m.Policy({}), **update))

    def answers(self):
        return [each for each in self.host if not isinstance(each, m.Update)]


@pytest.fixture
def world():
    return World()


def test_a_question_is_held_until_the_welcome_and_follows_the_join(world):
    world.channel.from_host(SPAWN, 0)
    assert not world.daemon
    world.link()
    assert [type(each) for each in world.daemon] == [m.Join, m.Spawn]


def test_an_overdue_question_is_decided_here_once_and_goes_in_the_spool(world):
    world.link()
    world.channel.from_host(SPAWN, 10)
    world.channel.tick(10 + VERDICT_SECONDS - 0.01)
    assert not world.answers() and world.channel.deadline == 10 + VERDICT_SECONDS
    world.channel.tick(10 + VERDICT_SECONDS)
    world.channel.from_daemon(m.Verdict(1))
    assert (world.answers(), world.hang_ups) == ([m.Verdict(1, deny="offline")], 1)
    assert [each.report.entry.event for each in world.spooled] == ["deny"]
    assert world.channel.deadline is None


def test_after_a_crash_a_question_is_asked_again_and_a_command_is_not(world):
    world.link()
    world.channel.from_host(SPAWN, 0)
    world.channel.from_host(Command(id=2, words=["pause"]), 0)
    world.channel.lost()
    world.link()
    assert world.daemon[1:] == [SPAWN]
    assert [(each.id, each.status) for each in world.answers()] == [(2, 1)]


def test_a_command_that_was_refused_for_want_of_a_daemon_is_never_sent(world):
    world.channel.from_host(Command(id=2, words=["pause"]), 0)
    world.channel.tick(COMMAND_SECONDS)
    world.link()
    assert len(world.daemon) == 1 and world.answers()[0].status == 1


def test_a_new_daemon_hears_what_is_running_and_what_is_starting(world):
    world.link(own={"effort": "low"})
    for id, agent in enumerate("abc", 1):
        world.channel.from_host(m.Spawn(agent, "t", "opus", id=id), 0)
        world.channel.from_daemon(m.Verdict(id))
        world.channel.from_host(m.Started(agent, agent, "opus"), 0)
    for id, agent in enumerate("ab", 4):
        world.channel.from_host(m.Step(agent, "opus", id=id), 0)
        world.channel.from_daemon(
            m.Verdict(id, binding=Binding(agent, "t", "opus", Reason(""), ""))
        )
    world.channel.from_host(m.Done("a"), 0)
    world.channel.lost()
    world.link()
    joined, started = world.daemon
    assert (joined.running, [each.ticket for each in joined.starting]) == (["b"], ["c"])
    assert (joined.own, started.agent, world.channel.slots) == ({"effort": "low"}, "c", 2)


def test_another_session_does_not_get_this_ones_values(world):
    world.link(own={"effort": "low"})
    world.channel.lost()
    world.channel.from_host(m.Join("other", "/"), 0)
    world.link()
    assert (world.daemon[0].session, world.daemon[0].own) == ("other", None)


@pytest.mark.parametrize("has_room", [True, False])
def test_a_report_is_sent_later_only_if_the_spool_could_not_take_it(world, has_room):
    world.has_room = has_room
    world.channel.from_host(SERVED, 0)
    world.link()
    assert world.daemon[1:] == [SERVED] * (not has_room)


def test_after_stop_only_a_real_question_wants_a_daemon(world):
    world.link()
    world.channel.from_daemon(Goodbye())
    world.channel.from_host(m.Sync(id=5), 0)
    assert world.answers() == [m.Verdict(5)] and not world.channel.wants_daemon
    world.channel.from_host(SPAWN, 0)
    assert world.channel.wants_daemon


def test_what_is_too_large_costs_that_message_alone(world):
    world.link(own={"huge": 1})
    world.channel.from_host(m.Listing("huge", id=3), 0)
    assert world.answers() == [Reply(3, "too large", 1)]
    world.channel.lost()
    world.link()
    assert (world.daemon[0].session, world.daemon[0].own) == ("s", None)


def test_a_subagent_that_never_sent_a_request_loses_its_slot_in_an_idle_relay(world):
    world.link()
    world.channel.from_host(SPAWN, 0)
    world.channel.from_daemon(m.Verdict(SPAWN.id))
    world.channel.from_host(m.Started(SPAWN.ticket, "pane", "opus"), 0)
    assert world.channel.slots == 1
    world.channel.tick(world.channel.deadline)
    assert world.channel.slots == 0
