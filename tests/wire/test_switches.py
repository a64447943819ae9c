"""Turned-off agent types and skills, by each way of reaching them."""

import pytest

from rig import READ, agent, resume, skill, workflow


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
def test_nothing_of_a_turned_off_skill_runs(home, api, way, is_off):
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
    used = next(line for line in home.cli("skills").splitlines() if line.startswith("kit:tdd"))
    assert used.split()[1:] == (["off", "never"] if is_off else ["on", "now"])


def test_a_turned_off_forked_skill_starts_no_agent(home, api):
    home.define_skill("dig", "[[forked]]", context="fork")
    home.set("skill DIG off")
    home.play(main=[skill("dig")])
    assert "turned off" in home.claude("/dig")
    assert not api.of("forked")


@pytest.mark.parametrize("switched", ["folder", "title"])
def test_a_skill_with_two_names_is_off_under_both(home, api, switched):
    text = "---\nname: title\ndescription: TWO NAMES\ncontext: fork\n---\n[[forked]]"
    home.write(".claude/skills/folder/SKILL.md", text)
    home.play(main=[skill("folder")])
    assert ["title", "on", "now"] in [line.split() for line in home.cli("skills").splitlines()]
    home.set(f"skill {switched} off", "hideOffSkills on")
    home.play(main=[skill("folder"), skill("title")])
    assert len(api.of("forked")) == 1 and "TWO NAMES" not in api.requests[-1].text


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


def test_hiding_drops_skills_from_listings_made_afterwards(home, api):
    flags = home.define_plugin("kit")
    home.define_skill("tdd", root="kit")
    home.define_skill("kept")
    home.set("disabledSkills tdd,claude-api")
    home.play(*flags, main=[home.then(agent("w"), "hideOffSkills on")])
    assert "- kit:tdd" in api.of("main")[-1].text and "TRIGGER" in api.of("main")[-1].text
    told = api.of("w")[0].text
    assert "- kept" in told
    assert "kit:tdd" not in told and "- claude-api" not in told and "TRIGGER" not in told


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
