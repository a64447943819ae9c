"""Accepts connections, bounds their number, and keeps one's failure from reaching the others."""

import socket

import structlog
import trio

from ...machine import files
from ...machine.trust import Untrusted, check_peer
from ...schemas import VERSION
from ...schemas.wire import Goodbye, Hello, Stop
from ..state import State
from .connection import Connection
from .link import Link

MAX_CONNECTIONS = 2048
MAX_STRANGERS = 64
_RETRY_SECONDS = 0.02

_log = structlog.get_logger()


class Listener:
    def __init__(self, state: State) -> None:
        self._state = state
        self.stopping = trio.Event()
        self._connections: dict[Connection, None] = {}
        """Oldest first."""
        self._code = files.stamp(__file__)
        self.replaced = False

    async def serve(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        async with trio.open_nursery() as nursery:
            while True:
                await trio.lowlevel.wait_readable(listener)
                try:
                    connection, _ = listener.accept()
                except (BlockingIOError, ConnectionError):
                    continue
                except OSError:  # out of descriptors
                    await (trio.sleep(0) if self._make_room(0) else trio.sleep(_RETRY_SECONDS))
                    continue
                self._make_room(MAX_STRANGERS - 1)
                if len(self._connections) < MAX_CONNECTIONS:
                    nursery.start_soon(self._attend, connection)
                else:
                    connection.close()

    def _make_room(self, strangers_allowed: int) -> bool:
        if len(self._connections) <= strangers_allowed:
            return False
        strangers = [each for each in self._connections if each.is_stranger]
        if len(strangers) <= strangers_allowed:
            return False
        strangers[0].link.close()
        del self._connections[strangers[0]]
        return True

    async def _attend(self, accepted: socket.socket) -> None:
        with accepted:
            try:
                peer_pid = check_peer(accepted)
                accepted.setblocking(False)
                async with trio.open_nursery() as nursery:
                    link = Link(accepted, nursery, peer_pid)
                    connection = Connection(self._state, link, accepted, nursery, self._is_ended_by)
                    self._connections[connection] = None
                    try:
                        await connection.run()
                    finally:
                        self._connections.pop(connection, None)
            except Untrusted as error:
                _log.warning("connection refused", reason=str(error))
            except Exception:
                _log.exception("connection failed")

    def _is_ended_by(self, message: Hello | Stop) -> bool:
        """It gives way to a newer release, and to its own files once they have been upgraded."""
        if isinstance(message, Stop):
            self.say_goodbye()
        elif _release(message.version) > _release(VERSION) or files.stamp(__file__) != self._code:
            self.say_goodbye(replaced=True)
        return self.stopping.is_set()

    def say_goodbye(self, *, replaced: bool = False) -> None:
        self.replaced = replaced
        for connection in self._connections:
            connection.link.send(Goodbye(replaced))
            connection.link.close()
        self.stopping.set()


def _release(version: str) -> list[int]:
    return [int(part[:9]) for part in version.split(".") if part.isdecimal()]
