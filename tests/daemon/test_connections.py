"""No client, however it behaves, harms another."""

import errno
import math
import os
import random
import socket

import pytest
import trio
import trio.testing

from subagent_models.daemon.server import connection, link, listener
from subagent_models.daemon.sessions import pushes
from subagent_models.schemas import messages as m
from subagent_models.schemas.framing import MAX_REQUEST, frame
from subagent_models.schemas.grammar import OPTIONS, VERBS
from subagent_models.schemas.settings import every
from subagent_models.schemas.wire import Command, Goodbye, Hello, Reply


async def is_served(daemon):
    return "Runs on opus" in await (await daemon.connect()).command("explain --model fable")


@pytest.mark.parametrize(
    "data", [b"GET / HTTP/1.1\r\n\r\n", (MAX_REQUEST + 1).to_bytes(4), b"\0\0\0\1\xc1", b"\0\0\0\0"]
)
async def test_garbage_gets_an_error_and_is_hung_up_on(daemon, data):
    rude = await daemon.connect()
    await rude.stream.send_all(data)
    assert "Bad message" in (await rude.receive()).text
    assert await rude.receive() is None
    assert await is_served(daemon)


async def test_unknown_kinds_and_fields_are_survived(daemon):
    peer = await daemon.connect("s")
    assert (await peer.ask({"kind": "novelty"})).status == 2
    assert await peer.ask({"kind": "sync", "id": 7, "novelty": 1}) == m.Verdict(7)


async def test_mutated_frames_harm_nobody(daemon):
    rng, good = random.Random(1), await daemon.connect("good")
    samples = [
        frame(m.Spawn("t", "x", "opus")),
        frame(m.Step("a", "opus")),
        frame(m.Join("s", "/")),
    ]
    for _ in range(200):
        data = bytearray(rng.choice(samples))
        data[rng.randrange(4, len(data))] = rng.randrange(256)
        rude = await daemon.connect("rude")
        await rude.stream.send_all(data)
        await rude.stream.aclose()
    assert (await good.start("a")).binding.effort == "medium"


async def test_any_command_gets_a_reply(daemon):
    rng, peer = random.Random(2), await daemon.connect("s", draws=True)
    await peer.start("a")
    firsts = [*(row.name for row in every()), *(verb.name for verb in VERBS)]
    words = ["on", "off", "low", "haiku", "3", "s", "a", "", "!", "*", "[", "'", "\0", "日本", "-1"]
    words += ["off-unused", "skills", "sort", "unfold", "--", *(f"--{name}" for name in OPTIONS)]
    for _ in range(1500):
        command = [rng.choice(firsts), *rng.choices(words, k=rng.randrange(4))]
        reply = await peer.ask(Command(words=command))
        assert isinstance(reply, Reply) and reply.status in (0, 1, 2), command


async def test_a_client_that_never_finishes_is_dropped_and_an_idle_session_is_not(
    daemon, mock_clock
):
    silent, torn, idle = (
        await daemon.connect(),
        await daemon.connect("t"),
        await daemon.connect("s"),
    )
    await torn.stream.send_all(frame(m.Sync())[:-1])
    await daemon.jump(connection.PATIENCE_SECONDS + 1)
    assert (await silent.receive(), await torn.receive()) == (None, None)
    assert await idle.ask(m.Sync()) == m.Verdict()


async def test_a_client_that_never_reads_is_dropped_at_the_bound(daemon, monkeypatch):
    monkeypatch.setattr(link, "MAX_REPLY", 1 << 18)
    deaf = await daemon.connect("deaf")
    with pytest.raises(trio.BrokenResourceError):
        for _ in range(1000):
            await deaf.send(m.Listing("x" * 50_000))
    assert await is_served(daemon) and not daemon.state.directory.live()


async def test_a_flood_of_connections_displaces_only_itself(daemon):
    session = await daemon.connect("s")
    flood = [await daemon.connect() for _ in range(listener.MAX_STRANGERS * 3)]
    assert await flood[0].receive() is None
    assert await is_served(daemon) and await session.ask(m.Sync()) == m.Verdict()


async def test_running_out_of_descriptors(daemon, mock_clock, monkeypatch):
    def exhausted(_):
        raise OSError(errno.EMFILE, "Too many open files")

    session = await daemon.connect("s")
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "accept", exhausted)
        late = await daemon.connect()
        assert (await session.start("a")).binding
    await daemon.jump(1)
    assert "Runs on" in await late.command("explain")


async def test_another_user_is_hung_up_on(daemon, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert await (await daemon.connect()).receive() is None


async def test_a_stuck_session_delays_one_command_briefly_and_no_other_session(
    daemon, mock_clock, nursery
):
    await daemon.connect("stuck-one")
    lively, shell, replies = await daemon.connect("lively"), await daemon.connect(), []
    await lively.start("a")

    async def change():
        replies.append(await shell.command("effort low"))

    nursery.start_soon(change)
    assert (await lively.receive()).bindings[0].effort == "low"
    nursery.start_soon(lively.listen)
    await daemon.jump(pushes.ACK_SECONDS / 2)
    assert not replies
    await daemon.jump(pushes.ACK_SECONDS)
    assert "No answer from session stuck-on;" in replies[0]
    assert "stuck-on" in await shell.command("effort high")  # with the clock standing still


async def test_a_session_that_stops_reading_is_told_only_how_things_ended_up(
    daemon, mock_clock, nursery
):
    asleep, shell, changes = await daemon.connect("asleep"), await daemon.connect(), 300
    for number in range(25):
        await asleep.start(f"a{number}")
    mock_clock.autojump_threshold = 0.05
    await shell.command("effort low")
    mock_clock.autojump_threshold = math.inf
    for number in range(changes):
        await shell.command(f"effort {('high', 'low')[number % 2]}")
    assert "No answer from session asleep;" in await shell.command("effort max")

    efforts = []
    while efforts[-1:] != [["max"] * 25]:
        efforts.append([binding.effort for binding in (await asleep.receive()).bindings])
    assert len(efforts) < changes / 3
    await asleep.ask(m.Sync())
    nursery.start_soon(asleep.listen)
    assert "No answer" not in await shell.command("effort low")


async def test_a_newer_client_replaces_the_daemon_and_an_older_one_does_not(daemon):
    peer = await daemon.connect()
    assert (await peer.ask(Hello("0.0.1"))).pid == os.getpid()
    assert await peer.ask(Hello("99.0")) == Goodbye(replaced=True)
