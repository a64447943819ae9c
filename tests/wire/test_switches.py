"""Turned-off agent types and skills, by each way of reaching them."""

import re

import pytest

from rig import READ, agent, resume, skill, workflow
from rig.managed import manage


@pytest.fixture(params=[False, True], ids=["plain", "managed"])
def is_managed(request, home):
    if request.param:
        manage(home, {"cleanupPeriodDays": 30})
    return request.param


def listed(home, noun):
    return {name: rest for name, *rest in map(str.split, home.cli(noun).splitlines())}


def test_a_turned_off_type_leaves_the_listing_and_is_refused_everywhere(home, api):
    home.set("agent EXPLORE off")
    home.define_skill("dig", "[[no]]", context="fork", agent="Explore")
    flow = workflow("await agent('[[no]]', {agentType: 'Explore'}).catch(() => agent('[[yes]]'))")
    home.play(main=[agent("no", "Explore"), skill("dig"), flow])
    assert not api.of("no") and api.of("yes")
    assert "- Plan:" in api.of("main")[0].text and "- Explore:" not in api.of("main")[0].text
    assert all("is turned off" in result for result in api.of("main")[2].results)
    assert ["Explore", "off"] in [line.split() for line in home.cli("agents").splitlines()]


def test_a_type_is_switched_in_a_live_session(home, api):
    main = [
        home.then(agent("no", "Plan"), "agent plan off"),
        home.then(agent("yes", "Plan"), "agent Plan on"),
    ]
    home.play(main=main)
    assert not api.of("no") and api.of("yes")


@pytest.mark.parametrize("way", ["model", "short", "typed", "preloaded"])
@pytest.mark.parametrize("is_off", [True, False])
def test_nothing_of_a_turned_off_skill_runs(home, api, is_managed, way, is_off):
    flags = (*home.define_plugin("kit"), "--allowedTools", "Bash")
    home.define_skill("tdd", "SECRET SAUCE !`touch ran`", root="kit", effort="max")
    home.define_agent("keen", skills="[kit:tdd]")
    home.set("skill kit:tdd off" if is_off else "skill other off")
    main = {"model": skill("kit:tdd"), "short": skill("tdd"), "preloaded": agent("w", "keen")}
    if way == "typed":
        home.claude("/kit:tdd", *flags)
        home.play("--continue", *flags)
    else:
        home.play(*flags, main=[main[way], READ])
    told = "".join(request.text for request in api.requests)
    assert ("SECRET SAUCE" in told, (home.project / "ran").exists()) == (not is_off, not is_off)
    assert ("has turned off the skill kit:tdd" in told) == is_off
    assert "- kit:tdd" in api.of("main")[0].text
    assert not is_off or {request.effort for request in api.requests} == {"medium"}
    assert listed(home, "skills")["kit:tdd"] == (["off", "never"] if is_off else ["on", "now"])
    if way == "preloaded":  # with managed settings, stopping the shell stops the subagent too
        assert bool(api.of("w")) != (is_off and is_managed)


@pytest.mark.parametrize("way", ["call", "workflow"])
def test_a_subagent_runs_with_the_rest_of_its_preloads(home, api, is_managed, way):
    flags = (*home.define_plugin("one"), *home.define_plugin("two"), "--allowedTools", "Bash")
    for plugin in ("one", "two"):
        home.define_skill("tdd", f"TEXT OF {plugin}", root=plugin)
    home.define_skill("kept", "KEPT !`touch ran`")
    home.define_skill("idle", "!`touch ran`")
    home.define_agent("keen", skills="[tdd, two:tdd, kept]")
    home.set("disabledSkills one:tdd,idle")
    flow = workflow("await agent('[[w]]', {agentType: 'keen'})")
    home.play(*flags, main=[agent("w", "keen") if way == "call" else flow])
    told = api.of("w")[0].text
    assert "KEPT" in told and (home.project / "ran").exists()
    assert re.findall(r"TEXT OF (\w+)", told) == ["two"] and "off the skill one:tdd" in told


