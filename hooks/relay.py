"""The mod's long-lived child: JSON lines on its pipes, msgpack on the daemon's socket.

A question waits a moment for the daemon. If none answers, a stand-in decides until one is back.
"""

import contextlib
import os
import select
import sys
import time
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ..client.plugin import build, refresh_plugin
from ..schemas import messages as m
from ..schemas.errors import Refusal
from ..schemas.views import Button, View
from ..schemas.wire import Command, Message, Query, Reply, Welcome
from .claude_code.host import Facts, Listed, of_relay
from .memory import Memory
from .uplink import Uplink

if TYPE_CHECKING:
    from .stand_in import StandIn

VERDICT_SECONDS = 1.2
COMMAND_SECONDS = 6
SEEK_SECONDS = 0.02
IDLE_SEEK_SECONDS = 0.1

_decode = msgspec.json.Decoder(m.Up | Facts | Listed).decode
_encode = msgspec.json.Encoder().encode
_UNREACHABLE = "The daemon cannot be reached. Run `subagent-models doctor` in a shell."


class Relay:
    def __init__(self) -> None:
        self._uplink = Uplink()
        self._host = of_relay()
        self._memory: Memory | None = None
        self._stand_in: StandIn | None = None
        self._held: list[Message] = []
        """From the mod, in order, while there is neither a daemon nor a stand-in."""
        self._asked: dict[int, tuple[Message, float]] = {}
        """What awaits an answer, by id, with its deadline. Joining counts as question zero."""
        self._linked = False

    def run(self) -> None:
        unfinished = b""
        while True:
            connection = self._uplink.connection
            sources = [0, connection.socket.fileno()] if connection else [0]
            ready = select.select(sources, [], [], self._timeout())[0]
            if sources[1:] and sources[1] in ready:
                for message in self._uplink.read():
                    self._from_daemon(message)
            if 0 in ready:
                if not (data := os.read(0, 1 << 18)):
                    return
                *lines, unfinished = (unfinished + data).split(b"\n")
                for line in lines:
                    self._from_mod(line)
            if self._asked or not self._uplink.is_up:
                self._look_after_link()

    def _timeout(self) -> float | None:
        if self._uplink.connection or self._memory is None:
            soonest = min((deadline for _, deadline in self._asked.values()), default=None)
            return None if soonest is None else max(0, soonest - time.monotonic())
        return SEEK_SECONDS if self._asked else IDLE_SEEK_SECONDS

    def _from_mod(self, line: bytes) -> None:
        try:
            message = _decode(line)
        except ValueError as error:
            with contextlib.suppress(ValueError):
                self._to_mod(Reply(msgspec.json.decode(line, type=_Id).id, str(error), 2))
            return
        if isinstance(message, Facts | Listed):
            self._host.take(message)
            self._follow_host()
            return
        if isinstance(message, m.Join):
            self._complete(message)
        if self._memory is None:
            return
        self._host.fill_in(message)
        if isinstance(message, Query):
            patience = COMMAND_SECONDS if isinstance(message, Command) else VERDICT_SECONDS
            self._asked[message.id] = message, time.monotonic() + patience
            self._uplink.wanted |= not isinstance(message, m.Sync)
        self._memory.saw_from_mod(message)
        self._route(message)

    def _complete(self, joined: m.Join) -> None:
        joined.pid, joined.environment = os.getpid(), self._host.environment
        if teammate := self._host.teammate:
            joined.teammate, joined.session = teammate
        if self._memory is None:
            self._memory = Memory(joined)
            self._asked[0] = joined, time.monotonic() + VERDICT_SECONDS

    def _follow_host(self) -> None:
        """Joins again when the host's settings have changed what its ids mean."""
        if self._memory is None or self._memory.joined.environment == self._host.environment:
            return
        joined = self._memory.joined
        joined.environment = self._host.environment
        if self._stand_in:
            self._stand_in = None
            self._decide_here()
        else:  # the daemon's bindings are as new as ours, or newer
            self._route(replace(joined, bindings=[], running=[], offered=[]))

    def _route(self, message: Message) -> None:
        if self._uplink.is_up:
            try:
                self._uplink.send(message)
            except Refusal as error:
                self._to_mod(Reply(getattr(message, "id", 0), str(error), error.status))
        elif isinstance(message, m.Sync) and not self._uplink.wanted:
            self._to_mod(m.Verdict(message.id))
        elif self._stand_in and self._memory and not isinstance(message, Command):
            if isinstance(message, m.Question):
                self._to_mod(self._stand_in.answer(message))
            elif isinstance(message, m.Report):
                self._stand_in.take(message)
            if isinstance(message, m.Served | m.Cost):
                self._memory.unreported.append(message)
            self._memory.unreported += self._stand_in.missed()
        elif not isinstance(message, m.Join | m.Ack):
            self._held.append(message)

    def _from_daemon(self, message: m.Down) -> None:
        if isinstance(message, Welcome) and self._memory:
            memory, self._stand_in, self._linked = self._memory, None, True
            self._uplink.send(memory.join(), *memory.standing.values(), *memory.unreported)
            memory.unreported.clear()
            self._release_held()
        elif isinstance(message, m.Verdict | Reply | m.Update):
            self._to_mod(message)

    def _release_held(self) -> None:
        held, self._held = self._held, []
        for message in held:
            self._route(message)

    def _to_mod(self, message: m.Verdict | Reply | m.Update) -> None:
        self._asked.pop(0 if isinstance(message, m.Update) else message.id, None)
        if self._memory and isinstance(message, m.Update):
            self._memory.saw_update(message)
        elif self._memory and isinstance(message, m.Verdict) and message.binding:
            self._memory.saw_binding(message.binding)
        sys.stdout.buffer.write(_encode(message) + b"\n")
        sys.stdout.buffer.flush()

    def _look_after_link(self) -> None:
        now = time.monotonic()
        overdue = [message for message, deadline in self._asked.values() if deadline <= now]
        if overdue and self._uplink.is_up:
            self._uplink.drop()
        if self._linked and not self._uplink.is_up:
            self._take_back_questions()
        for message in overdue:
            if not isinstance(message, Command):
                self._decide_here()
            elif message in self._held:
                self._held.remove(message)
                self._to_mod(Reply(message.id, _UNREACHABLE, 1))
        if self._memory and not self._uplink.connection:
            self._uplink.seek()

    def _take_back_questions(self) -> None:
        """The link has just been lost. A command is not repeated: it may have been carried out."""
        self._linked = False
        sent = [message for message, _ in self._asked.values() if message not in self._held]
        self._held[:0] = (message for message in sent if isinstance(message, m.Question))
        for message in sent:
            if isinstance(message, Command):
                self._to_mod(Reply(message.id, f"No answer came. {_UNREACHABLE}", 1))
        self._show_outage(self._memory and self._memory.joined.policy and m.Update())

    def _decide_here(self) -> None:
        if self._stand_in or self._memory is None:
            return
        from .stand_in import StandIn

        memory = self._memory
        self._stand_in = StandIn(memory.join(), memory.spawned, memory.load)
        for report in memory.standing.values():
            if isinstance(report, m.Report):
                self._stand_in.take(report)
            elif isinstance(report, m.Listing):
                self._stand_in.answer(report)
        self._show_outage(m.Update(policy=self._stand_in.policy, teammate=memory.joined.teammate))
        self._release_held()

    def _show_outage(self, update: m.Update | None) -> None:
        if update:
            update.view = View(Button("pill", "◈ daemon unreachable ⚠", ["status"], plain=True))
            self._to_mod(update)


class _Id(msgspec.Struct):
    id: int


def main() -> None:
    if sys.argv[1:] != [build()]:  # upgraded since the plugin folder was written
        with contextlib.suppress(Refusal):
            refresh_plugin()
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt):
        Relay().run()
