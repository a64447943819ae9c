"""Frames, words, files and dates, as they really arrive."""

import contextlib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subagent_models.daemon.sessions.editing import edited
from subagent_models.schemas import config, settings
from subagent_models.schemas.dates import read_moment, read_seed
from subagent_models.schemas.errors import Refusal, UsageError
from subagent_models.schemas.framing import FrameReader, FrameTooLarge, frame
from subagent_models.schemas.grammar import OPTIONS, VERBS, parse
from subagent_models.schemas.hosts import HOSTS, MAIN
from subagent_models.schemas.scopes import Key
from subagent_models.schemas.values import show


@given(
    st.lists(st.text() | st.binary() | st.integers(0, 9)), st.integers(1, 40), st.binary(max_size=3)
)
def test_frames_survive_any_chunking(messages, size, trailing):
    stream, reader = b"".join(map(frame, messages)) + trailing, FrameReader(1 << 20)
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    assert [msgspec.msgpack.decode(body) for c in chunks for body in reader.feed(c)] == messages
    assert reader.mid_frame == bool(trailing)


@given(st.lists(st.binary() | st.just(b"\0\0\0")))
def test_garbage_never_yields_more_than_the_limit(chunks):
    reader = FrameReader(100)
    with contextlib.suppress(FrameTooLarge):
        assert all(len(body) <= 100 for chunk in chunks for body in reader.feed(chunk))


def test_an_oversized_frame_is_refused_from_its_header():
    with pytest.raises(FrameTooLarge):
        list(FrameReader(100).feed((101).to_bytes(4)))


ROWS = [row for host in HOSTS.values() for row in settings.table(host)]
KEYS = [Key(row.name) for row in settings.table(MAIN) if row.name != "profile"]
KEYS += [Key("disabledSkills", type='a."b', profile="ci", until=4_000_000_000)]
KEYS += (Key(row.name, "dsh") for row in settings.table(HOSTS["deepseek"]) if row.kind.is_model)
vocabulary = [
    *(row.name for row in ROWS),
    *(v.name for v in VERBS),
    *(f"--{name}" for name in OPTIONS),
]


@given(st.lists(st.sampled_from(vocabulary) | st.text(), max_size=4))
def test_any_words_parse_or_get_a_usage_error(words):
    with contextlib.suppress(UsageError):
        invocation = parse(words)
        assert invocation.verb.least <= len(invocation.arguments) <= invocation.verb.most


awkward = st.text("ab,=\\ !*", min_size=1) | st.sampled_from(["on", "5M", "haiku", "none", "a=low"])
given_values = st.one_of(
    st.text(),
    awkward,
    st.lists(awkward, max_size=3),
    st.dictionaries(awkward, awkward.map("x{} low".format), max_size=3),
)


@pytest.mark.parametrize("key", KEYS, ids=str)
@given(given_values)
def test_any_accepted_value_survives_the_file_and_being_typed_again(key, raw):
    setting = key.setting
    try:
        value = setting.read(raw)
    except UsageError:
        return
    assert config.parse(edited(b"", {str(key): value}))[:2] == ({str(key): value}, [])
    assert setting.read(show(value)) == value


def test_every_default_can_be_typed():
    assert all(setting.read(show(setting.default)) == setting.default for setting in ROWS)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("OFF-ACTION", " Deny ", "deny"),
        ("daily_tokens", "1.5M", 1_500_000),
        ("dailyTokens", "5,000,000", 5_000_000),
        ("planPercent", "80%", 80),
        ("fallback", "Haiku, claude-opus-4-8", ["haiku", "claude-opus-4-8"]),
        ("disabledAgents", "Plan, plan,,Explore", ["plan", "Explore"]),
        ("pin", "kimi", "kimi"),
        ("pin", "sonar", "sonar"),
        ("defaultModel", "Qwen/Qwen4-32B", "Qwen/Qwen4-32B"),
        ("fallback", r"router\,glm, HAIKU", ["router,glm", "haiku"]),
        ("rules", "Explore=LOW haiku", {"Explore": "haiku low"}),
    ],
)
def test_spellings(name, typed, value):
    assert settings.named(name, MAIN).read(typed) == value


