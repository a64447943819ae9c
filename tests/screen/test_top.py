"""`top` and `status --watch`, in a real pseudo-terminal of 80 by 24."""

import signal

import pytest

from rig import Terminal, until
from rig.plugin import Plugin
from rig.terminal import DOWN, ENTER


@pytest.fixture
def plugin(home):
    plugin = Plugin(home)
    for session in ("aaaa1111", "bbbb2222"):
        plugin.join(session, session, finishes=True)
    return plugin


def top(home):
    return Terminal.running(home, home.executable, "top")


def serve(plugin, session, id, usd):
    plugin.tell(session, "served", agent=id, triedModel="opus", model="opus", input=1500, usd=usd)


def order(terminal, *names):
    return sorted(names, key=terminal.text.index)


def test_it_shows_sorts_filters_and_follows_without_being_asked(home, plugin):
    home.set("dailyCost 10")
    plugin.spawn("aaaa1111", "a1", description="[red]read[/] \x1b[2J日本語")
    plugin.spawn("aaaa1111", "a2", description="child", parent="a1")
    terminal = top(home)
    terminal.see(r"└ \[red\]read\[/\].*opus-5-6 +medium.*\n  └ child")
    plugin.spawn("bbbb2222", "b1", description="spender")
    serve(plugin, "bbbb2222", "b1", 8.5)
    terminal.see(r"spender.* 1.5k +\$8.50 +\$[\d.]+ +<1m")
    terminal.see(
        r"3 subagents running · today 1.5k tokens, est. \$8.50[^█]*█ now\n█{17}░{3} dailyCost"
    )
    terminal.see("warning +dailyCost")
    assert order(terminal, "child", "spender") == ["child", "spender"]
    terminal.press("s")
    terminal.see("cost▾")
    terminal.wait(lambda: order(terminal, "child", "spender") == ["spender", "child"])
    terminal.press("/")
    terminal.see("ilter\n")
    terminal.press("chi", ENTER)
    terminal.see_no("spender")
    terminal.see("└ child")
    plugin.finish("aaaa1111", "a2")
    terminal.see("Nothing matches")
    terminal.press("q")
    assert terminal.process.wait(20) == 0


def test_its_keys_steer(home, plugin):
    plugin.spawn("aaaa1111", "a1", description="worker")
    terminal, binding = top(home), lambda: plugin.bindings["aaaa1111"]["a1"]
    terminal.see("worker")

    def choose(key, title, steps):
        terminal.press(key)
        terminal.see(title)
        terminal.press(DOWN * steps, ENTER)
        terminal.see_no(title)

    terminal.press(DOWN)
    choose("e", "Effort of worker", 1)
    choose("m", "Model of worker", 2)
    terminal.see("worker.* haiku +low")
    assert (binding()["model"], binding()["effort"]) == ("haiku", "low")
    choose("f", "Finish worker", 0)
    terminal.see("finishing: worker")
    terminal.press("p")
    terminal.see("running.* paused")
    assert plugin.spawn("bbbb2222", "b1") is None
    terminal.press("p")
    terminal.see_no("medium paused")
    terminal.press("P")
    terminal.see("aaaa1111 · opus/medium paused")
    assert plugin.spawn("bbbb2222", "b1")


def test_it_scrolls_through_a_thousand_and_outlives_the_daemon(home, plugin):
    for number in range(1000):
        plugin.spawn("aaaa1111", f"a{number}", description=f"task {number}.")
    terminal = top(home)
    terminal.see(r"1,000 subagents running[\s\S]*task 0\.")
    terminal.press("\x1b[F")
    terminal.see(r"task 999\.")
    home.signal(home.daemon_pid(), signal.SIGKILL)
    plugin.finish("aaaa1111", "a999")
    terminal.see("999 subagents running")
    home.cli("stop")
    terminal.see("The daemon is not running")
    home.cli("effort", "low")
    terminal.see(r"999 subagents running[\s\S]*task 998\..* low")


def test_it_needs_a_terminal_and_status_redraws_in_one(home, plugin):
    assert "needs a terminal" in home.cli("top", status=1)
    for number in range(40):
        plugin.spawn("aaaa1111", f"a{number}", description="a long description of what it does")
    terminal = Terminal.running(home, home.executable, "status", "--watch")
    terminal.see(r"^40 subagents running[\s\S]*more lines")
    for number in range(39):
        plugin.finish("aaaa1111", f"a{number}")
    terminal.see(r"^1 subagent running[\s\S]*Daemon.*\s*$")
    assert terminal.text.count("general-purpose") == 1
    assert (
        until(lambda: home.cli("status", "--line"))
        == "◈ 1 running · 0 tokens today · opus/medium\n"
    )
