"""The daemon under load, at rest, and over time."""

import json
import os
import selectors
import signal
import socket
import statistics
import time

import msgspec

from subagent_models.schemas import messages as m
from subagent_models.schemas.framing import MAX_REPLY, FrameReader, frame
from subagent_models.schemas.wire import Command

from .measure import HERE, cpu_seconds, descriptors, megabytes, p99, row, timed, under

OPUS = "claude-opus-5-6"


class Head(msgspec.Struct):
    kind: str
    serial: int = 0


_head = msgspec.msgpack.Decoder(Head).decode


class Fleet:
    """Many connections in one thread, each acknowledging its pushes."""

    def __init__(self, path, greetings):
        self.sockets, self._selector = [], selectors.DefaultSelector()
        for greeting in greetings:
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(str(path))
            connection.sendall(greeting)
            self._selector.register(connection, selectors.EVENT_READ, FrameReader(MAX_REPLY))
            self.sockets.append(connection)

    @classmethod
    def joined(cls, home, size, name="s"):
        ids = (f"{name}-{number}" for number in range(size))
        joins = (frame(m.Join(id, str(home.project), finishes=True)) for id in ids)
        return cls(home.state / "daemon.sock", joins)

    def _read(self, key):
        """Counts the answers that have come on one connection."""
        data = key.fileobj.recv(1 << 18)
        assert data, "the daemon hung up"
        heads = list(map(_head, key.data.feed(data)))
        if serial := max((head.serial for head in heads), default=0):
            key.fileobj.sendall(frame(m.Ack(serial)))
        return sum(head.kind != "update" for head in heads)

    def answers(self, count):
        """Yields the connection of each of the next answers."""
        while count > 0:
            for key, _ in self._selector.select():
                count -= (arrived := self._read(key))
                yield from [key.fileobj] * arrived

    def told(self, needle, count):
        """Reads until the pushes have held these bytes so many times."""
        while count > 0:
            for key, _ in self._selector.select():
                bodies = list(key.data.feed(key.fileobj.recv(1 << 18)))
                count -= sum(bytes(body).count(needle) for body in bodies)
                if serial := max((_head(body).serial for body in bodies), default=0):
                    key.fileobj.sendall(frame(m.Ack(serial)))

    def acknowledge_until(self, readable):
        self._selector.register(readable, selectors.EVENT_READ)
        while True:
            for key, _ in self._selector.select():
                if key.fileobj is readable:
                    return self._selector.unregister(readable)
                self._read(key)

    def exchange(self, data, answers, sockets=None):
        for connection in (sockets := sockets or self.sockets):
            connection.sendall(data)
        for _ in self.answers(answers * len(sockets)):
            pass

    def mute(self, connection):
        self._selector.unregister(connection)

    def close(self):
        self._selector.close()
        for connection in self.sockets:
            connection.close()


def starting(id):
    spawn = m.Spawn(id, "general-purpose", OPUS, definition=m.Definition(), model="fable")
    return frame(spawn) + frame(m.Started(id, id, OPUS)) + frame(m.Step(id, OPUS, "high", True, id))


def echo_server(home):
    path = str(home.path / "echo.sock")
    assert home.start(home.python, HERE / "echo.py", "server", path).stdout.readline()
    return path


def effort_change(home):
    home.set("explain")
    for sessions, stuck in ((20, False), (200, False), (200, True)):
        fleet = Fleet.joined(home, sessions + 1, f"{sessions}{stuck}")
        shell, *relays = fleet.sockets
        fleet.exchange(b"".join(starting(f"a{n}") for n in range(25)), 50, relays)
        if stuck:
            fleet.mute(relays[0])
        times = []
        for number in range(501):
            command = frame(Command(words=["effort", ("low", "high")[number % 2]], defaults=True))
            times.append(timed(lambda: fleet.exchange(command, 1, [shell])))  # noqa: B023
        said = home.start(home.executable, "effort", "max")
        fleet.acknowledge_until(said.stdout)
        said = said.communicate()[0]
        assert f"{sessions * 25:,} running" in said and ("No answer" in said) == stuck, said
        what = f"`effort` to its acknowledgement, {sessions} sessions, {sessions * 25:,} subagents"
        figure = f"median {statistics.median(times):.3g} ms, p99 {p99(times[1:]):.3g} ms"
        row(what + ", one stuck" * stuck, figure, "p99 under 50 ms", p99(times[1:]) < 50)
        fleet.close()
    under("The daemon's peak memory in those runs", megabytes(home.daemon_pid()), 50, "MB")


