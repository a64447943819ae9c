"""Properties of the pure policy, over arbitrary settings and spawns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.policy import IDS, session_with, start
from subagent_models.daemon.policy import names
from subagent_models.daemon.policy.catalogue import Catalogue
from subagent_models.daemon.policy.fallback import fault_in
from subagent_models.daemon.policy.layers import stack
from subagent_models.daemon.policy.roster import MAX_FINISHED
from subagent_models.schemas import messages as m
from subagent_models.schemas.environment import Environment
from subagent_models.schemas.hosts import MAIN

FAMILIES, LEVELS, EFFORTS = MAIN.aliases, MAIN.levels, ("inherit", *MAIN.levels)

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


def family(model):
    return next((name for name in FAMILIES if name in model), "otherModels")


def allowed(values, model):
    """By the manual, from the values alone."""
    built_in = {"opus": True, "sonnet": False, "haiku": True, "fable": False, "otherModels": True}
    is_default = family(model) == values.get("defaultModel", "opus")
    return is_default or (built_in | values)[family(model)]


def may_stay(values, spawn, model):
    """It only inherits this model, which the user never turned off, and the default is dearer."""
    defined = spawn.definition and spawn.definition.model
    price = ["haiku", "sonnet", "opus", "fable", "otherModels"].index
    is_cheaper = price(family(model)) < price(values.get("defaultModel", "opus"))
    is_parents = not spawn.model and not defined and family(model) == family(spawn.parent_model)
    return is_parents and is_cheaper and family(model) not in values


@given(settings, spawns, st.integers(0, 5), models)
def test_no_binding_is_on_a_turned_off_model(values, spawn, tokens, failing):
    session = session_with(values)
    load = m.Load(tokens_today=tokens, cooling={failing: m.Cooldown(1, [])})
    if binding := start(session, spawn, load):
        assert allowed(values, binding.model) or may_stay(values, spawn, binding.model)


@given(settings, spawns, models)
def test_a_host_that_ignores_the_verdict_is_overruled_at_the_step(values, spawn, host_model):
    if binding := start(session_with(values), spawn, host_model=host_model):
        is_only_a_preference = family(binding.model) not in values and not spawn.model
        assert allowed(values, binding.model) or is_only_a_preference


@given(settings, spawns, st.sampled_from(["API Error: 404", "API Error: 529"]))
def test_failures_end_and_never_lead_to_a_model_that_the_user_turned_off(values, spawn, error):
    session, tried = session_with(values), []
    binding = start(session, spawn)
    while binding:
        assert allowed(values, binding.model) or family(binding.model) not in values
        tried.append(binding.model)
        assert len(tried) < 10
        binding = session.answer(m.Failed(binding.id, error, list(tried)), m.Load()).binding


@given(settings, st.sampled_from(list(IDS.values())))
def test_one_that_only_inherits_is_never_raised_unless_the_user_says_so(values, parent):
    values = {name: value for name, value in values.items() if name != family(parent)}
    spawn = m.Spawn("t", "t", parent, definition=m.Definition())
    binding = start(session_with(values | {"rules": {}}), spawn)
    price = ["haiku", "sonnet", "opus", "fable"].index
    assert price(family(binding.model)) <= price(family(parent))


@given(settings, settings, spawns)
def test_apply_leaves_nothing_on_a_turned_off_model_or_over_the_ceiling(before, after, spawn):
    session = session_with(before)
    if binding := start(session, spawn):
        session.follow(session.seat, stack(MAIN, after, {}, {}))
        session.apply(session.seat, m.Load())
        ceiling = after.get("maxEffort", "off")
        assert allowed(after, binding.model) or family(binding.model) not in after
        assert ceiling == "off" or LEVELS.index(binding.effort) <= LEVELS.index(ceiling)


@given(settings, spawns)
def test_an_allowed_model_is_left_exactly_as_it_is(values, spawn):
    session = session_with(values | {"rules": {}})
    if spawn.model and allowed(values, spawn.model):
        assert session.answer(spawn, m.Load()).model is None


@given(settings, spawns, models)
def test_a_pin_beats_everything_but_a_budget(values, spawn, pin):
    binding = start(session_with(values | {"pin": pin}), spawn)
    assert family(binding.model) == family(pin)


@given(st.integers(1, 5), st.lists(spawns, max_size=8))
def test_limits_are_exact_however_spawns_interleave(most, racing):
    for limit in ("maxRunning", "maxSpawns"):
        session = session_with({limit: most})
        verdicts = [session.answer(spawn, m.Load(running=session.slots)) for spawn in racing]
        assert sum(not (each.deny or each.wait) for each in verdicts) == min(most, len(racing))


@given(settings, settings)
def test_a_project_never_loosens(defaults, project):
    free, tight = stack(MAIN, defaults, {}, {}), stack(MAIN, defaults, {}, project)
    for model in ("opus", "haiku", "fable", "gateway-x"):
        assert allowed(tight.values, model) <= allowed(defaults, model)
    most = free.values["maxRunning"]
    assert most == "off" or tight.values["maxRunning"] <= most
    assert tight.rules == free.rules
    free, tight = free.settings, tight.settings
    for skill in ("tdd", "a:tdd", "b:tdd", "x"):
        was_off = names.SKILLS.off(free.disabled_skills)(skill)
        assert names.SKILLS.off(tight.disabled_skills)(skill) >= was_off
    order = (*LEVELS, "off")
    assert order.index(tight.max_effort) <= order.index(free.max_effort)


@given(settings, settings, spawns)
def test_a_project_makes_no_subagent_dearer(defaults, project, spawn):
    """Turning a model off is left out, as that sends its subagents to the user's own default."""
    project = {name: value for name, value in project.items() if value is not False}
    free, tight = session_with(defaults), session_with(defaults)
    tight.follow(tight.seat, stack(MAIN, defaults, {}, project))
    without, within = start(free, spawn), start(tight, spawn)
    if without and within:
        prices = "haiku", "sonnet", "opus", "fable", "otherModels"
        assert prices.index(family(within.model)) <= prices.index(family(without.model))
        assert LEVELS.index(within.effort) <= LEVELS.index(without.effort)


