"""Reads one connection's messages and hands each to whatever deals with it."""

import math
import os
import socket
from collections.abc import Callable

import msgspec
import structlog
import trio

from ...schemas import VERSION
from ...schemas import messages as m
from ...schemas.errors import Refusal, UsageError
from ...schemas.framing import MAX_REQUEST, FrameReader, FrameTooLarge
from ...schemas.text import safe
from ...schemas.wire import Command, Hello, Reply, Seed, Stop, Welcome
from .. import commands
from ..sessions.process import Process
from ..state import State
from .link import Link

PATIENCE_SECONDS = 10
MAX_COMMANDS = 16
MAX_PAGES = 100

_STARTS_SOMETHING = (m.Call, m.Spawn, m.Skill)
_decode = msgspec.msgpack.Decoder(m.Up).decode
_log = structlog.get_logger()


class Connection:
    def __init__(
        self,
        state: State,
        link: Link,
        connection: socket.socket,
        nursery: trio.Nursery,
        ends_daemon: Callable[[Hello | Stop], bool],
    ) -> None:
        self.link = link
        self._state, self._socket, self._nursery = state, connection, nursery
        self._ends_daemon = ends_daemon
        self._frames = FrameReader(MAX_REQUEST)
        self._commands = 0
        self._process: Process | None = None

    @property
    def is_stranger(self) -> bool:
        """It is no session and waits for no reply, so closing it costs nobody anything."""
        return self._process is None and not self._commands

    async def run(self) -> None:
        self._reset_patience()
        try:
            while await self._read():
                pass
        except (FrameTooLarge, msgspec.DecodeError, RecursionError, UnicodeError) as error:
            self._reject(error)
        finally:
            self.link.close()
            if self._process:
                self._state.attendance.drop(self._process, self.link)

    async def _read(self) -> bool:
        await trio.lowlevel.wait_readable(self._socket)
        try:
            data = self._socket.recv(1 << 16)
        except BlockingIOError:
            return True
        except OSError:
            return False
        progressed = not self._frames.mid_frame
        for body in self._frames.feed(data):
            progressed = True
            if self.link.closed:
                return False
            try:
                message = _decode(body)
            except msgspec.ValidationError as error:  # perhaps from a newer client: carry on
                self._reject(error)
                continue
            try:
                await self._handle(message)
            except Exception as error:
                self._fail(error, getattr(message, "id", 0))
                if isinstance(message, m.Join):  # a relay then decides by itself, and tries again
                    return False
        if progressed:
            self._reset_patience()
        return bool(data)

    def _reset_patience(self) -> None:
        scope = self._nursery.cancel_scope
        if self.is_stranger or self._frames.mid_frame:
            scope.deadline = trio.current_time() + PATIENCE_SECONDS
        elif scope.deadline != math.inf:
            scope.deadline = math.inf

    def _reject(self, error: object, id: int = 0) -> None:
        self.link.send(Reply(id, f"Bad message: {str(error)[:200]}", UsageError.status))

    def _fail(self, error: Exception, id: int) -> None:
        """What goes wrong with one message costs its sender that message alone."""
        if not isinstance(error, Refusal):
            _log.exception("message failed")
            error = Refusal(f"The daemon failed on this, and has logged why: {error!r:.200}")
        self.link.send(Reply(id, safe(str(error)), error.status))

    async def _handle(self, message: m.Up) -> None:
        state, link, process = self._state, self.link, self._process
        if process and isinstance(message, m.Question):
            await self._prepare_for(message, process)
            link.send(state.traffic.answer(process, message))
        elif process and isinstance(message, m.Report | m.Missed):
            state.traffic.take(process, message)
        elif isinstance(message, m.Ack):
            link.acknowledge(message.serial)
        elif isinstance(message, Hello | Stop):
            if not self._ends_daemon(message):
                link.send(Welcome(VERSION, os.getpid()))
        elif isinstance(message, m.Join):
            self._process = await state.attendance.join(link, message, process)
            state.names.saw_host(self._process.seat)
        elif isinstance(message, Command | Seed):
            if self._commands >= MAX_COMMANDS:
                return self._reject("too many commands at once", message.id)
            self._commands += 1
            self._nursery.start_soon(self._command, message)
        elif process and isinstance(message, m.Viewing):
            process.screen.viewing, process.screen.pages = message.agent, message.pages[:MAX_PAGES]
            process.screen.rows = message.rows
            state.pushes.redraw(process)
        else:
            self._reject("join a session first", getattr(message, "id", 0))

    async def _prepare_for(self, question: m.Question, process: Process) -> None:
        attendance = self._state.attendance
        if isinstance(question, _STARTS_SOMETHING):
            await attendance.look_at_files(process, unless_fresh=True)
        if process.seat.in_force.counts_running and isinstance(question, m.Spawn | m.Step):
            attendance.release_departed()

    async def _command(self, message: Command | Seed) -> None:
        try:
            text = await commands.run(self._state, self.link, self._process, message)
            self.link.send(Reply(message.id, text))
        except Exception as error:
            self._fail(error, message.id)
        await self.link.drained()
        self._commands -= 1
        self._reset_patience()
