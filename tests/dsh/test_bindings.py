"""Models and efforts, on the wire of the real DeepSeek Harness."""

import json
import signal

import pytest

from rig import Fail, until
from rig.dsh import FLASH, PRO, READ, fork, resume, subagent, workflow

ON_PRO = "{provider: 'deepseek-official', model: 'deepseek-v4-pro'}"
PLAIN = {"id": "plain-1", "reasoningEfforts": False}


def test_by_default_every_request_is_what_it_would_be_without_us(dsh, home, api):
    def run():
        api.requests.clear()
        flow = workflow(f"return await agent('[[flow]]', {ON_PRO})")
        dsh.play(main=[flow, [subagent("w"), fork("f")]], w=[READ])
        keys = "model", "thinking", "output_config", "max_tokens", "system"
        return {
            tag: [[r.body.get(key) for key in keys] for r in api.of(tag)]
            for tag in ("w", "f", "flow")
        }

    home.set("pin haiku", "fable on", "rule * haiku low", "fallback opus", "overBudget haiku")
    ours = run()
    assert api.ran("w") == ["flash/high"] * 2 and api.ran("flow") == ["pro/high"]
    assert len(home.log("spawn")) == 3
    dsh.patches.unlink()
    assert run() == ours


def test_a_pick_binds_calls_forks_workflows_and_descendants_but_not_the_main(dsh, home, api):
    home.set("pick deepseek-v4-pro low --host dsh")
    asks = "{provider: 'deepseek-official', model: 'deepseek-flash'}"
    flow = workflow(f"return await agent('[[flow]]', {asks})")
    dsh.play(main=[[subagent("w"), fork("f")], flow], w=[subagent("deep")])
    for tag in ("w", "f", "flow", "deep"):
        assert set(api.ran(tag)) == {"pro/low"}, tag
        assert all("deepseek-v4-pro" in r.system and "flash" not in r.system for r in api.of(tag))
    assert set(api.ran("main")) == {"flash/high"}
    assert "flow finished" in dsh.heard() and "f finished" in dsh.heard()
    assert {e["type"] for e in home.log("spawn")} == {"subagent", "subagent_fork", "workflow"}
    assert not any(entry.get("differs") for entry in home.log("served"))


def test_a_descendant_takes_the_latest_pick_and_a_running_one_keeps_its_model(dsh, home, api):
    home.set("pin deepseek-v4-pro --host dsh")
    dsh.play(main=[subagent("w")], w=[home.then(subagent("deep"), "pick flash max --host dsh")])
    assert api.ran("w")[:2] == ["pro/high", "pro/max"]
    assert api.ran("deep") == ["flash/max"]


def test_a_dropped_effort_is_not_passed_on_by_a_parent(dsh, home, api):
    home.set("effort max")
    dsh.play(main=[subagent("w")], w=[home.then(subagent("deep"), "effort inherit")])
    assert api.ran("deep") == ["flash/high"]


def test_an_effort_reaches_the_next_request_as_the_nearest_level(dsh, home, api):
    changes = "medium", "no-thinking --host dsh", "xhigh --host dsh", "inherit --host dsh"
    seen = []
    steps = [home.then(READ, f"effort {each}") for each in changes]
    steps.insert(1, lambda _: READ)
    steps.insert(2, lambda _: (seen.extend(home.agents()), READ)[1])
    dsh.play(main=[subagent("w")], w=[home.then(READ, "effort max"), *steps])
    efforts = [request.effort for request in api.of("w")]
    assert efforts == ["high", "max", "low", "low", "low", "off", "high", "high"]
    assert [(a["effort"], a["sentEffort"], a["effortState"]) for a in seen] == [
        ("medium", "low", "ok")
    ]
    assert "Carry on" not in dsh.heard("w") and not any(e.get("differs") for e in home.log())


def test_without_apply_to_running_an_effort_waits_for_apply(dsh, home, api):
    home.set("applyToRunning off")
    dsh.play(main=[subagent("w")], w=[home.then(READ, "effort low"), home.then(READ, "apply")])
    assert api.ran("w") == ["flash/high", "flash/high", "flash/low"]


