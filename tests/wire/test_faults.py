"""The policy holds, and no work is lost, when the daemon, the relay or Claude Code fails."""

import os
import signal
import threading

import pytest

from rig import READ, agent, skill, until, workflow


def relay_of(home):
    (pid,) = home.processes("hooks.relay")
    return pid


def break_relay(home):
    home.wrap_relay("exit 1")
    home.tolerates_hook_failures = True


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_the_daemon_fails_mid_run(home, api, fault):
    pids = []

    def strike(request):
        home.cli("haiku", "off", "--session", request.session)
        pids.append(home.daemon_pid())
        os.kill(pids[0], fault)
        return agent("during", model="haiku")

    def recover(_):
        if fault == signal.SIGSTOP:
            os.kill(pids[0], signal.SIGCONT)
        until(lambda: len(home.log("spawn")) == 3 and len(home.agents()) == 1)
        home.set("effort low")
        return READ

    w = [strike, agent("during", model="fable"), recover]
    home.play("--model", "fable", main=[agent("w")], w=w, during=[READ])
    assert api.ran("during") == ["opus/medium"] * 4
    assert api.ran("w") == ["opus/medium"] * 3 + ["opus/low"]
    assert "w finished" in api.of("main")[-1].text
    assert len(home.log("spawn")) == 3
    if fault == signal.SIGSTOP:
        assert [entry.get("offline") for entry in home.log("spawn")] == [None, True, True]
        assert "8  " in home.cli("usage")


def test_a_change_right_after_a_crash_still_reaches_the_next_request(home, api):
    def crash_then_change(_):
        until(lambda: home.log("spawn"))
        os.kill(home.daemon_pid(), signal.SIGKILL)
        home.set("effort low")
        return READ

    home.play(main=[agent("w")], w=[crash_then_change])
    assert api.ran("w") == ["opus/medium", "opus/low"]


def test_a_session_is_governed_when_no_daemon_can_start(home, api):
    home.set("haiku off", "stop")
    home.state.chmod(0o755)
    home.play(main=[agent("w", model="haiku")])
    assert api.ran("w") == ["opus/medium"]


def test_a_session_resumed_under_a_frozen_daemon_has_its_own_values(home, api):
    home.claude("/subagent-models haiku off")
    os.kill(home.daemon_pid(), signal.SIGSTOP)
    home.play("--continue", main=[agent("w", model="haiku")])
    assert api.ran("w") == ["opus/medium"]


def test_a_dead_relay_comes_back_with_its_bindings(home, api):
    home.set("applyToRunning off")

    def kill_relay(_):
        home.set("effort low")
        os.kill(old := relay_of(home), signal.SIGKILL)
        until(lambda: home.processes("hooks.relay") not in ([], [old]) and home.agents())
        return agent("child", model="sonnet")

    home.play(main=[agent("w")], w=[kill_relay, home.then(READ, "apply")])
    assert api.ran("w") == ["opus/medium", "opus/medium", "opus/low"]
    assert api.ran("child") == ["opus/low"]


def test_without_a_relay_spawns_are_refused_with_a_word_on_doctor(home, api):
    home.define_skill("dig", "[[w]]", context="fork")
    break_relay(home)
    home.play(main=[agent("w"), skill("dig"), READ])
    first, second, note = api.of("main")[-1].results
    assert not api.of("w")
    assert "doctor" in first and "doctor" in second and "a note" in note


def test_running_agents_carry_on_when_the_relay_cannot_come_back(home, api):
    gate = home.write("gate", "")
    home.wrap_relay(f'test -e {gate} && exec "$@"')
    home.tolerates_hook_failures = True
    home.define_skill("dig", "[[w]]", context="fork", model="fable")

    def lose_relay(_):
        gate.unlink()
        os.kill(relay_of(home), signal.SIGKILL)
        return agent("refused")

    home.play(main=[skill("dig")], w=[lose_relay, READ])
    assert api.ran("w") == ["opus/medium"] * 3
    assert not api.of("refused") and "doctor" in api.of("w")[-1].results[0]


def test_a_killed_claude_code_leaves_no_ghost_and_no_relay(home, api):
    released = threading.Event()
    api.scripts |= {"main": [agent("w")], "w": [lambda _: released.wait(60) and None]}
    claude = home.start(*home.claude_argv("-p", "[[main]]"))
    claude.stdin.close()
    api.wait_for("w")
    assert len(home.agents()) == 1
    claude.kill()
    until(lambda: not home.processes("hooks.relay") and not home.status()["sessions"])
    released.set()
    assert home.status()["daemon"]["running"] == 0


def test_a_projects_own_python_files_are_never_imported(home, api):
    home.write("msgspec.py", "raise SystemExit(1)")
    home.play(env={"PYTHONPATH": str(home.project)}, main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"]


def test_a_workflow_waits_on_while_its_relay_is_killed(home, api):
    home.set("maxRunning 1")
    seen = []

    def kill_relay(_):
        until(lambda: home.processes("cat\0"))
        os.kill(old := relay_of(home), signal.SIGKILL)
        until(lambda: home.processes("hooks.relay") not in ([], [old]))
        until(lambda: home.status()["sessions"][0]["responding"])
        home.set("effort low")  # acknowledged after the waiting spawn was asked again
        seen.append(len(api.of("w")))

    flow = workflow("await Promise.all(['first', 'w'].map(tag => agent(`[[${tag}]]`)))")
    home.play(main=[flow], first=[kill_relay])
    assert seen == [0] and len(api.of("w")) == 1


TELLS_ON_ABORT = """
import { register as ours } from './mod'
import { command } from './relay'
export const register = on => {
  ours(on)
  on('turn.step', { agentId: /./ }, async function* ($, e, next) {
    const aborted = new Promise(resolve => next.signal.addEventListener('abort', resolve))
    void aborted.then(() => command({ words: ['staleDays', '77'] }))
    return yield* next(e)
  })
}"""


def test_what_an_aborted_hook_has_to_say_still_reaches_the_daemon(home, api):
    home.write(f"{home.plugin}/hooks/odd.ts", TELLS_ON_ABORT)
    home.write(f"{home.plugin}/hooks/hooks.json", '{"modules": ["./odd.ts"]}')
    release = threading.Event()

    def stop(_):
        return "TaskStop", {"task_id": api.wait_for("w").agent}

    def hear(_):
        until(lambda: "77" in home.cli("log").partition("staleDays")[2])

    api.scripts["w"] = [lambda _: release.wait(60) and None]
    home.play("--allowedTools", "TaskStop", main=[agent("w", background=True), stop, hear])
    release.set()
    assert ["staleDays" in each["text"] for each in home.log("change")] == [True]
