"""No fault of ours ends DeepSeek Harness, hangs it, or costs a subagent its work."""

import re
import signal
from pathlib import Path

from rig import until
from rig.dsh import READ, subagent


def relay(home):
    (pid,) = home.processes("hooks.relay")
    return pid


def launch_with(home, argv):
    launch = home.path / ".local/share/subagent-models/dsh/launch.js"
    launch.write_text(
        re.sub(r"(?s)RELAY = \[.*?\]\n", f"RELAY = {argv}\n", launch.read_text(), count=1)
    )


def test_the_relay_has_no_key_and_nothing_of_a_projects_env_and_ends_with_the_host(dsh, home):
    home.write(".env", "TZ=Asia/Tokyo\n")
    seen = []

    def look(_):
        for pid in (relay(home), home.daemon_pid()):
            seen.append(Path(f"/proc/{pid}/environ").read_text())

    dsh.play(main=[subagent("w")], w=[look])
    assert len(seen) == 2 and not any("dummy" in each or "Tokyo" in each for each in seen)
    until(lambda: not home.processes("hooks.relay"))


def test_a_killed_relay_or_daemon_costs_nothing(dsh, home, api):
    home.set("pick deepseek-v4-pro low --host dsh", "maxAgentRequests 50")

    def kill_relay(_):
        home.signal(old := relay(home), signal.SIGKILL)
        until(lambda: set(home.processes("hooks.relay")) - {old})
        return READ

    def kill_daemon(_):
        home.signal(home.daemon_pid(), signal.SIGKILL)
        return READ

    steps = kill_relay, kill_daemon, home.then(READ, "effort max --host dsh")
    dsh.play(main=[subagent("w")], w=[*steps])
    assert api.ran("w") == ["pro/low"] * 3 + ["pro/max"]
    assert [entry["requests"] for entry in home.log("end")] == [4]


def test_with_the_daemon_frozen_the_same_policy_holds_and_is_counted_later(dsh, home, api):
    home.set("pick deepseek-v4-pro low --host dsh", "maxAgentRequests 2")
    home.signal(daemon := home.daemon_pid(), signal.SIGSTOP)
    dsh.play(main=[subagent("w")], w=[READ] * 9)
    home.signal(daemon, signal.SIGCONT)
    assert api.ran("w") == ["pro/low"] * 4
    assert "deepseek-v4-pro" in home.cli("usage", "--host", "dsh")
    assert [entry["requests"] for entry in home.log("end")] == [4]


def test_a_frozen_relay_is_replaced(dsh, home, api):
    home.set("effort low", "maxAgentRequests 50")
    freeze = lambda _: (home.signal(relay(home), signal.SIGSTOP), READ)[1]  # noqa: E731
    dsh.play(main=[subagent("w")], w=[freeze, READ])
    assert api.ran("w") == ["flash/low"] * 3 and "w finished" in dsh.heard()


def test_without_its_python_the_main_conversation_goes_on_and_spawns_say_why(dsh, home, api):
    dsh.define_skill("tdd")
    for argv in ('["/no/such/python"]', '["/bin/sh", "-c", "echo rubbish; exit 3"]'):
        launch_with(home, argv)
        assert "main finished" in dsh.play(main=[subagent("w"), READ])
        assert not api.of("w") and "subagent-models doctor" in dsh.heard()
