"""Settings for one type, profiles, changes that lapse, and undoing."""

import json
import time
import tomllib

import pytest

from subagent_models.schemas import messages as m

OPUS, FABLE = "claude-opus-5-6", "claude-fable-5-2"


def write(daemon, text):
    daemon.config.parent.mkdir(parents=True, exist_ok=True)
    daemon.config.write_text(text)


async def runs(peer, words=""):
    return (await peer.command(f"explain {words}")).splitlines()[0].removeprefix("Runs on ")


async def test_the_most_specific_pattern_decides_among_types_and_rules(daemon):
    shell = await daemon.connect()
    for line in (
        "effort high --type 'kit:*'",
        "rule kit:plan max",
        "rule * low",
        "effort xhigh --type KIT:DEEP",
    ):
        await shell.command(line)
    levels = [
        await runs(shell, f"--model opus --type {t}")
        for t in ("x", "kit:a", "kit:plan", "kit:deep")
    ]
    assert levels == [f"opus at {level} effort." for level in ("low", "high", "max", "xhigh")]
    await shell.command("effort low --type kit:deep")
    types = tomllib.loads(daemon.config.read_text())["types"]
    assert types == {"kit:*": {"effort": "high"}, "KIT:DEEP": {"effort": "low"}}
    await shell.command("reset --type kit:deep")
    assert "DEEP" not in daemon.config.read_text()
    assert "cannot be set for one agent type" in await shell.command("staleDays 3 --type x", 2)


async def test_a_type_that_turns_the_default_off_gets_a_cheaper_one(daemon):
    shell = await daemon.connect()
    said = await shell.command("opus off --type Explor")
    assert "No agent type that matches Explor has been seen. Did you mean Explore?" in said
    assert await runs(shell, "--model fable --type Explor") == "haiku at medium effort."
    assert await runs(shell, "--model fable") == "opus at medium effort."


async def test_a_types_count_binds_it_alone_and_holds_up_no_other(daemon):
    one, two = await daemon.connect("one"), await daemon.connect("two")
    shell = await daemon.connect()
    await one.command("maxRunning 1 --type 'Exp*'"), await one.command("maxRunning 3")
    assert (await two.start("e0", "Explore")).binding
    assert all([(await one.start(f"e{n}", "Explore")).wait for n in (1, 2, 3)])
    assert (await one.start("p1", "Plan")).binding and (await one.start("p2", "Plan")).binding
    assert (await one.start("p3", "Plan")).wait
    assert "maxRunning for Exp* 1 of 1" in await shell.command("status")


@pytest.mark.parametrize("limit", ["sessionCost", "dailyCost"])
async def test_a_types_budget_finishes_that_type_alone(daemon, limit):
    session = await daemon.connect("s", finishes=True)
    await session.command(f"{limit} 1 --type Explore")
    for id, type in (("e", "Explore"), ("f", "Explore"), ("p", "Plan")):
        await session.start(id, type)
    await session.ask(
        m.Served("p", OPUS, OPUS, usd=5), m.Served("e", OPUS, OPUS, usd=0.6), m.Sync()
    )
    assert not (await session.ask(m.Step("e", OPUS, "high"))).binding.finish
    await session.ask(m.Served("f", OPUS, OPUS, usd=0.6), m.Sync())
    finishes = [(await session.ask(m.Step(id, OPUS, "high"))).binding.finish for id in "efp"]
    assert list(map(bool, finishes)) == [True, True, False] and "for Explore" in finishes[0].notice
    assert "this type" in (await session.start("g", "Explore")).deny
    assert (await session.start("q", "Plan")).binding