@pytest.mark.parametrize(
    "shell", ["!`echo ${CLAUDE_SKILL_DIR} >ran`", "\n```!\ntrue\ntouch ran $ARGUMENTS\n```"]
)
def test_a_preloads_shell_is_stopped_in_each_form(home, api, is_managed, shell):
    home.define_skill("tdd", shell, root="kit")
    home.define_agent("keen", skills="[tdd]")
    flags = (*home.define_plugin("kit"), "--allowedTools", "Bash")
    home.play(*flags, main=[agent("w", "keen")])
    (home.project / "ran").unlink()
    home.set("skill tdd off")
    home.play(*flags)
    assert not (home.project / "ran").exists()


def test_a_preload_that_is_off_stays_out_after_a_compaction(home, api, is_managed):
    home.define_skill("tdd", "SECRET SAUCE")
    home.define_agent("keen", skills="[tdd]")
    home.set("skill tdd off")

    def fill_up(request):
        if "tools" not in request.body or "<summary> block" in request.text:
            return "<summary>[[after]]</summary>"
        request.input_tokens = 990_000 if request.step == 2 else 100
        return READ

    home.play(main=[agent("w", "keen")], w=[fill_up] * 4)
    assert api.of("after") and not any("SECRET SAUCE" in r.text for r in api.requests)


def test_a_name_that_the_model_made_up_is_not_listed(home, api):
    home.play(main=[skill("made-up")])
    assert "made-up" not in listed(home, "skills")


def test_a_turned_off_forked_skill_starts_no_agent(home, api):
    home.define_skill("dig", "[[forked]]", context="fork")
    home.set("skill DIG off")
    home.play(main=[skill("dig")])
    assert "turned off" in home.claude("/dig")
    assert not api.of("forked")


@pytest.mark.parametrize("switched", ["folder", "title"])
def test_a_skill_with_two_names_is_off_under_both(home, api, is_managed, switched):
    text = "---\nname: title\ndescription: TWO NAMES\ncontext: fork\n---\n[[forked]]"
    home.write(".claude/skills/folder/SKILL.md", text)
    home.play(main=[skill("folder")])
    assert ["title", "on", "now"] in [line.split() for line in home.cli("skills").splitlines()]
    home.set(f"skill {switched} off", "hideOffSkills on")
    home.play(main=[skill("folder"), skill("title")])
    assert len(api.of("forked")) == 1 and "TWO NAMES" not in api.requests[-1].text
    home.play("--continue")
    assert len(api.of("forked")) == 1 and listed(home, "skills")["title"][0] == "off"
    home.set(f"skill {'title' if switched == 'folder' else 'folder'} on")
    home.play(main=[skill("folder")])
    assert len(api.of("forked")) == 2


def test_a_turned_off_type_is_not_resumed(home, api):
    home.play(
        main=[agent("w", "claude"), lambda r: (home.set("agent claude off"), resume("no")(r))[1]]
    )
    assert not api.of("no") and "is turned off" in api.of("main")[-1].results[-1]


def test_one_skill_comes_back_from_under_a_short_name(home, api):
    flags = (*home.define_plugin("one"), *home.define_plugin("two"))
    for plugin in ("one", "two"):
        home.define_skill("tdd", f"TEXT OF {plugin}", root=plugin)
    home.set("skill tdd off", "skill two:tdd on")
    home.play(*flags, main=[skill("one:tdd"), skill("two:tdd")])
    told = api.requests[-1].text
    assert "TEXT OF two" in told and "TEXT OF one" not in told


def test_hiding_drops_skills_from_listings_made_afterwards(home, api, is_managed):
    flags = home.define_plugin("kit")
    home.define_skill("tdd", root="kit")
    home.define_skill("kept")
    home.set("disabledSkills tdd,claude-api,security-review")
    home.play(*flags, main=[home.then(agent("w"), "hideOffSkills on")])
    assert "- kit:tdd" in api.of("main")[-1].text and "TRIGGER" in api.of("main")[-1].text
    told = api.of("w")[0].text
    assert "- kept: about kept" in told and "about tdd" not in told and "TRIGGER" not in told
    names = re.findall("- (kit:tdd|claude-api|security-review)", told)
    assert names == (["kit:tdd", "claude-api", "security-review"] if is_managed else [])
    assert told.count("<system-reminder>") == told.count("</system-reminder>")


