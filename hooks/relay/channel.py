"""One session's traffic between a host and the daemon: a state machine with no I/O and no clock.

    joining ── welcome ──► linked ── lost ──► waiting ── welcome ──► linked
       └────── a question is overdue ──► deciding ◄──┘     (from deciding too)

While it is joining or waiting, questions are held. While it is deciding, it answers them itself.
"""

from collections import deque
from typing import Protocol

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.errors import Refusal
from ...schemas.views import Button, View
from ...schemas.wire import Command, Goodbye, Message, Query, Reply, Welcome
from .memory import Memory

VERDICT_SECONDS = 1.2
COMMAND_SECONDS = 6
MAX_UNSPOOLED = 10_000

_JOIN = 0
"""Joining counts as the question with this id, and the first update as its answer."""
_UNREACHABLE = "The daemon cannot be reached. Run `subagent-models doctor` in a shell."
_OUTAGE = View(Button("pill", "◈ daemon unreachable ⚠", ["status"], plain=True))


class Decider(Protocol):
    def answer(self, question: m.Question) -> m.Verdict: ...
    def take(self, report: m.Report) -> None: ...
    def news(self) -> list[m.Update | m.Missed]: ...


class Ports(Protocol):
    def to_host(self, message: m.Verdict | Reply | m.Update) -> None: ...
    def to_daemon(self, message: Message) -> None:
        """Raises a refusal for one that is too large."""

    def hang_up(self) -> None: ...
    def spool(self, spooled: m.Spooled) -> bool:
        """Dates and numbers it, and says whether it is on disk."""
        ...

    def decider(self, joined: m.Join, last: m.Policy | None) -> Decider: ...


class Channel:
    def __init__(self, ports: Ports, joined: m.Join, now: float) -> None:
        self._ports, self._memory = ports, Memory(joined)
        self._is_linked = False
        self._decider: Decider | None = None
        self._asked: dict[int, tuple[Message, float]] = {_JOIN: (joined, now + VERDICT_SECONDS)}
        """What awaits an answer, oldest first, with its deadline."""
        self._unspooled: deque[Message] = deque(maxlen=MAX_UNSPOOLED)
        self.wants_daemon = True
        """False after `stop`, until the session needs a decision again."""

    @property
    def joined(self) -> m.Join:
        return self._memory.joined

    @property
    def slots(self) -> int:
        return self._memory.slots

    @property
    def deadline(self) -> float | None:
        deadlines = (deadline for _, deadline in self._asked.values())
        return min((*deadlines, *self._memory.expiries), default=None)

    def from_host(self, message: Message, now: float) -> None:
        if isinstance(message, m.Served | m.Cost | m.Done):
            self._count(message, message.agent)
        self._memory.saw_from_host(message, now)
        if isinstance(message, Query):
            patience = COMMAND_SECONDS if isinstance(message, Command) else VERDICT_SECONDS
            self._asked[message.id] = message, now + patience
            self.wants_daemon |= not isinstance(message, m.Sync)
        if isinstance(message, m.Join) and self._decider:
            self._decide()
        else:
            self._route(message)

    def from_daemon(self, message: m.Down) -> None:
        if isinstance(message, Welcome):
            self._link()
        elif isinstance(message, Goodbye):
            self.wants_daemon = message.replaced
            self._ports.hang_up()
            self.lost()
        elif not (isinstance(message, Reply) and message.id == _JOIN):
            self._to_host(message)

    def lost(self) -> None:
        """Questions will be asked again. A command is not: it may have been carried out."""
        if not self._is_linked:
            return
        self._is_linked = False
        for id in [id for id, (asked, _) in self._asked.items() if isinstance(asked, Command)]:
            self._to_host(Reply(id, f"No answer came. {_UNREACHABLE}", 1))
        if self._memory.policy:
            self._ports.to_host(m.Update(view=_OUTAGE))

    def tick(self, now: float) -> None:
        self._memory.expire(now)
        overdue = [id for id, (_, deadline) in self._asked.items() if deadline <= now]
        if overdue and self._is_linked:
            self._ports.hang_up()
            self.lost()
        for id in overdue:
            if id in self._asked and isinstance(self._asked[id][0], Command):
                self._to_host(Reply(id, _UNREACHABLE, 1))
            elif id in self._asked:
                self._decide()

    def _link(self) -> None:
        self._is_linked, self._decider, self.wants_daemon = True, None, True
        joined, facts = self._memory.story()
        try:
            self._ports.to_daemon(joined)
        except Refusal:  # the store has all of that too
            self._ports.to_daemon(replace(joined, own=None, bindings=[], offered=[]))
        unspooled = list(self._unspooled)
        self._unspooled.clear()
        self._catch_up([*facts, *unspooled])

    def _decide(self) -> None:
        joined, facts = self._memory.story()
        self._decider = self._ports.decider(joined, self._memory.policy)
        self._asked.pop(_JOIN, None)
        self._pass_on_news()
        self._catch_up(facts)

    def _catch_up(self, facts: list[Message]) -> None:
        held = [asked for id, (asked, _) in self._asked.items() if id != _JOIN]
        for message in facts:
            self._route(replace(message, id=-1) if isinstance(message, Query) else message)
        for message in held:
            self._route(message)

    def _route(self, message: Message) -> None:
        if self._is_linked:
            try:
                self._ports.to_daemon(message)
            except Refusal as error:
                self._to_host(Reply(getattr(message, "id", -1), str(error), error.status))
        elif isinstance(message, m.Sync) and not self.wants_daemon:
            self._to_host(m.Verdict(message.id))
        elif self._decider and isinstance(message, m.Question):
            verdict = self._decider.answer(message)
            self._memory.saw_verdict(message, verdict)  # so that its log entry has its binding
            self._pass_on_news()
            self._to_host(verdict)
        elif self._decider and isinstance(message, m.Report):
            self._decider.take(message)
            self._pass_on_news()

    def _pass_on_news(self) -> None:
        for news in self._decider.news() if self._decider else ():
            if isinstance(news, m.Update):
                self._to_host(replace(news, view=_OUTAGE))
            else:
                self._count(news, news.entry.agent)

    def _count(self, report: m.Served | m.Cost | m.Done | m.Missed, agent: str | None) -> None:
        joined, binding = self._memory.joined, self._memory.binding(agent)
        spooled = m.Spooled(
            report,
            0,
            joined.session,
            joined.cwd,
            joined.where,
            binding,
            joined.own,
            joined.previous,
            host=joined.host,
        )
        if isinstance(report, m.Served) and report.usd is None:
            spooled.prices = self._memory.prices
        if not self._ports.spool(spooled) and not self._is_linked:
            self._unspooled.append(replace(report, serial=0))

    def _to_host(self, message: m.Verdict | Reply | m.Update) -> None:
        if isinstance(message, m.Update):
            self._asked.pop(_JOIN, None)
            self._memory.saw_update(message)
        elif (asked := self._asked.pop(message.id, None)) is None:
            return
        elif isinstance(message, m.Verdict):
            self._memory.saw_verdict(asked[0], message)
        self._ports.to_host(message)