async def test_a_profile_lies_between_the_defaults_and_the_session(daemon):
    write(
        daemon,
        'effort = "high"\n[profiles.ci]\neffort = "low"\n[profiles.ci.types.Plan]\npin = "haiku"\n',
    )
    shell, run = await daemon.connect(), await daemon.connect("run", profile="CI")
    assert await runs(run, "--type Plan") == "haiku at low effort."
    assert await runs(shell, "--model opus") == "opus at high effort."
    await run.command("effort max"), await run.command("profile save deep")
    await shell.command("profile deep")
    assert await runs(shell, "--type Plan") == "haiku at max effort."
    assert "stays as set by the profile deep" in await shell.command("effort xhigh")
    assert "● deep" in " ".join((await shell.command("profiles")).split())
    assert "in use" in await shell.command("profile delete deep", 1)
    assert "Did you mean deep?" in await shell.command("profile depe", 1)
    await shell.command("profile off"), await shell.command("profile delete deep")
    assert list(tomllib.loads(daemon.config.read_text())["profiles"]) == ["ci"]


async def test_a_run_with_a_misspelt_profile_starts_nothing(daemon):
    run = await daemon.connect("run", profile="thrfty")
    assert "Did you mean thrifty?" in (await run.start("a")).deny
    await run.command("profile off")
    assert (await run.start("a")).binding


@pytest.mark.parametrize(
    ("own", "asks", "gets"),
    [
        ("", "sonnet --effort low", "sonnet at low"),
        ("", "fable --effort max", "opus at medium"),
        ('effort = "low"', "opus --effort high", "opus at low"),
        ('defaultModel = "haiku"', "sonnet --effort low", "haiku at low"),
        ('types."*".defaultModel = "haiku"', "sonnet --effort low", "haiku at low"),
        ('types."*".opus = false', "opus --effort low", "haiku at low"),
        ('[types.general-purpose]\nmaxEffort = "max"', "opus --effort max", "opus at medium"),
    ],
)
async def test_thrifty_makes_nothing_dearer(daemon, own, asks, gets):
    write(daemon, f'profile = "thrifty"\n{own}')
    assert await runs(await daemon.connect(), f"--model {asks}") == f"{gets} effort."


async def test_a_change_for_a_while_lies_over_the_lasting_one_and_lapses(daemon, monkeypatch):
    shell, session = await daemon.connect(), await daemon.connect("s")
    for line in (
        "effort high",
        "effort low --for 1h",
        "skill a off --for 10m",
        "skill b off --for 1h",
        "skill c off",
    ):
        await shell.command(line)
    await session.command("fable on --for 90s")
    assert "effort low, 1h left" in await shell.command("status")
    assert "fable is on, for 9" in await session.command("fable")
    assert "fable is off" in await session.command("defaultModel fable", 1)

    async def after(seconds):
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + seconds)
        await daemon.state.look_at_files(), await daemon.state.changer.drop_lapsed()
        values = json.loads(await shell.command("status --json"))["sessions"][0]["values"]
        return values["fable"], values["effort"], sorted(values["disabledSkills"])

    assert await after(0) == (True, "low", ["a", "b", "c"])
    assert await after(700) == (False, "low", ["b", "c"])
    assert await after(3000) == (False, "high", ["c"])
    assert tomllib.loads(daemon.config.read_text()) == {"effort": "high", "disabledSkills": ["c"]}
    assert "effort low → high; disabledSkills -b, by the end of its time" in await shell.command(
        "log"
    )


async def test_a_lasting_change_ends_one_for_a_while(daemon):
    shell = await daemon.connect()
    await shell.command("pause --for 1h"), await shell.command("unpause")
    assert tomllib.loads(daemon.config.read_text()) == {"paused": False}
    await shell.command("undo")
    assert "Refused" in await shell.command("explain") and "left" in await shell.command("status")
    for bad in ("10", "0s", "2y", "soon"):
        assert "such as 90s" in await shell.command(f"pause --for {bad}", 2)


async def test_pause_holds_over_older_exceptions_and_profiles(daemon):
    write(daemon, 'profile = "p"\nprofiles.p.paused = false\nmaxDepth = 2\n')
    shell = await daemon.connect()
    for line in (
        "unpause --type Plan",
        "unpause --host claude",
        "effort low --type x",
        "profile save q",
        "pause",
    ):
        await shell.command(line)
    assert "Refused" in await runs(shell, "--type Plan")


