"""A channel with its I/O: the host's pipe, a socket, a spool, and the host's adapter."""

import os
import sys
import time
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from ...machine import processes, whereabouts
from ...machine.slot_counts import SlotCount
from ...machine.spool import Spool
from ...schemas import messages as m
from ...schemas.hosts import Host
from ...schemas.wire import Message, Reply
from .. import registry
from .channel import Channel, Decider
from .uplink import Uplink

_encode = msgspec.json.Encoder().encode


def write_to_host(channel: str, message: Message) -> None:
    data = _encode(message)
    if channel:
        data = b'{"channel":' + _encode(channel) + b"," + data[1:]
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()


class Line:
    def __init__(self, name: str, host: Host, is_uninstalled: Callable[[], bool]) -> None:
        self._name, self._host, self._is_uninstalled = name, host, is_uninstalled
        self._adapter = registry.processes(host).of_relay()
        self._id = os.urandom(8).hex()
        self._spool, self._slots = Spool(self._id), SlotCount(self._id)
        self.uplink = Uplink()
        self.channel: Channel | None = None

    def from_host(self, message: Message, *, is_note: bool) -> None:
        if is_note:
            reports = self._adapter.take(message)
            if not self.channel:
                return
            for report in reports:
                self.channel.from_host(report, time.monotonic())
            if (message := self._adapter.place(self.channel.joined)) == self.channel.joined:
                return
        elif isinstance(message, m.Join):
            message = self._introduced(message)
        else:
            self._adapter.fill_in(message)
        if self.channel:
            self.channel.from_host(message, time.monotonic())
        elif isinstance(message, m.Join):
            self.channel = Channel(self, message, time.monotonic())

    def _introduced(self, joined: m.Join) -> m.Join:
        return replace(
            self._adapter.place(joined),
            host=self._host.name,
            where=whereabouts.ours(),
            pid=os.getpid(),
            host_pid=os.getppid(),
            process=f"{processes.name_of(os.getppid())} {self._name}",
            spool=self._id,
        )

    def read_daemon(self) -> None:
        for message in self.uplink.read():
            if isinstance(message, m.Update) and message.stored is not None:
                self._spool.forget(message.stored)
            elif self.channel and self.uplink.connection:
                self.channel.from_daemon(message)

    def tick(self) -> None:
        if self.channel:
            if self.uplink.connection is None:
                self.channel.lost()
            self.channel.tick(time.monotonic())
            self._slots.set(self.channel.slots)

    def close(self) -> None:
        self.uplink.drop()
        self._spool.close()
        self._slots.close()

    # The channel's ports

    def to_host(self, message: m.Verdict | Reply | m.Update) -> None:
        if self.channel:  # before the host acts on it
            self._slots.set(self.channel.slots)
        write_to_host(self._name, message)

    def to_daemon(self, message: Message) -> None:
        self.uplink.send(message)

    def hang_up(self) -> None:
        self.uplink.drop()

    def spool(self, spooled: m.Spooled) -> bool:
        spooled.time = time.time()
        return self._spool.append(spooled)

    def decider(self, joined: m.Join, last: m.Policy | None) -> Decider:
        from .offline import Offline

        return Offline(joined, last if self._is_uninstalled() else None)