def test_one_subagent_is_given_its_own_model_and_effort(dsh, home, api):
    def steer(request):
        id = request.dsh_agent[:8]
        home.set(f"model pro --agent {id}", f"effort no-thinking --agent {id}")
        return READ

    dsh.play(main=[subagent("w")], w=[steer])
    assert api.ran("w") == ["flash/high", "pro/off"]
    assert "deepseek-v4-pro" in api.of("w")[1].system


def test_a_ceiling_covers_a_models_own_default(dsh, home, api):
    home.set("maxEffort low")
    dsh.play(main=[workflow(f"return await agent('[[flow]]', {ON_PRO})")])
    assert api.ran("flow") == ["pro/low"]


def test_rules_match_the_tool_and_one_without_a_model_holds_in_both_hosts(dsh, home, api):
    home.set("rule subagent_fork max", "rule workflow deepseek-v4-pro low --host dsh")
    dsh.play(main=[[subagent("w"), fork("f")], workflow("return await agent('[[flow]]')")])
    assert [api.ran(tag) for tag in ("w", "f", "flow")] == [
        ["flash/high"],
        ["flash/max"],
        ["pro/low"],
    ]


def test_types_profiles_listings_and_pin_parent_hold_here_too(dsh, home, api):
    dsh.define_skill("tdd")
    home.set("pin parent --type workflow --host dsh")
    home.set("skillListing off --type subagent", "maxEffort max --type subagent_fork")
    home.env["SUBAGENT_MODELS_PROFILE"] = "thrifty"
    dsh.play(main=[[subagent("w"), fork("f")], workflow(f"return agent('[[flow]]', {ON_PRO})")])
    assert api.ran("w") == api.ran("f") == api.ran("flow") == ["flash/low"]
    assert ["`tdd`" in dsh.heard(tag) for tag in ("main", "w", "flow")] == [True, False, True]


def test_a_binding_survives_a_restart_of_the_host_and_of_the_daemon(dsh, home, api):
    def pick(request):
        until(lambda: home.status()["sessions"])
        home.set(f"pick pro low --session {request.dsh_agent.removeprefix('session-')[:8]}")
        return subagent("w")

    dsh.define_skill("tdd")  # its listing makes the conversation join
    home.set("explain")
    dsh.play(main=[pick])
    home.set(f"pin off --session {dsh.root}")
    home.signal(home.daemon_pid(), signal.SIGKILL)
    dsh.play("--session-id", dsh.root, tag="later", later=[resume("more"), subagent("new")])
    assert api.ran("w") == api.ran("more") == ["pro/low"]
    assert "deepseek-v4-pro" in api.of("more")[0].system
    assert api.ran("new") == ["flash/low"]
    assert [entry["type"] for entry in home.log("resume")] == ["subagent"]


def test_a_turned_off_model_is_replaced_or_refused(dsh, home, api):
    home.set("deepseek-v4-pro off --host dsh")
    flow = workflow(f"return await agent('[[flow]]', {ON_PRO})")
    dsh.play(main=[flow, home.then(subagent("w"), "model flash off --host dsh")])
    assert api.ran("flow") == ["flash/high"] and not api.of("w")
    assert f"{FLASH} is turned off for subagents" in dsh.heard()
    assert set(api.ran("main")) == {"flash/high"}


@pytest.mark.parametrize("folder", [".dsh", ".claude"])
def test_a_project_tightens_and_never_raises_the_bill(dsh, home, api, folder):
    text = 'maxEffort = "low"\n[dsh]\npin = "pro"\n'
    path = home.write(f"{folder}/subagent-models.toml", text)

    def tighten(_):
        api.wait_for("w")
        path.write_text(f'{text}disabledModels = ["flash"]')
        home.set("explain --host dsh")
        until(lambda: home.status()["sessions"][0]["values"]["disabledModels"])
        return subagent("late")

    dsh.play(main=[subagent("w"), tighten])
    assert api.ran("w") == ["flash/low"] and not api.of("late")


