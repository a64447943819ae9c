"""What the product adds to the real Claude Code."""

import json
import random
import re
import shutil
import statistics
from functools import partial
from pathlib import Path

from rig import READ, Terminal, agent
from rig.crowd import crowd

from .load import echo_server
from .measure import HERE, ratio, row, side_by_side, timed, under

REWRITER = """export const register = on => {
  on('agent.spawn', ($, e, next) => next({ ...e, model: 'opus' }))
  on('turn.step', async function* ($, e, next) {
    return yield* next(e.agentId ? { ...e, effort: 'medium' } : e)
  })
}"""
# What the host charges for letting a subagent be finished, priced and shown less, were that free.
EMPTY_HOOKS = """export const register = on => {
  on('agent.spawn', ($, e, next) => next({ ...e, model: 'opus' }))
  on('turn.step', async function* ($, e, next) {
    const result = yield* next(e.agentId ? { ...e, effort: 'medium' } : e)
    if (e.agentId) await $.agent.list()
    return result
  })
  on('tool.call', { agentId: /./ }, PASS)
  on('tool.call', { tool: 'Agent' }, PASS)
  on('session.append', { message: { name: ['skill_listing', 'agent_listing_delta'] } }, PASS)
  on('classic.SubagentStop', PASS)
  on('agent.report', PASS)
  on('turn.complete', PASS)
}""".replace("PASS", "($, e, next) => next(e)")
LIMITS = "dailyCost = 1000\nmaxAgentCost = 5"
ONE_SHOT = "import json, sys; print(json.dumps({**json.load(sys.stdin), 'model': 'opus'}))"


def _run(home, prompt, *flags, env=None):
    done = home.run(*home.claude_argv("-p", prompt, *flags, mod=False), env=env)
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
    home.wrap_relay(f'tee {home.path}/tap | "$@"')
    asked = []
    for requests in (3, 30):
        home.play(main=[agent("w")], w=[READ] * (requests - 1))
        lines = (home.path / "tap").read_text().splitlines()
        asked.append(sum("id" in json.loads(line) for line in lines))
    extra = asked[1] - asked[0]
    row("Round trips for 27 later requests", str(extra), "none", extra == 0)


def _mod(home, name, source):
    flags = home.define_plugin(name)
    home.write(f"{name}/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    home.write(f"{name}/hooks/mod.ts", source)
    return flags


def _race(home, rounds, calls, what, targets, flags=()):
    """`targets` has a config.toml and its target, by what it adds to the row's name."""
    home.set("explain")
    home.api.scripts["main"] = [calls[at : at + 10] for at in range(0, len(calls), 10)]
    home.api.scripts["w"] = [READ, READ]

    def run(*mod, env=None):
        home.api.requests.clear()
        _run(home, "[[main]]", *flags, *mod, env=env)
        ran = home.api.ran("w")
        assert ran == ["opus/medium"] * len(calls) * 3, mod

    works = {
        "theirs": partial(run, *_mod(home, "rewriter", REWRITER)),
        "floor": partial(run, *_mod(home, "floor", EMPTY_HOOKS)),
    }
    for number, (name, (config, _)) in enumerate(targets.items()):
        path = home.write(f"config{number}/subagent-models/config.toml", config)
        env = {"XDG_CONFIG_HOME": str(path.parents[1])}
        works[name] = partial(run, "--plugin-dir", home.plugin, env=env)
    times = side_by_side(rounds, **works)
    for name, (_, most) in targets.items():
        ratio(what + name, times[name], times["theirs"], "an in-process mod", most)
    ratio(f"{what}, the host's floor", times["floor"], times["theirs"], "an in-process mod")


def whole_run(home):
    for subagents, rounds in ((30, 21), (300, 7)):
        targets = {"": ("", 1.05), ", with a budget and a cap": (LIMITS, 1.1)}
        calls = [agent("w", model="fable")] * subagents
        _race(home, rounds, calls, f"{subagents} subagents", targets)


def _crowded(home, types, rounds, most):
    flags, names = crowd(home, types, types // 2)
    *used, first, second = random.Random(1).sample(names, 32)
    off = f"disabledAgents = {[first, second]}"
    targets = {"": ("", most and 1.1), ", two types off": (off, most and 1.25)}
    what = f"30 subagents, {types:,} types and {types // 2:,} skills"
    _race(home, rounds, [agent("w", type, model="fable") for type in used], what, targets, flags)
    return flags


def crowded_run(home):
    flags, sent = _crowded(home, 200, 15, most=True), []
    home.set("skillListing off", "agentListing off")
    for mod in (("--plugin-dir", home.plugin), ()):
        home.api.requests.clear()
        _run(home, "[[main]]", *flags, *mod)
        sent.append(sum(len(json.dumps(each.body)) for each in home.api.of("w")))
    what, against = "Bytes that they send, listings off", f"{sent[0] / sent[1]:.2f}x no plugin"
    row(what, f"{sent[0] / 1e6:.1f} MB", "at most 0.5x", 2 * sent[0] <= sent[1], against)


def overcrowded_run(home):
    _crowded(home, 2000, 3, most=None)


def start(home):
    small = _mod(home, "small", REWRITER)
    idle = Path(shutil.copytree(home.plugin, home.path / "idle"), "hooks/mod.ts")
    idle.write_text(idle.read_text().replace("on => {", "on => {\n  if (Date.now()) return"))
    home.set("explain")
    times = side_by_side(
        41,
        ours=lambda: _run(home, "hello", "--plugin-dir", home.plugin),
        floor=lambda: _run(home, "hello", "--plugin-dir", idle.parents[1]),
        small=lambda: _run(home, "hello", *small),
    )
    what = "A session of one request"
    ratio(what, times["ours"], times["small"], "a six-line mod", 1.05)
    ratio(f"{what}, the host's floor", times["floor"], times["small"], "a six-line mod")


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
