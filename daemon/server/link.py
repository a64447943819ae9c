"""One client's connection. Sending never waits, so no client can hold up another."""

import select
import socket
from collections.abc import Callable

import trio

from ...schemas.framing import MAX_REPLY, frame
from ...schemas.messages import Down, Update

MAX_BACKLOG = 1 << 16


class Link:
    def __init__(
        self, connection: socket.socket, nursery: trio.Nursery, peer_pid: int | None
    ) -> None:
        self.peer_pid = peer_pid
        self._socket = connection
        self._nursery = nursery
        self._unsent = bytearray()
        self._progress = trio.Event()
        self._catch_up: Callable[[], None] | None = None
        self._pushed = 0
        self._acknowledged = 0
        self.stuck = False
        """It missed a deadline, so nobody waits for it until it has caught up."""
        self.closed = False

    def close(self) -> None:
        self.closed = True
        self._nursery.cancel_scope.cancel()
        self._progress.set()

    def send(self, message: Down) -> None:
        if self.closed:
            return
        was_idle = not self._unsent
        self._unsent += frame(message)
        if len(self._unsent) > MAX_REPLY:
            self.close()
        elif was_idle and not self._write():
            self._nursery.start_soon(self._write_the_rest)

    def _write(self) -> bool:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # what it sent before leaving is still read
        return not self._unsent

    async def _write_the_rest(self) -> None:
        while self._unsent:
            await trio.lowlevel.wait_writable(self._socket)
            self._write()
        catch_up, self._catch_up = self._catch_up, None
        if catch_up:
            catch_up()
        self._made_progress()

    def _made_progress(self) -> None:
        self._progress.set()
        self._progress = trio.Event()

    async def drained(self) -> None:
        while self._unsent and not self.closed:
            await self._progress.wait()

    @property
    def is_clogged(self) -> bool:
        """Its client has stopped reading, as a suspended one does, and has yet to catch up."""
        return len(self._unsent) > MAX_BACKLOG or self._catch_up is not None

    def put_off(self, catch_up: Callable[[], None]) -> None:
        """In place of a push to a clogged link. `catch_up` must push, once all has been read."""
        self._catch_up = catch_up
        self._pushed += 1

    def push(self, update: Update) -> None:
        """Sends an update that the client must acknowledge."""
        update.serial = self._pushed = self._pushed + 1
        self.send(update)

    def acknowledge(self, serial: int) -> None:
        self._acknowledged = serial
        self.stuck = self.stuck and self.behind
        self._made_progress()

    @property
    def behind(self) -> bool:
        return self._acknowledged < self._pushed and not self.closed

    async def caught_up(self) -> None:
        while self.behind and not self.stuck:
            await self._progress.wait()

    def is_late(self, deadline_passed: bool) -> bool:
        self.stuck = self.behind and (deadline_passed or self.stuck)
        return self.stuck

    @property
    def has_hung_up(self) -> bool:
        """Also when we have yet to read all that it sent."""
        if self.closed:
            return True
        poller = select.poll()
        poller.register(self._socket, select.POLLHUP)
        return bool(poller.poll(0))
