"""A blocking connection to the daemon, which is started, or replaced, where need be."""

import os
import select
import socket
import time
from collections import deque
from typing import Any, Generic, TypeVar

import msgspec

from ..machine import lock, paths
from ..machine.trust import check_peer, check_private
from ..schemas import VERSION
from ..schemas.errors import Refusal
from ..schemas.framing import MAX_REPLY, MAX_REQUEST, FrameReader, frame
from ..schemas.wire import Goodbye, Hello, Message, Welcome

T = TypeVar("T")
_RETRY_SECONDS = 0.01


class Unreachable(Refusal):
    pass


class Connection(Generic[T]):
    """Sends any message, and receives those of one union of types."""

    def __init__(self, path: str, received: Any, timeout: float) -> None:
        self._decode = msgspec.msgpack.Decoder(received).decode
        self._frames = FrameReader(MAX_REPLY)
        self._inbox: deque[T] = deque()
        check_private(os.path.dirname(path))
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.settimeout(timeout)
            self.socket.connect(path)
            check_peer(self.socket)
        except BaseException:
            self.socket.close()
            raise

    def send(self, *messages: Message) -> None:
        try:
            frames = [frame(message) for message in messages]
        except UnicodeEncodeError:
            raise Refusal("That is not valid UTF-8 text.") from None
        if max(map(len, frames)) > MAX_REQUEST:
            raise Refusal(f"That is over the limit of {MAX_REQUEST} bytes for one message.")
        self.socket.sendall(b"".join(frames))

    def read(self) -> list[T]:
        """What one read of the socket completes, which may be nothing."""
        data = self.socket.recv(1 << 18)
        if not data:
            raise ConnectionResetError
        return [self._decode(body) for body in self._frames.feed(data)]

    def receive(self) -> T:
        while not self._inbox:
            self._inbox += self.read()
        return self._inbox.popleft()


def connect(received: Any, first: list[Message], timeout: float) -> Connection[Any]:
    """Connects and sends `first`. A daemon that has not said Welcome has acted on none of it."""
    deadline = time.monotonic() + timeout
    started, exit_pipe = False, None
    while (left := deadline - time.monotonic()) > 0:
        if running := lock.holder():
            try:
                connection = Connection[Any](running.socket, received, left)
                connection.send(Hello(VERSION), *first)
                greeting = connection.receive()
            except OSError:
                greeting = None
            else:
                if isinstance(greeting, Welcome):
                    return connection
                connection.socket.close()
            if isinstance(greeting, Goodbye) and greeting.replaced:
                from .plugin import refresh_plugin

                refresh_plugin()
        elif not started or (exit_pipe is not None and select.select([exit_pipe], [], [], 0)[0]):
            from .launch import last_words, start_daemon

            if started and "already running" not in last_words():
                raise Unreachable(f"The daemon could not start: {last_words()}")
            started, exit_pipe = True, start_daemon()
        time.sleep(_RETRY_SECONDS)
    raise Unreachable(f"The daemon did not answer in {timeout:g} s. Run `{paths.NAME} doctor`.")
