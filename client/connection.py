"""A blocking connection to the daemon, which is started, replaced or stopped where need be."""

import contextlib
import os
import select
import socket
import time
from collections import deque
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec

from ..machine import lock, paths, whereabouts
from ..machine.trust import check_peer, check_private
from ..schemas import VERSION
from ..schemas.errors import Refusal
from ..schemas.framing import MAX_REPLY, MAX_REQUEST, FrameReader, frame
from ..schemas.wire import Command, Goodbye, Hello, Message, Query, Reply, Stop, Welcome

T = TypeVar("T")
TIMEOUT_SECONDS = 10
STOP_SECONDS = 5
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
            connection = None
            try:
                connection = Connection[Any](running.socket, received, left)
                connection.send(Hello(VERSION), *first)
                greeting = connection.receive()
            except OSError:
                greeting = None
            if connection and isinstance(greeting, Welcome):
                return connection
            if connection:  # so that a frozen daemon knows, on thawing, that we gave up
                connection.socket.close()
            if isinstance(greeting, Goodbye) and greeting.replaced:
                _refresh_plugins()
        elif not started or (exit_pipe is not None and select.select([exit_pipe], [], [], 0)[0]):
            from .launch import last_words, start_daemon

            if started and "already running" not in last_words():
                raise Unreachable(f"The daemon could not start: {last_words()}")
            started, exit_pipe = True, start_daemon()
        time.sleep(_RETRY_SECONDS)
    raise Unreachable(f"The daemon did not answer in {timeout:g} s. Run `{paths.NAME} doctor`.")


def _refresh_plugins() -> None:
    from ..hooks import registry
    from ..schemas.hosts import HOSTS

    for host in HOSTS.values():
        registry.plugin(host).refresh_plugin()


def from_shell(words: list[str]) -> Command:
    cwd, profile = paths.as_text(os.getcwd()), whereabouts.profile_in(os.environ)
    return Command(words=words, cwd=cwd, where=whereabouts.ours(), profile=profile)


def replies(query: Query, *, endless: bool = False) -> Iterator[Reply]:
    connection: Connection[Reply | Welcome | Goodbye]
    connection = connect(Reply | Welcome | Goodbye, [query], TIMEOUT_SECONDS)
    connection.socket.settimeout(None if endless else TIMEOUT_SECONDS)
    try:
        while isinstance(reply := connection.receive(), Reply):
            yield reply
            if not reply.more:
                return
    except OSError:
        pass
    finally:
        connection.socket.close()
    raise Unreachable("The daemon stopped answering. `status` shows what is in force.")


def stop_daemon() -> bool:
    """Returns once it has gone. One that is frozen is killed, which loses nothing acknowledged."""
    import signal

    if (first := lock.holder()) is None:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + STOP_SECONDS
        with contextlib.suppress(OSError):
            if first.pid:
                os.kill(first.pid, number)
            else:
                Connection[Goodbye](first.socket, Goodbye, STOP_SECONDS).send(Stop())
        while time.monotonic() < deadline:
            if (running := lock.holder()) is None or running.pid != first.pid:
                return True
            time.sleep(_RETRY_SECONDS)
    raise Refusal(f"The daemon (pid {first.pid or 'unseen from here'}) would not stop.")