def budget(home):
    home.set("explain")
    fleet = Fleet.joined(home, 201)
    shell, *relays = fleet.sockets
    ids, times = [f"a{number}" for number in range(25)], []
    fleet.exchange(b"".join(map(starting, ids)), 50, relays)
    again = b"".join(frame(m.Done(id)) + frame(m.Step(id, OPUS, "high", True, id)) for id in ids)
    spending = frame(m.Served("a0", OPUS, OPUS, input=10, usd=10))
    for round in range(1, 201):
        words = ["dailyCost", str(10 * round)]
        fleet.exchange(frame(Command(words=words, defaults=True)), 1, [shell])
        fleet.exchange(again, 25, relays)
        fleet.exchange(frame(Command(words=["usage"])), 1, [shell])  # all is stored
        began = time.perf_counter()
        relays[round % 200].sendall(spending)
        fleet.told(b"has to finish now", 5000)
        times.append((time.perf_counter() - began) * 1000)
    figure = f"median {statistics.median(times):.3g} ms, p99 {p99(times):.3g} ms"
    what = "A budget is spent, until 5,000 subagents in 200 sessions are told"
    row(what, figure, "p99 under 50 ms", p99(times) < 50)
    row("The daemon's peak memory, 200 such budgets on", f"{megabytes(home.daemon_pid()):.3g} MB")


def throughput(home):
    home.set("explain")
    spawn = frame(m.Spawn("t", "general-purpose", OPUS, definition=m.Definition(), model="fable"))
    echo = echo_server(home)

    def rate(fleet, total=40_000):
        def work():
            for connection in fleet.sockets:
                connection.sendall(spawn)
            for connection in fleet.answers(total):
                connection.sendall(spawn)
            for _ in fleet.answers(len(fleet.sockets)):
                pass

        figure = total / timed(work) * 1000
        fleet.close()
        return figure

    for clients in (20, 200):
        pairs = [
            (rate(Fleet.joined(home, clients)), rate(Fleet(echo, [b""] * clients)))
            for _ in range(3)
        ]
        ours, theirs = (sorted(rates)[1] for rates in zip(*pairs, strict=True))
        against = f"{ours / theirs:.2f}x a trio echo server"
        what = f"Verdicts a second, {clients} clients"
        row(what, f"{ours:,.0f}", "at least 0.5x", ours >= theirs / 2, against)
    under("The daemon's peak memory in those runs", megabytes(home.daemon_pid()), 50, "MB")


def idle(home):
    home.set("explain")
    launch = (home.path / home.plugin / "hooks/launch.ts").read_text()
    relays = [home.start(*json.loads(launch.partition("RELAY = ")[2])) for _ in range(20)]
    for number, relay in enumerate(relays):
        joined = {"kind": "join", "session": f"s{number}", "cwd": "/", "draws": True}
        print(json.dumps(joined), file=relay.stdin, flush=True)
        assert relay.stdout.readline()
    pids = [home.daemon_pid(), *(relay.pid for relay in relays)]
    time.sleep(1)
    before = sum(map(cpu_seconds, pids))
    time.sleep(seconds := 15)
    percent = (sum(map(cpu_seconds, pids)) - before) / seconds * 100
    under("The daemon and 20 relays at rest", percent, 0.1, "% of a core")
    under("The largest relay", max(map(megabytes, pids[1:])), 20, "MB")


def soak(home, verdicts=1_000_000, seconds=240):
    home.set("explain")
    pid, deadline, marks = home.daemon_pid(), time.monotonic() + seconds, []

    def life(id):
        served = m.Served(id, OPUS, OPUS, "medium", "medium", 1000, 100)
        return starting(id) + frame(served) + frame(m.Done(id))

    lives = [life(f"a{number}") for number in range(25)]
    rounds = verdicts // (20 * 2 * len(lives))
    for round in range(1, rounds + 1):
        fleet = Fleet.joined(home, 20, f"round{round}")
        for data in lives:
            fleet.exchange(data, 2)
        fleet.close()
        if round % (rounds // 4) == 0:
            home.cli("log")
            store = sum(file.stat().st_size for file in home.state.glob("state.db*")) / 2**20
            marks.append((megabytes(pid, "VmRSS"), descriptors(pid), store))
        assert time.monotonic() < deadline, f"only {round} of {rounds} rounds in {seconds} s"
    names = ("memory (MB)", "descriptors", "store (MB)")
    for name, figures in zip(names, zip(*marks, strict=True), strict=True):
        figure = ", ".join(f"{each:.0f}" for each in figures)
        level = figures[-1] <= 1.1 * figures[1]
        row(
            f"Soak, {name} after each quarter of {verdicts:,} verdicts", figure, "levels off", level
        )
    for words in (["log"], ["log", "--since", "1h", "--session", "round999-"], ["usage"]):
        times = sorted(timed(lambda words=words: home.cli(*words)) for _ in range(9))
        under(f"`{' '.join(words[:2])}` on that full store", times[4], 200, "ms")


def frozen(home):
    home.set("explain")
    launch = (home.path / home.plugin / "hooks/launch.ts").read_text()
    relay = home.start(*json.loads(launch.partition("RELAY = ")[2]))

    def ask(message):
        print(msgspec.json.encode(message).decode(), file=relay.stdin, flush=True)
        while '"verdict"' not in relay.stdout.readline():
            pass

    print(json.dumps({"kind": "join", "session": "s", "cwd": "/"}), file=relay.stdin, flush=True)
    ask(m.Sync(id=1))
    for fault in (signal.SIGKILL, signal.SIGSTOP):
        os.kill(home.daemon_pid(), fault)
        waited = timed(lambda: ask(m.Spawn("t", "Plan", OPUS, id=2)))
        under(f"The first spawn's wait after {fault.name} to the daemon", waited / 1000, 2, "s")
