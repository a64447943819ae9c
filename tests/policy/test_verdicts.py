"""Properties of the pure policy, over arbitrary settings and spawns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subagent_models.daemon.policy import names
from subagent_models.daemon.policy.families import families_of, is_allowed
from subagent_models.daemon.policy.layers import stack
from subagent_models.daemon.policy.models import is_passing_fault
from subagent_models.daemon.policy.session import MAX_FINISHED, Session
from subagent_models.schemas import messages as m
from subagent_models.schemas.environment import Environment
from subagent_models.schemas.values import EFFORTS, FAMILIES, LEVELS

IDS = {family: f"claude-{family}-5-6" for family in FAMILIES}
models = st.sampled_from([*FAMILIES, *IDS.values(), "claude-sonnet-4-5[1m]", "gateway-x"])
types = st.sampled_from(["general-purpose", "Explore", "kit:a"])
skills = st.lists(st.sampled_from(["tdd", "a:tdd", "!a:tdd", "b:tdd", "x"]), unique=True)
limits = st.just("off") | st.integers(1, 4)
settings = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys((*FAMILIES, "otherModels", "applyToRunning"), st.booleans()),
        "defaultModel": st.sampled_from(FAMILIES),
        "effort": st.sampled_from(EFFORTS),
        "maxEffort": st.sampled_from(("off", *LEVELS)),
        "offAction": st.sampled_from(("move", "deny")),
        "rules": st.dictionaries(types | st.just("*"), models | st.sampled_from(EFFORTS)),
        "overBudget": st.just("deny") | models,
        "fallback": st.lists(models, max_size=2),
        "disabledSkills": skills,
        "maxRunning": limits,
        "dailyTokens": limits,
    },
)
spawns = st.builds(
    m.Spawn,
    ticket=st.uuids().map(str),
    type=types,
    parent_model=st.sampled_from(list(IDS.values())),
    definition=st.none() | st.builds(m.Definition, st.none() | models),
    model=st.none() | models,
    effort=st.none() | st.sampled_from(LEVELS),
)


def session_with(values, environment=None):
    return Session(stack(values, {}, {})[0], environment or Environment())


def start(session, spawn, load=None, host_model=None):
    """The binding that a spawn ends with. `host_model` is a host that ignores the verdict."""
    load = load or m.Load(running=session.slots)
    verdict = session.answer(spawn, load)
    if verdict.deny:
        return None
    defined = spawn.definition and spawn.definition.model
    model = host_model or verdict.model or spawn.model or defined or spawn.parent_model
    model = IDS.get(model, model)
    session.take(m.Started(spawn.ticket, spawn.ticket, model))
    return session.answer(m.Step(spawn.ticket, model, spawn.effort or "high", True), load).binding


def allowed(session, model):
    return is_allowed(model, session.policy.settings, Environment())


@given(settings, spawns, st.none() | models, st.integers(0, 5), models)
def test_no_binding_is_on_a_turned_off_model(values, spawn, host_model, tokens, failing):
    session = session_with(values)
    load = m.Load(tokens_today=tokens, cooling={failing: m.Cooldown(1, ["fable", "haiku"])})
    if binding := start(session, spawn, load, host_model):
        assert allowed(session, binding.model)
        session.answer(m.Failed(binding.id, "429", [binding.model]), load)
        assert allowed(session, binding.model)


@given(settings, settings, spawns)
def test_apply_leaves_nothing_on_a_turned_off_model_or_over_the_ceiling(before, after, spawn):
    session = session_with(before)
    if binding := start(session, spawn):
        session.follow(stack(after, {}, {})[0])
        session.apply()
        ceiling = session.policy.settings.max_effort
        assert allowed(session, binding.model)
        assert ceiling == "off" or LEVELS.index(binding.effort) <= LEVELS.index(ceiling)


@given(settings, spawns)
def test_an_allowed_model_is_left_exactly_as_it_is(values, spawn):
    session = session_with(values | {"rules": {}})
    if spawn.model and allowed(session, spawn.model):
        assert session.answer(spawn, m.Load()).model is None


@given(settings, spawns, models)
def test_a_pin_beats_everything_but_a_budget(values, spawn, pin):
    binding = start(session_with(values | {"pin": pin}), spawn)
    assert families_of(binding.model, Environment()) == families_of(pin, Environment())


@given(st.integers(1, 5), st.lists(spawns, max_size=8))
def test_limits_are_exact_however_spawns_interleave(most, racing):
    for limit in ("maxRunning", "maxSpawns"):
        session = session_with({limit: most})
        verdicts = [session.answer(spawn, m.Load(running=session.slots)) for spawn in racing]
        assert sum(not verdict.deny for verdict in verdicts) == min(most, len(racing))


@given(settings, settings)
def test_a_project_never_loosens(defaults, project):
    free, tight = stack(defaults, {}, {})[0].settings, stack(defaults, {}, project)[0].settings
    for model in (*FAMILIES, "gateway-x"):
        assert is_allowed(model, tight, Environment()) <= is_allowed(model, free, Environment())
    for skill in ("tdd", "a:tdd", "b:tdd", "x"):
        was_off = names.off_skills(free.disabled_skills)(skill)
        assert names.off_skills(tight.disabled_skills)(skill) >= was_off
    order = (*LEVELS, "off")
    assert order.index(tight.max_effort) <= order.index(free.max_effort)
    assert free.max_running == "off" or tight.max_running <= free.max_running
    assert (tight.effort, tight.rules, tight.fallback) == (free.effort, free.rules, free.fallback)


def test_a_project_that_turns_off_the_default_model_gets_a_cheaper_one():
    assert stack({"fable": True}, {}, {"opus": False})[0].settings.default_model == "haiku"
    policy, (ignored,) = stack({"fable": True}, {}, {"opus": False, "haiku": False})
    assert policy.settings.default_model == "opus" and "no cheaper model" in ignored


@given(skills, st.sampled_from(["tdd", "a:tdd", "B:TDD"]), st.booleans())
def test_switching_a_skill_takes_effect_and_spares_the_others(disabled, name, on):
    is_off = names.off_skills(names.switch_skills(disabled, [name], on))
    assert is_off(name) != on
    for other in {"a:tdd", "b:tdd", "x"} - {name.lower()} if ":" in name else {"x"}:
        assert is_off(other) == names.off_skills(disabled)(other)


def test_turning_off_a_stale_skill_spares_its_namesake():
    is_off = names.off_skills(names.switch_off_exactly([], ["tdd"], ["tdd", "kit:tdd"]))
    assert (is_off("tdd"), is_off("kit:tdd")) == (True, False)


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("claude-3-5-haiku-20241022", "haiku"),
        ("Opus[1m]", "opus"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-fable-5-2-v1:0",
            "fable",
        ),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/abc", "sonnet"),
        ("haiku", "fable"),
        ("octopus-9", "otherModels"),
    ],
)
def test_families(model, family):
    profile = "arn:aws:bedrock:us-east-1:1:application-inference-profile/abc"
    environment = Environment({"sonnet": profile, "haiku": "claude-fable-5-2"})
    assert families_of(model, environment) == [family]


@pytest.mark.parametrize(
    ("error", "passes"),
    [
        ("API Error: Request rejected (429) · no", True),
        ("API Error: Repeated 529 Overloaded errors", True),
        ("You've hit your weekly limit · resets 9am", True),
        ("API Error: 400 messages.429.content: too long", False),
        ("Prompt is too long", False),
    ],
)
def test_only_rate_limits_and_overloads_are_passing_faults(error, passes):
    assert is_passing_fault(error) == passes


def test_a_nested_workflow_is_refused_where_a_top_level_one_waits_and_a_wake_passes():
    session, full = session_with({"maxRunning": 1}), m.Load(running=1)
    assert session.answer(m.Spawn("a", "t", "opus", workflow=True), full).wait
    assert session.answer(m.Spawn("b", "t", "opus", workflow=True, parent="p"), full).deny
    assert session.answer(m.Spawn("c", "t", "opus", resume="r"), full).deny
    assert session.answer(m.Spawn("d", "t", "opus", resume="r", wake=True), full) == m.Verdict()


def test_finished_subagents_are_let_go_and_running_ones_never():
    session = session_with({})
    for number in range(MAX_FINISHED + 50):
        start(session, m.Spawn(str(number), "t", "opus"))
        if number:
            session.take(m.Done(str(number)))
    assert len(session.agents) <= MAX_FINISHED + 1 and "0" in session.agents