@pytest.mark.parametrize(
    ("name", "typed"),
    [("dailyTokens", "1.234"), ("dailyTokens", "1,5M"), ("maxRunning", "0"), ("staleDays", "1.5"),
     ("staleDays", "-1"), ("pin", "hiaku"), ("pin", "opus."),
     ("planPercent", "101"), ("rules", "a=low high"),
     ("pin", "sonet"), ("pin", "none"), ("pin", "haiku,opus"), ("pin", "haiku low"),
     ("rules", "a=lwo"), ("overBudget", "denny"), ("defaultModel", "inherit")],
)  # fmt: skip
def test_ambiguous_or_wrong_values_are_refused(name, typed):
    with pytest.raises(UsageError, match=name):
        settings.named(name, MAIN).read(typed)


def test_saving_keeps_comments_spelling_and_line_ends():
    before = (
        '\ufeff# mine\r\nOff-Action = "MOVE"  # why\r\n'
        'disabledSkills = [\r\n  "a",  # noisy\r\n  "b",\r\n]\r\n'
        '[rules]\r\n# cheap\r\nExplore = "haiku"\r\nPlan = "low"\r\n'
    )
    changes = {"offAction": "deny", "effort": "low", "disabledSkills": ["a", "c"]}
    changes["rules"] = {"Explore": "haiku", "kit:*": "max"}
    after = edited(before.encode(), changes)
    assert config.parse(after) == (changes, [])
    for kept in (b"# mine\r\n", b'Off-Action = "deny"  # why', b"# noisy", b"# cheap"):
        assert kept in after
    assert after.count(b"\n") == after.count(b"\r\n")


@pytest.mark.parametrize(
    "text", [b"opus = true\nefort = 'low'", b"opus = true\nOPUS = false", b"\neffort = 3"]
)
def test_a_bad_key_names_its_line(text):
    assert config.parse(text)[1][0].startswith("line 2: ")


@pytest.mark.parametrize("text", [b"\neffort = low\n", b"\n# caf\xe9", b"\nopus = ["])
def test_broken_syntax_names_its_line(text):
    with pytest.raises(Refusal, match="line 2: "):
        config.parse(text)


@pytest.mark.parametrize(
    "raw",
    ["2026-12-01T00:00:00Z", " 2026/12/1 00:00 utc", "2026-12-01t01:00+01:00", 1796083200,
     1796083200000, "1796083200.0"],
)  # fmt: skip
def test_dates(raw):
    assert read_moment(raw) == 1796083200


def test_dates_with_month_names():
    assert read_moment("3 Nov 2026") == read_moment("november 3, 2026") == read_moment("2026-11-03")


@pytest.mark.parametrize("raw", ['"01/02/2026"', "2026", "true", "null", '"2999-01-01"', "[]"])
def test_one_bad_date_refuses_the_file(raw):
    with pytest.raises(Refusal, match="bad: "):
        read_seed(f'{{"good": "2026-01-01", "bad": {raw}}}'.encode(), 1_800_000_000)


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        *((raw, "$5") for raw in (5, 5.0, "5", "$5", " $ 5.00 ", "5$", "5 USD")),
        *((raw, "$0.50") for raw in (0.5, "0.50", ".5", "$0.5")),
        ("1,000", "$1000"),
        (1e-05, "$0.00001"),
        ("OFF", "off"),
    ],
)
def test_dollars_as_people_write_them(raw, value):
    assert settings.named("dailyCost", MAIN).read(raw) == value


@pytest.mark.parametrize(
    "raw", ["0", -1, "0,50", "5€", "1e3", float("nan"), float("inf"), True, ""]
)
def test_what_is_not_dollars_is_refused(raw):
    with pytest.raises(UsageError, match="dailyCost"):
        settings.named("dailyCost", MAIN).read(raw)


@pytest.mark.parametrize(("raw", "minutes"), [(90, 90), ("5m", 5), ("5 Min", 5), ("2h", 120)])
def test_minutes_as_people_write_them(raw, minutes):
    assert settings.named("maxAgentMinutes", MAIN).read(raw) == minutes