def test_only_skills_are_listed_and_switched(home, api):
    flags = home.define_plugin("kit")
    home.define_skill("manual", "BY HAND", root="kit", **{"disable-model-invocation": "true"})
    home.write("kit/hooks/hooks.json", '{"modules": ["./mod.ts"]}')
    home.write(
        "kit/hooks/mod.ts",
        """export const register = on => {
          on('session.start', async ($, e, next) => {
            await $.command.register({ name: 'hello', description: 'greets' })
            return next(e)
          })
          on('command.run', { command: 'hello' }, () => ({ text: 'HELLO THERE' }))
        }""",
    )
    home.claude("/subagent-models skills", *flags)
    names = listed(home, "skills").keys()
    assert {"kit:manual", "simplify"} <= names and not names & {"hello", "clear", "context"}
    home.set("skill * off")
    assert "HELLO THERE" in home.claude("/hello", *flags)
    assert "turned off" not in home.claude("/context", *flags)
    home.claude("/team-onboarding", *flags)  # one of the host's commands that prompts the model
    assert "has turned off the skill" not in api.requests[-1].text
    assert "turned off" in home.claude("/kit:manual", *flags)


@pytest.mark.parametrize("where", ["command", "config", "project"])
def test_patterns_turn_off_skills_and_types(home, api, where):
    flags = home.define_plugin("kit")
    for name in ("a", "b"):
        home.define_skill(name, f"TEXT OF {name}", root="kit")
        home.define_agent(name, root="kit")
    home.define_skill("kitchen", "TEXT OF kitchen")
    lists = 'disabledSkills = ["KIT:*"]\ndisabledAgents = ["KIT:*"]\n'
    if where == "command":
        home.set("skill KIT:* off", "agent KIT:* off")
    else:
        home.write(home.config if where == "config" else ".claude/subagent-models.toml", lists)
    home.set("skill kit:b on", "agent kit:b on")
    calls = [*map(skill, ("kit:a", "kit:b", "kitchen")), agent("a", "kit:a"), agent("b", "kit:b")]
    home.play(*flags, main=calls)
    is_back = where != "project"
    told = api.of("main")[-1].text
    assert re.findall(r"TEXT OF (\w+)", told) == ["b"] * is_back + ["kitchen"]
    assert (bool(api.of("a")), bool(api.of("b"))) == (False, is_back)
    for noun in ("skills", "agents"):
        kit = {name: rest[0] for name, rest in listed(home, noun).items() if "kit:" in name.lower()}
        assert kit == {"kit:a": "off", "kit:b": "on" if is_back else "off"}
    for noun in ("skill", "agent"):
        assert "has been seen" not in home.set(f"{noun} k?t:* off")
        assert "cat:* has been seen" in home.set(f"{noun} cat:* off")


def test_backfill_reads_what_claude_code_wrote(home, api):
    names = ["called", "typed", "forked", "nested", "preloaded", "quoted"]
    for name in names:
        home.define_skill(name, "text", **({"context": "fork"} if name == "forked" else {}))
    home.define_agent("keen", skills="[preloaded]")
    quote = '{"type":"tool_use","name":"Skill","input":{"skill":"quoted"}}'
    quote += " <command-name>/quoted</command-name>"
    home.write("note.txt", quote)
    home.play(
        mod=False, main=[skill("called"), READ, agent("w", "keen"), quote], w=[skill("nested")]
    )
    for prompt in ("/typed now", "/forked now", "/context", "/tmp is full", f"See {quote}"):
        home.claude(prompt, mod=False)

    assert ", 4 skill runs" in home.cli("backfill")
    listed = [line.split() for line in home.cli("skills").splitlines()[1:]]
    assert listed == [[name, "on", "now"] for name in sorted(names[:4])]
