"""Seeded rubbish in settings files, definitions, commands and frames costs its sender alone.

The daemon and the relay run under caps on processor time and memory. `Home.close` fails a test in
which either logged an exception.
"""

import contextlib
import json
import random
import resource
import socket

import msgspec
import pytest

from rig.plugin import Plugin
from subagent_models.schemas import messages as m
from subagent_models.schemas.grammar import OPTIONS, VERBS
from subagent_models.schemas.settings import every

NUMBERS = [0, -1, 2**31, 2**63, 2**64 - 1, 10**12, 1.8e12, 1e308, float("nan"), float("inf")]
WORDS = ["", "a", "s", "*", "[", "!", "\0", "\x1b[2J", "日本", "/", "../..", "opus", "low", "off"]
WORDS += ["inherit", "fork", "a" * 300, "/a" * 2000, "*a" * 120, "9" * 5000, "API Error: 404"]
HOSTILE_FILES = [
    "".join(f"key{number} = 1\n" for number in range(20_000)),
    "maxRunning = " + "9" * 5000,
    "maxRunning = 0x" + "f" * 5000,
    "".join(f"k{number}{'.a' * 990} = 1\n" for number in range(500)),
    "x = " + "[" * 100_000,
    "disabledAgents = " + json.dumps([f"{number}{'*a' * 120}" for number in range(2000)]),
    "disabledSkills = " + json.dumps([f"s{number}" for number in range(2000)]),
    f'"{"k" * 500_000}" = 1',
    "x" * (2 << 20),
]


@pytest.fixture
def capped(home):
    """A bystander's session, which must be served by the same daemon at the end."""
    home.set("effort low")
    pid, bystander = home.daemon_pid(), Plugin(home, "bystander", "victim")
    for each in (pid, bystander.relay.pid):
        resource.prlimit(each, resource.RLIMIT_CPU, (20, 20))
        resource.prlimit(each, resource.RLIMIT_DATA, (400 << 20, 400 << 20))
    yield bystander
    home.write(".claude/subagent-models.toml", "")
    assert home.daemon_pid() == pid and bystander.spawn("bystander", "last")
    assert "last" in home.cli("log") and not home.status()["daemon"]["problems"]
    home.cli("status"), home.cli("usage"), home.cli("log", "--since", "1000w")


def mutated(rng, text):
    data = bytearray(text.encode())
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(data))
        piece = rng.choice([b"", rng.randbytes(2), data[:at], rng.choice(WORDS).encode()])
        data[at : at + rng.randrange(4)] = piece
    return bytes(data)


def any_value(rng, kind):
    """Of the right shape, so that it gets past the decoder if no bound stops it."""
    match kind:
        case msgspec.inspect.UnionType():
            return any_value(rng, rng.choice(kind.types))
        case msgspec.inspect.StructType():
            fields = (each for each in kind.fields if each.required or rng.random() < 0.4)
            tag = {kind.tag_field: kind.tag} if kind.tag else {}
            return tag | {field.encode_name: any_value(rng, field.type) for field in fields}
        case msgspec.inspect.ListType():
            return [any_value(rng, kind.item_type) for _ in range(rng.randrange(3))]
        case msgspec.inspect.DictType():
            return {
                rng.choice([*WORDS, *(row.name for row in every())]): any_value(
                    rng, kind.value_type
                )
            }
        case msgspec.inspect.BoolType():
            return rng.random() < 0.5
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType():
            return rng.choice([1, 1, 1, *NUMBERS])
        case msgspec.inspect.NoneType():
            return None
    return rng.choice(["a", "a", "b", rng.choice(WORDS)])


def messages(rng, count):
    kinds = msgspec.inspect.type_info(m.Up).types
    kinds = [kind for kind in kinds if kind.tag not in ("hello", "stop", "command")]
    for _ in range(count):
        message = any_value(rng, rng.choice(kinds))
        message.pop("where", None), message.pop("host", None)  # stay inside this home
        yield message | ({"cwd": "/nowhere"} if "cwd" in message else {})


def test_settings_files(home, capped):
    rng = random.Random(1)
    good = (
        'maxEffort = "low"\ndailyTokens = "5M"\ndisabledSkills = ["a", "!b"]\n[rules]\na = "low"\n'
    )
    for text in [*HOSTILE_FILES, *(mutated(rng, good) for _ in range(150))]:
        home.write(".claude/subagent-models.toml", text)
        assert capped.ask("victim", "command", words=["explain"]).get("status", 0) == 0


@pytest.mark.parametrize("text", HOSTILE_FILES[1:4], ids=["digits", "hex", "deep"])
def test_a_daemon_starts_on_a_hostile_config(home, text):
    home.write(home.config, text)
    assert "line 1" in home.cli("explain")


def test_definitions(home, capped):
    rng = random.Random(2)
    good = "---\nname: a\ndescription: &d [x, y]\nmodel: haiku\ntools: *d\n---\nYou help.\n"
    for number in range(150):
        home.write(".claude/agents/a.md", mutated(rng, good))
        home.write(".claude/skills/a/SKILL.md", mutated(rng, good))
        capped.tell("victim", "facts", root=str(home.project))
        capped.tell("victim", "catalog", skills=["b"])
        spawn = {"ticket": str(number), "type": "a", "provider": "project", "parentModel": "opus"}
        assert capped.ask("victim", "spawn", **spawn)["kind"] == "verdict"


def test_commands(home, capped):
    rng, firsts = random.Random(3), [*(row.name for row in every()), *(verb.name for verb in VERBS)]
    words = [*WORDS, "on", "3", "haiku", "a=low", *(f"--{name}" for name in OPTIONS)]
    capped.spawn("victim", "a")
    for _ in range(1000):
        command = [
            rng.choice([f for f in firsts if f != "save"]),
            *rng.choices(words, k=rng.randrange(4)),
        ]
        assert capped.ask("victim", "command", words=command).get("status", 0) in (0, 1, 2)


def test_frames_to_the_daemon(home, capped):
    rng = random.Random(4)
    for _ in range(40):
        sent = [{"kind": "join", "session": "rude", "cwd": "/", "draws": True}, *messages(rng, 100)]
        bodies = [*map(msgspec.msgpack.encode, sent), rng.randbytes(9) + b"\xc1"]
        with socket.socket(socket.AF_UNIX) as rude, contextlib.suppress(ConnectionError):
            rude.connect(str(home.state / "daemon.sock"))
            rude.sendall(b"".join(len(body).to_bytes(4) + body for body in bodies))
            rude.shutdown(socket.SHUT_WR)
            while rude.recv(1 << 20):
                pass


def test_lines_to_the_relay(home, capped):
    rng = random.Random(5)
    for message in messages(rng, 2000):
        line = json.dumps(message | {"channel": "victim", "id": -5})
        capped.write(
            mutated(rng, line).replace(b"\n", b"") if rng.random() < 0.1 else line.encode()
        )
    assert capped.ask("victim", "sync")["kind"] == "verdict"
