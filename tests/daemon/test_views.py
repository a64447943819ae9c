"""Layout rules, which are all worked out in Python."""

import msgspec

from subagent_models.daemon.policy.layers import stack
from subagent_models.daemon.policy.seat import Seat
from subagent_models.daemon.policy.session import Session
from subagent_models.daemon.views.bar import draw
from subagent_models.daemon.views.screen import Facts, Screen
from subagent_models.schemas.grammar import parse
from subagent_models.schemas.hosts import MAIN
from subagent_models.schemas.messages import Load
from subagent_models.schemas.text import width
from subagent_models.schemas.views import Button, Field, Menu

NOW, DAY = 1_800_000_000, 86400


def view(skills=(), values=None, differs=False, teammate=None, **screen):
    skills = skills if isinstance(skills, dict) else dict.fromkeys(skills, 0)
    seat = Seat(MAIN, stack(MAIN, values or {}, {}, {}))
    facts = Facts(
        Session(), seat, differs, [], teammate, list, lambda: skills, lambda: Load(now=NOW)
    )
    return draw(Screen(**{"is_open": True, "panel": "skills", **screen}), facts)


def items(rows):
    return [i for row in rows for cell in row.cells for i in (*cell.items, cell.end) if i]


def texts(rows):
    return [item.text.strip() for item in items(rows) if not isinstance(item, Menu | Field)]


def many(count):
    return [f"kit:s{number:03}" for number in range(count)]


def test_the_pill():
    assert view(is_open=False).pill.text == "◈ opus/medium ▴"
    pinned = view(values={"pin": "fable", "effort": "low"}, differs=True, is_open=False)
    assert (pinned.pill.text, pinned.bar, pinned.panel) == ("◈ fable/low* ▴", [], None)


def test_every_row_of_the_bar_fills_four_columns():
    assert {sum(cell.span for cell in row.cells) for row in view(more=True).bar} == {4}


def test_every_control_has_its_own_key_and_sends_a_valid_command():
    drawn = view(["--odd", "a b", *many(3)], more=True)
    controls = [i for i in items(drawn.bar + drawn.panel.rows) if isinstance(i, Button | Menu)]
    assert len({control.key for control in controls}) == len(controls)
    for control in controls:
        for each in getattr(control, "options", [control]):
            assert not parse(each.words).verb.local


def test_past_sixteen_a_list_opens_in_a_pane_and_a_group_starts_folded():
    short, long = view(many(16), panel=None), view(many(17), panel=None)
    assert "skills ▴" in texts(short.bar) and "skills ▸" in texts(long.bar)
    short, long = view(many(16)).panel, view(many(17)).panel
    assert (short.in_pane, long.in_pane) == (False, True)
    assert "s015" in texts(short.rows) and texts(long.rows)[-2:] == ["▸ KIT 17", "on"]


def test_a_group_opens_forty_rows_at_a_time():
    shown = texts(view(many(100), shown={("skills", "kit"): 40}).panel.rows)
    assert "s039" in shown and "s040" not in shown and shown[-1] == "show more (60)"


def test_names_are_shortened_measured_and_made_harmless():
    rows = view(["a" * 60 + "-tail", "日本語" * 20, "bad\x1b[2J\u202e"]).panel.rows
    long, bad, wide = (cell.items[1].text for cell in rows[-1].cells)
    assert width(long) == 44 and long.endswith("-tail") and "…" in long
    assert width(wide) <= 44 and bad == "bad\ufffd[2J\ufffd"
    assert rows[-1].width == 44 + len("●  [ off ]")


def test_sorting_by_recent_use():
    used = {"new": NOW - DAY, "newer": NOW - 60, "old": NOW - 30 * DAY, "never": 0}
    rows = view(used, {"staleDays": 21}, by_recency=True).panel.rows
    assert [text for text in texts(rows)[5:] if text not in ("●", "on")] == [
        "turn off unused 21d+ (1)",
        *("▾ USED IN THE LAST 21 DAYS 2", "newer", "1m", "new", "1d"),
        *("▾ UNUSED 21+ DAYS 1", "old", "30d"),
        *("▾ NEVER SEEN 1", "never", "never"),
    ]
    (menu,) = (item for item in items(rows) if isinstance(item, Menu))
    assert (menu.value, [o.value for o in menu.options]) == ("21d", ["14d", "21d", "28d", "56d"])


def test_a_panel_follows_patterns_and_exemptions():
    rows = view(["a:x", "a:y", "b:x"], {"disabledSkills": ["a:*", "!a:y"]}).panel.rows
    switches = [
        i.words[-2:] for i in items(rows) if isinstance(i, Button) and i.words[0] == "skill"
    ]
    assert switches == [
        ["a:*", "off"],
        ["a:x", "on"],
        ["a:y", "off"],
        ["b:*", "off"],
        ["b:x", "off"],
    ]


def test_a_teammate_or_a_viewed_subagent_gets_nothing_to_change():
    for drawn in (view(teammate="mate@team"), view(viewing="a1")):
        assert drawn.panel is None
        assert [i.words for i in items(drawn.bar) if isinstance(i, Button)] == [["bar"]]
        assert b'"menu"' not in msgspec.json.encode(drawn)