def test_a_project_that_turns_off_the_default_model_gets_a_cheaper_one():
    assert stack(MAIN, {"fable": True}, {}, {"opus": False}).settings.default_model == "haiku"
    tight = stack(MAIN, {"fable": True}, {}, {"opus": False, "haiku": False})
    assert tight.settings.default_model == "opus" and "no cheaper model" in tight.ignored[0]


@given(skills, st.sampled_from(["tdd", "a:tdd", "B:TDD"]), st.booleans())
def test_switching_a_skill_takes_effect_and_spares_the_others(disabled, name, on):
    is_off = names.SKILLS.off(names.SKILLS.switch(disabled, [name], on))
    assert is_off(name) != on
    for other in {"a:tdd", "b:tdd", "x"} - {name.lower()} if ":" in name else {"x"}:
        assert is_off(other) == names.SKILLS.off(disabled)(other)


def test_turning_off_a_stale_skill_spares_its_namesake():
    is_off = names.SKILLS.off(names.SKILLS.switch_off_exactly([], ["tdd"], ["tdd", "kit:tdd"]))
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
    assert Catalogue(MAIN, environment).families(model) == [family]


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        ("API Error: Request rejected (429) · no", "limited or down"),
        ("API Error: Repeated 529 Overloaded errors", "limited or down"),
        ("You've hit your weekly limit · resets 9am", "limited or down"),
        ("Opus is experiencing high load, please use /model", "limited or down"),
        ("Request timed out", "limited or down"),
        ("Claude Opus is not available with the Claude Pro plan.", "not served"),
        ("API Error: 400 The model `x` does not exist", "not served"),
        ("Prompt is too long", "too small"),
        ("API Error: 400 messages.429.content: too long", None),
        ("Unable to connect to API (ECONNREFUSED)", None),
        ("Not logged in · Please run /login", None),
        ("Image was too large", None),
    ],
)
def test_faults(error, fault):
    assert fault_in(MAIN, error) == fault


def test_the_child_of_the_only_slots_holder_is_refused_where_others_wait_and_a_wake_passes():
    session, full = session_with({"maxRunning": 1}), m.Load(running=1)
    start(session, m.Spawn("p", "t", "opus"))
    assert session.answer(m.Spawn("a", "t", "opus", workflow=True), full).wait
    assert session.answer(m.Spawn("b", "t", "opus", workflow=True, parent="p"), full).deny
    assert session.answer(m.Spawn("c", "t", "opus", resume="r"), full).wait
    assert session.answer(m.Spawn("d", "t", "opus", resume="r", wake=True), full) == m.Verdict()


def test_finished_subagents_are_let_go_and_running_ones_never():
    session = session_with({})
    for number in range(MAX_FINISHED + 50):
        start(session, m.Spawn(str(number), "t", "opus"))
        if number:
            session.take(m.Done(str(number)))
    assert len(session.agents) <= MAX_FINISHED + 1 and "0" in session.agents
