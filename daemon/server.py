"""Accepts connections, bounds their number, and keeps one's failure from reaching the others."""

import socket

import structlog
import trio

from ..machine import files
from ..machine.trust import Untrusted, check_peer
from ..schemas import VERSION
from ..schemas.wire import Goodbye
from .conversation import Conversation
from .hub import Hub

MAX_CONNECTIONS = 2048
MAX_STRANGERS = 64
_RETRY_SECONDS = 0.02

_log = structlog.get_logger()


class Server:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._conversations: dict[Conversation, None] = {}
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
                if len(self._conversations) < MAX_CONNECTIONS:
                    nursery.start_soon(self._converse, connection)
                else:
                    connection.close()

    def _make_room(self, strangers_allowed: int) -> bool:
        if len(self._conversations) <= strangers_allowed:
            return False
        strangers = [each for each in self._conversations if each.is_stranger]
        if len(strangers) <= strangers_allowed:
            return False
        strangers[0].link.close()
        del self._conversations[strangers[0]]
        return True

    async def _converse(self, connection: socket.socket) -> None:
        with connection:
            try:
                check_peer(connection)
                connection.setblocking(False)
                async with trio.open_nursery() as nursery:
                    conversation = Conversation(self._hub, connection, nursery, self._steps_aside)
                    self._conversations[conversation] = None
                    try:
                        await conversation.run()
                    finally:
                        self._conversations.pop(conversation, None)
            except Untrusted as error:
                _log.warning("connection refused", reason=str(error))
            except Exception:
                _log.exception("connection failed")

    def _steps_aside(self, client_version: str) -> bool:
        """Gives way to a newer release, or to its own files once they have been upgraded."""
        if _release(client_version) > _release(VERSION) or files.stamp(__file__) != self._code:
            self.replaced = True
            self.say_goodbye()
        return self._hub.stopping.is_set()

    def say_goodbye(self) -> None:
        for conversation in self._conversations:
            conversation.link.send(Goodbye(self.replaced))
            conversation.link.close()
        self._hub.stopping.set()


def _release(version: str) -> list[int]:
    return [int(part[:9]) for part in version.split(".") if part.isdecimal()]