async def test_a_saved_profile_keeps_what_thrifty_did(daemon):
    shell = await daemon.connect()
    for line in ("profile thrifty", "profile save mine", "profile mine"):
        await shell.command(line)
    assert await runs(shell, "--model sonnet --effort low") == "sonnet at low effort."


async def test_undo_goes_back_step_by_step_in_its_own_scope(daemon):
    write(daemon, '# mine\neffort = "high"\n')
    shell, session = await daemon.connect(), await daemon.connect("s")
    await shell.command("rule Plan haiku --host claude"), await session.command("maxDepth 2")
    await shell.command("reset effort")
    assert "effort medium → high" in await shell.command("undo")
    await shell.command("undo")
    assert tomllib.loads(daemon.config.read_text()) == {"effort": "high"}
    assert "nothing to undo" in await shell.command("undo", 1)
    await session.command("save"), await session.command("undo")
    assert "maxDepth" not in daemon.config.read_text() and "is 2" in await session.command(
        "maxDepth"
    )
    assert "nothing to undo" in await shell.command("undo", 1)
    await session.command("undo")
    assert "is off" in await session.command("maxDepth") and "# mine" in daemon.config.read_text()
    daemon.config.write_text('effort = "max"\n')
    assert "effort max → high" in await shell.command("undo")


@pytest.mark.parametrize(
    ("mine", "theirs", "asks", "gets"),
    [
        ("", 'defaultModel = "sonnet"', "fable", "sonnet at medium"),
        ("sonnet = false", 'defaultModel = "sonnet"', "fable", "opus at medium"),
        ("fable = true", 'defaultModel = "fable"', "sonnet", "opus at medium"),
        ("", 'defaultModel = "claude-3-opus"', "fable", "opus at medium"),
        ("", 'effort = "low"', "opus", "opus at low"),
        ("", 'effort = "inherit"', "opus --effort max", "opus at medium"),
        ('effort = "inherit"', 'effort = "high"', "opus --effort max", "opus at high"),
        ('effort = "inherit"', 'effort = "high"', "opus --effort low", "opus at low"),
        ("", 'rules = {"*" = "sonnet low"}', "opus", "sonnet at low"),
        ("", 'rules = {"*" = "sonnet max"}', "haiku", "haiku at medium"),
        (
            'rules = {"*" = "haiku"}',
            'rules = {general-purpose = "opus"}',
            "opus",
            "haiku at medium",
        ),
        ("", 'pin = "haiku"', "opus", "haiku at medium"),
        ("", 'pin = "kimi"', "opus", "opus at medium"),
        ("", '[types."*"]\nfable = true\neffort = "low"', "fable", "opus at low"),
        ('[types."*"]\nfable = true', "fable = false", "fable", "opus at medium"),
        ("", 'profile = "observe"', "fable", "opus at medium"),
    ],
)
async def test_a_project_sets_what_is_cheaper_and_nothing_dearer(daemon, mine, theirs, asks, gets):
    write(daemon, mine)
    (daemon.root / "p/.claude").mkdir(parents=True)
    (daemon.root / "p/.claude/subagent-models.toml").write_text(theirs)
    session = await daemon.connect("s", cwd=str(daemon.root / "p"))
    assert await runs(session, f"--model {asks}") == f"{gets} effort."


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[types.Plan]\n\nrules = "x=low"', "line 3: rules cannot be set for one agent type"),
        ('[types]\nPlan = "low"', "line 2: Plan has to be a table"),
        ('[profiles.thrifty]\neffort = "low"', "line 1: thrifty is built in"),
        ('\nprofile = "ci"', "line 2: There is no profile ci"),
        ("[until.soon]\nfable = true", "line 1: 'soon' is not a date"),
        ("[types.a]\nfable = true\n[types.A]\nfable = false", "line 4: fable is set twice"),
    ],
)
async def test_a_bad_table_is_named_by_its_line(daemon, text, said):
    write(daemon, text)
    assert said in await (await daemon.connect()).command("status")
