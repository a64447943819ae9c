"""The relay's one loop. A host with many sessions gives each line the `channel` that it is for."""

import contextlib
import math
import os
import select
import sys
import time
from typing import Any, Union

import msgspec

from ...machine.processes import allow_open_files
from ...schemas import messages as m
from ...schemas.errors import Refusal
from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.wire import Reply
from .. import registry
from .line import Line, write_to_host

SEEK_SECONDS = 0.02
IDLE_SEEK_SECONDS = 0.1
RESTART_SECONDS = 3
FILES_OF_A_LINE = 6


class _Envelope(msgspec.Struct):
    channel: str = ""
    id: int = 0


_open = msgspec.json.Decoder(_Envelope).decode


def _readable(files: list[int], seconds: float | None) -> list[int]:
    poll = select.poll()
    for file in files:
        poll.register(file, select.POLLIN)
    return [file for file, _ in poll.poll(None if seconds is None else seconds * 1000)]


class Relay:
    def __init__(self, host: Host, plugin_folder: str | None) -> None:
        self._host, self._plugin_folder = host, plugin_folder
        self._notes = registry.processes(host).NOTES
        kinds: Any = Union[(m.Up, m.Leave, *self._notes)]
        self._decode = msgspec.json.Decoder(kinds).decode
        self._lines: dict[str, Line] = {}
        self._started_at = -math.inf

    def _is_uninstalled(self) -> bool:
        return self._plugin_folder is not None and not os.path.isdir(self._plugin_folder)

    def run(self) -> None:
        unfinished: list[bytes] = []
        while True:
            uplinks = ((line.uplink.connection, line) for line in self._lines.values())
            sockets = {each.socket.fileno(): line for each, line in uplinks if each}
            ready = _readable([0, *sockets], self._timeout())
            for line in (sockets[each] for each in ready if each):
                line.read_daemon()
            if 0 in ready:
                if not (data := os.read(0, 1 << 18)):
                    return
                *whole, rest = data.split(b"\n")
                for end in whole:
                    self._from_host(b"".join([*unfinished, end]))
                    unfinished.clear()
                unfinished.append(rest)
            for line in self._lines.values():
                line.tick()
                if line.channel and not line.uplink.connection:
                    self._seek(line, line.channel.wants_daemon)

    def _timeout(self) -> float | None:
        waits: list[float] = []
        for line in self._lines.values():
            deadline = line.channel.deadline if line.channel else None
            if line.channel and not line.uplink.connection:
                waits.append(IDLE_SEEK_SECONDS if deadline is None else SEEK_SECONDS)
            elif deadline is not None:
                waits.append(max(0, deadline - time.monotonic()))
        return min(waits, default=None)

    def _from_host(self, data: bytes) -> None:
        """A line that cannot be dealt with costs its sender that line alone."""
        envelope = _Envelope()
        try:
            envelope = _open(data)
            message, name = self._decode(data), envelope.channel
            if name not in self._lines:
                allow_open_files(64 + FILES_OF_A_LINE * len(self._lines))
                self._lines[name] = Line(name, self._host, self._is_uninstalled)
            if isinstance(message, m.Leave):
                self._lines.pop(name).close()
            else:
                self._lines[name].from_host(message, is_note=isinstance(message, self._notes))
        except BrokenPipeError:
            raise
        except Exception as error:
            if not isinstance(error, ValueError | RecursionError):
                sys.excepthook(*sys.exc_info())  # pyright: ignore[reportArgumentType]
            write_to_host(envelope.channel, Reply(envelope.id, str(error)[:200], 2))

    def _seek(self, line: Line, may_start: bool) -> None:
        if line.uplink.seek():
            self._started_at = -math.inf
        elif may_start and time.monotonic() > self._started_at + RESTART_SECONDS:
            from ...client.launch import start_daemon

            self._started_at = time.monotonic()
            with contextlib.suppress(OSError, Refusal):
                if not self._is_uninstalled() and (exit_pipe := start_daemon()) is not None:
                    os.close(exit_pipe)


def main() -> None:
    """Its arguments are the plugin's build, its host and its folder. Any may be missing."""
    build, name, folder = [*sys.argv[1:], None, None, None][:3]
    host = HOSTS[name] if name else MAIN
    if folder is None or os.path.isdir(folder):
        with contextlib.suppress(Refusal):
            registry.plugin(host).refresh_plugin(unless_build=build)
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt):
        Relay(host, folder).run()
