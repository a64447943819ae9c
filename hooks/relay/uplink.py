"""One channel's socket to the daemon. It never waits for the daemon to answer."""

import contextlib

from ...client.connection import Connection
from ...machine import lock
from ...schemas import VERSION
from ...schemas.errors import Refusal
from ...schemas.messages import Down
from ...schemas.wire import Hello, Message

SEND_SECONDS = 0.5


class Uplink:
    def __init__(self) -> None:
        self.connection: Connection[Down] | None = None

    def seek(self) -> bool:
        """Says whether there is a daemon. A frozen one accepts the call, and answers on thawing."""
        with contextlib.suppress(OSError, Refusal):
            if (running := lock.holder()) is None:
                return False
            self.connection = Connection(running.socket, Down, SEND_SECONDS)
            self.send(Hello(VERSION))
        return True

    def drop(self) -> None:
        if self.connection:
            self.connection.socket.close()
        self.connection = None

    def send(self, message: Message) -> None:
        try:
            if self.connection:
                self.connection.send(message)
        except OSError:
            self.drop()

    def read(self) -> list[Down]:
        try:
            return self.connection.read() if self.connection else []
        except (OSError, ValueError):
            self.drop()
            return []
