"""The lists of turned-off names, against a table of what each entry matches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subagent_models.daemon.policy.layers import stack
from subagent_models.daemon.policy.names import AGENTS, SKILLS, rule_for
from subagent_models.schemas.hosts import MAIN
from subagent_models.schemas.values import Rule

NAMES = {"tdd", "x", "a:tdd", "a:x", "b:tdd"}
FOR_AGENTS = {
    **{name: {name} for name in NAMES},
    "*": NAMES,
    "A:*": {"a:tdd", "a:x"},
    "a:t*": {"a:tdd"},
    "?:tdd": {"a:tdd", "b:tdd"},
    "[bc]:*": {"b:tdd"},
    "t*": {"tdd"},
}
FOR_SKILLS = FOR_AGENTS | {"tdd": {"tdd", "a:tdd", "b:tdd"}, "x": {"x", "a:x"}}
entries = st.sampled_from(sorted(FOR_AGENTS))
switches = st.lists(st.tuples(entries, st.booleans()), max_size=6)
kinds = pytest.mark.parametrize(
    ("naming", "setting", "matched"),
    [(AGENTS, "disabledAgents", FOR_AGENTS), (SKILLS, "disabledSkills", FOR_SKILLS)],
    ids=["agents", "skills"],
)


@kinds
@given(switches, st.lists(entries, max_size=2), entries)
def test_the_last_switch_decides_and_a_project_only_adds(
    naming, setting, matched, typed, project, exempted
):
    disabled, off = [], set()
    for entry, on in typed:
        disabled = naming.switch(disabled, [entry], on)
        off = off - matched[entry] if on else off | matched[entry]
        assert set(filter(naming.off(disabled), NAMES)) == off
    policy = stack(MAIN, {setting: disabled}, {}, {setting: [*project, f"!{exempted}"]})
    (ignored,) = policy.ignored
    tightened = policy.settings.disabled_agents + policy.settings.disabled_skills
    assert set(filter(naming.off(tightened), NAMES)) == off.union(*map(matched.get, project))
    assert ignored.startswith(f"{setting}: entries with ! are ignored")


@pytest.mark.parametrize("entry", sorted(FOR_AGENTS))
def test_a_rule_matches_the_same_names(entry):
    ruled = {
        name
        for name in NAMES
        if rule_for(AGENTS, name, {entry: Rule(None, "low")}, lambda rule: rule.effort)
    }
    assert ruled == FOR_AGENTS[entry]


def test_switching_back_leaves_nothing_behind():
    assert SKILLS.switch(["a:*", "!a:x", "b:*"], ["A:*"], on=True) == ["b:*"]
    assert SKILLS.switch(["tdd", "x"], ["x"], on=True) == ["tdd"]
    assert AGENTS.switch(["a:*", "!a:x", "x"], ["*"], on=True) == []


def test_a_pattern_that_would_backtrack_for_ever_and_long_lists():
    assert not SKILLS.off(["*a" * 120 + "b"])("a" * 256)
    many = [f"kit:s{number}" for number in range(2000)]
    project = {"disabledSkills": [f"{name}*" for name in many]}
    stack(MAIN, {"disabledSkills": [f"!{name}" for name in many]}, {}, project)
    assert SKILLS.switch(SKILLS.switch_off_exactly([], many, many), many, on=True) == []


def test_an_exemption_beats_a_short_name_in_either_order_but_not_a_projects():
    assert not SKILLS.off(["!kit:tdd", "tdd"])("kit:tdd")
    tight = stack(MAIN, {"disabledSkills": ["!kit:tdd", "tdd"]}, {}, {"disabledSkills": ["tdd"]})
    assert SKILLS.off(tight.settings.disabled_skills)("kit:tdd")