def test_a_third_partys_model_without_efforts_gets_none(dsh, home, api):
    dsh.add_provider("lab", PLAIN)
    home.set("pin plain --host dsh", "effort max")
    dsh.play(main=[subagent("w")], w=[READ])
    assert api.ran("w") == ["plain-1/None"] * 2 and "w finished" in dsh.heard()
    assert "lab/plain-1" in home.cli("models", "--host", "dsh")


def test_a_model_that_takes_effort_only_with_input_is_given_some(dsh, home, api):
    dsh.add_provider("anthropic", {"id": "claude-opus-5-5"}, api=None)
    home.set("pick opus-5-5 low --host dsh")
    dsh.play(main=[subagent("w")], w=[READ, home.then(READ, "effort max --host dsh"), READ])
    assert api.ran("w") == ["opus/low", "opus/low", "opus/max", "opus/max"]
    assert dsh.heard("w").count("Carry on") == 1


def test_a_model_that_the_host_does_not_list_fails_no_subagent(dsh, home, api):
    home.write("../.config/subagent-models/config.toml", '[dsh]\npin = "gone/model"')
    problems = []
    look = lambda _: problems.extend(home.status()["sessions"][0]["problems"])  # noqa: E731
    unlisted = "{provider: 'deepseek-official', model: 'deepseek-next'}"
    home.set("effort medium")
    dsh.play(main=[subagent("w"), workflow(f"return agent('[[flow]]', {unlisted})")], w=[look])
    assert api.ran("w") == ["flash/low"] and api.ran("flow") == ["deepseek-next/low"]
    assert "pin is passed over" in problems[0] and PRO in problems[0]


@pytest.mark.parametrize("status", [429, 529, 404, 402])
def test_a_fallback_carries_on_with_the_history_and_a_true_system_prompt(dsh, home, api, status):
    dsh.add_provider("lab", PLAIN)
    home.set("fallback deepseek-v4-pro,plain --host dsh", "effort max")
    fail = lambda request: READ if request.model == "plain-1" else Fail(status)  # noqa: E731
    dsh.play(main=[subagent("w")], w=[["Found a clue.", READ], fail])
    assert api.ran("w") == ["flash/max", "flash/max", "pro/max", "plain-1/None", "plain-1/None"]
    assert all(request.model in request.system for request in api.of("w"))
    assert "Found a clue." in dsh.heard("w") and "w finished" in dsh.heard()
    assert [entry["requests"] for entry in home.log("end")] == [3]


@pytest.mark.parametrize("status", [400, 401, 500])
def test_our_own_move_is_undone_if_it_fails(dsh, home, api, status):
    dsh.add_provider("lab", PLAIN)
    home.set("pin plain --host dsh")
    dsh.play(main=[subagent("w")], w=[lambda r: Fail(status) if "plain" in r.model else "Done."])
    assert api.ran("w") == ["plain-1/None", "flash/high"] and "Done." in dsh.heard()


def test_a_failure_with_nowhere_to_go_ends_as_it_would_have(dsh, home, api):
    home.set("fallback deepseek-v4-pro --host dsh")
    dsh.play(main=[subagent("w")], w=[Fail(400)])
    assert api.ran("w") == ["flash/high"] and "failed before it finished" in dsh.heard()
    assert [entry["ending"] for entry in home.log("end")] == ["failed"]


def test_a_compaction_follows_the_binding_and_is_counted(dsh, home, api):
    home.set("pick deepseek-v4-pro low --host dsh")
    home.write("long.txt", "".join(f"line {n} of a long file\n" for n in range(300)))
    summaries = []

    def overflow(request):
        if "compaction engine" in json.dumps(request.messages[-1]):
            summaries.append(request)
            return "A summary."
        too_long = Fail(400, "This model's maximum context length is 10 tokens.")
        return None if summaries else too_long

    read = "read", {"file_path": "long.txt"}
    first = lambda request: overflow(request) if request.step or summaries else read  # noqa: E731
    dsh.play(
        main=[subagent("w")],
        w=[first, lambda r: overflow(r) if "engine" in r.text else read, overflow],
    )
    assert [f"{each.family}/{each.effort}" for each in summaries] == ["pro/low"]
    (end,) = home.log("end")
    assert (end["ending"], end["requests"], end["tokens"]) == ("completed", 3, 440)
