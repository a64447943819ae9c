"""What the product adds to the real Claude Code."""

import json
import re
import shutil
import statistics
from pathlib import Path

from rig import READ, Terminal, agent

from .load import echo_server
from .measure import HERE, ratio, row, side_by_side, timed, under

REWRITER = """export const register = on => {
  on('agent.spawn', ($, e, next) => next({ ...e, model: 'opus' }))
  on('turn.step', async function* ($, e, next) {
    return yield* next(e.agentId ? { ...e, effort: 'medium' } : e)
  })
}"""
ONE_SHOT = "import json, sys; print(json.dumps({**json.load(sys.stdin), 'model': 'opus'}))"


def _run(home, prompt, *flags):
    done = home.run(*home.claude_argv("-p", prompt, *flags, mod=False))
    assert done.returncode == 0, done
    return done.stdout


def verdict(home):
    copy = Path(shutil.copytree(home.plugin, home.path / "timed"))
    shutil.copy(HERE / "timing.ts", copy / "hooks")
    (copy / "hooks/hooks.json").write_text('{"modules": ["./timing.ts"]}')
    home.define_skill("time")
    echo = [home.python, str(HERE / "echo.py"), "child", echo_server(home)]
    given = json.dumps({"echo": echo, "hook": [home.python, "-c", ONE_SHOT], "rounds": 1000})
    for rules in (0, 200):
        listed = ",".join(f"team-{n}:*=haiku low" for n in range(rules))
        home.cli("rules", listed or "none")
        said = _run(home, f"/time {given}", "--plugin-dir", copy)
        times = json.loads(said[said.index("{") :])
        ours, bare, hook = (statistics.median(times[k]) for k in ("verdict", "echo", "hook"))
        ratio(f"A verdict inside the mod, {rules} rules", ours, bare, "an echo", 2)
        against = f"{hook / ours:.0f}x faster than a one-shot hook"
        row("The same", "", "at least 30x", hook >= 30 * ours, against)


def round_trips(home):
    launch = Path(home.plugin, "hooks/launch.ts")
    tap = f"""RELAY = ['/bin/sh', '-c', 'tee {home.path}/tap | "$@"', 'sh', """
    launch.write_text(launch.read_text().replace("RELAY = [", tap))
    asked = []
    for requests in (3, 30):
        home.play(main=[agent("w")], w=[READ] * (requests - 1))
        lines = (home.path / "tap").read_text().splitlines()
        asked.append(sum("id" in json.loads(line) for line in lines))
    extra = asked[1] - asked[0]
    row("Round trips for 27 later requests", str(extra), "none", extra == 0)


def whole_run(home):
    rewriter = home.define_plugin("rewriter")
    home.write("rewriter/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    home.write("rewriter/hooks/mod.ts", REWRITER)
    home.set("explain")

    def run(*flags):
        home.api.requests.clear()
        _run(home, "[[main]]", *flags)
        assert home.api.ran("w") == ["opus/medium"] * subagents * 3

    for subagents, rounds, limits in ((30, 21, ""), (300, 3, ""), (30, 11, ", under limits")):
        home.set(*["dailyCost 1000", "maxAgentCost 5", "maxRepeats 9"] * bool(limits))
        home.api.scripts |= {"main": [[agent("w", model="fable")] * 10] * (subagents // 10)}
        home.api.scripts["w"] = [READ, READ]
        times = side_by_side(
            rounds, ours=lambda: run("--plugin-dir", home.plugin), theirs=lambda: run(*rewriter)
        )
        what = f"A run of {subagents} subagents and {subagents * 3} requests{limits}"
        ratio(what, times["ours"], times["theirs"], "an in-process mod", 1.1 if limits else 1.05)


def start(home):
    empty = home.define_plugin("empty")
    home.write("empty/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    home.write("empty/hooks/mod.ts", REWRITER)
    home.set("explain")
    times = side_by_side(
        31,
        ours=lambda: _run(home, "hello", "--plugin-dir", home.plugin),
        small=lambda: _run(home, "hello", *empty),
        none=lambda: _run(home, "hello"),
    )
    ratio("A session of one request, daemon up", times["ours"], times["none"], "no mod", 1.15)
    against = f"{times['small'] / times['none']:.2f}x no mod"
    row("The same with a six-line mod instead", f"{times['small']:.3g} ms", against=against)


def click(home):
    for skills in (50, 500):
        flags = home.define_plugin(kit := f"kit{skills}")
        for number in range(skills):
            home.define_skill(f"s{number:03}", root=kit)
        terminal = Terminal(home, *flags, columns=200, rows=60)
        if skills == 50:
            terminal.click("◈")
        terminal.click("skills ▸")
        terminal.click(f"▸ {kit.upper()}")
        terminal.see("s039")
        times = []
        for number in range(20):
            ((x, y),) = terminal.find(rf"s{number:03} +\[ (on)")
            dot = re.search(rf". s{number:03}", terminal.lines[y]).start()
            cells = terminal.screen.buffer[y]

            def press(x=x, y=y, dot=dot, cells=cells, terminal=terminal):
                terminal.click_at(x, y)
                terminal.wait(lambda: cells[dot].data == "○")

            times.append(timed(press))
            terminal.see(rf"○ s{number:03} +\[ off")
        under(
            f"A click until the screen shows it, {skills} skills",
            statistics.median(times),
            50,
            "ms",
        )
        terminal.process.kill()
