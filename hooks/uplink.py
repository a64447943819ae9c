"""A relay's way to the daemon: finds it, starts it and greets it, without ever waiting for it."""

import contextlib
import math
import os
import time

import msgspec

from ..client.connection import Connection
from ..machine import lock
from ..schemas import VERSION
from ..schemas.errors import Refusal
from ..schemas.messages import Down
from ..schemas.wire import Goodbye, Hello, Message, Welcome

SEND_SECONDS = 0.5
RESTART_SECONDS = 3


class Uplink:
    def __init__(self) -> None:
        self.connection: Connection[Down] | None = None
        self.is_up = False
        self.wanted = True
        """False after `stop`, until the session needs a decision again."""
        self._started_at = -math.inf

    def seek(self) -> None:
        """One step towards a connection. A frozen daemon accepts it, and answers on thawing."""
        with contextlib.suppress(OSError, Refusal):
            if running := lock.holder():
                self.connection = Connection(running.socket, Down, SEND_SECONDS)
                self.send(Hello(VERSION))
            elif self.wanted and time.monotonic() > self._started_at + RESTART_SECONDS:
                from ..client.launch import start_daemon

                self._started_at = time.monotonic()
                if (exit_pipe := start_daemon()) is not None:
                    os.close(exit_pipe)

    def drop(self) -> None:
        if self.connection:
            self.connection.socket.close()
        self.connection, self.is_up = None, False

    def send(self, *messages: Message) -> None:
        try:
            if self.connection:
                self.connection.send(*messages)
        except OSError:
            self.drop()

    def read(self) -> list[Down]:
        try:
            messages = self.connection.read() if self.connection else []
        except (OSError, msgspec.DecodeError):
            self.drop()
            return []
        for message in messages:
            if isinstance(message, Welcome):
                self.is_up, self.wanted, self._started_at = True, True, -math.inf
            elif isinstance(message, Goodbye):
                self.wanted = message.replaced
                self.drop()
        return messages
