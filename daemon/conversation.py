"""Reads one connection's messages and hands each to whatever deals with it."""

import math
import os
import socket
from collections.abc import Callable

import msgspec
import trio

from ..schemas import VERSION
from ..schemas import messages as m
from ..schemas.errors import UsageError
from ..schemas.framing import MAX_REQUEST, FrameReader, FrameTooLarge
from ..schemas.wire import Command, Hello, Reply, Seed, Welcome
from . import commands, members
from .hub import Hub
from .link import Link
from .sessions import Member

PATIENCE_SECONDS = 10
MAX_COMMANDS = 16
ROLL_CALL_SECONDS = 0.6  # well within what a relay waits for a verdict

_decode = msgspec.msgpack.Decoder(m.Up).decode


class Conversation:
    def __init__(
        self,
        hub: Hub,
        connection: socket.socket,
        nursery: trio.Nursery,
        steps_aside_for: Callable[[str], bool],
    ) -> None:
        self.link = Link(connection, nursery)
        self._hub = hub
        self._socket = connection
        self._nursery = nursery
        self._steps_aside_for = steps_aside_for
        self._frames = FrameReader(MAX_REQUEST)
        self._commands = 0
        self._member: Member | None = None

    @property
    def is_stranger(self) -> bool:
        """It is no session and waits for no reply, so closing it costs nobody anything."""
        return self._member is None and not self._commands

    async def run(self) -> None:
        self._reset_patience()
        try:
            while await self._read():
                pass
        except (FrameTooLarge, msgspec.DecodeError, RecursionError, UnicodeError) as error:
            self._reject(error)
        finally:
            if self._member:
                members.leave(self._hub, self._member)
            self.link.close()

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
            else:
                if self._needs_every_slot_counted(message):
                    await self._hub.roll_call.wait(ROLL_CALL_SECONDS)
                self._handle(message)
        if progressed:
            self._reset_patience()
        return bool(data)

    def _needs_every_slot_counted(self, message: m.Up) -> bool:
        limit = self._member.session.state.policy.settings.max_running if self._member else "off"
        return limit != "off" and isinstance(message, m.Spawn | m.Step)

    def _reset_patience(self) -> None:
        scope = self._nursery.cancel_scope
        if self.is_stranger or self._frames.mid_frame:
            scope.deadline = trio.current_time() + PATIENCE_SECONDS
        elif scope.deadline != math.inf:
            scope.deadline = math.inf

    def _reject(self, error: object, id: int = 0) -> None:
        self.link.send(Reply(id, f"Bad message: {str(error)[:200]}", UsageError.status))

    def _handle(self, message: m.Up) -> None:
        hub, link, member = self._hub, self.link, self._member
        if member and isinstance(message, m.Question):
            link.send(members.answer(hub, member, message))
        elif member and isinstance(message, m.Report):
            members.take(hub, member, message)
        elif isinstance(message, m.Ack):
            link.acknowledge(message.serial)
        elif isinstance(message, Hello):
            if not self._steps_aside_for(message.version):
                link.send(Welcome(VERSION, os.getpid()))
        elif isinstance(message, m.Join):
            self._member = members.join(hub, link, message, member)
        elif isinstance(message, Command | Seed):
            if self._commands >= MAX_COMMANDS:
                return self._reject("too many commands at once", message.id)
            self._commands += 1
            self._nursery.start_soon(self._command, message)
        elif member and isinstance(message, m.Viewing):
            member.screen.viewing = message.agent
            hub.redraw(member)
        elif member and isinstance(message, m.Missed):
            if not (member.joined.one_shot and member.session.is_live):  # else the mod logs it
                hub.ledger.record(message.entry, member.session.id)
            hub.touch()
        else:
            self._reject("join a session first", getattr(message, "id", 0))

    async def _command(self, message: Command | Seed) -> None:
        self.link.send(await commands.run(self._hub, self.link, self._member, message))
        await self.link.drained()
        self._commands -= 1
        self._reset_patience()
