"""Which host a setting holds in, and how the models of one that lists them are named."""

import json
import tomllib

import pytest

from subagent_models.schemas.environment import Environment, Model

LEVELS = ["no-thinking", "low", "high", "max"]
MODELS = [
    Model("deepseek-official/deepseek-flash", efforts=LEVELS, default_effort="high"),
    Model("deepseek-official/deepseek-v4-pro", efforts=LEVELS, default_effort="high"),
    Model("router/z-ai/glm-5", efforts=["high", "xhigh"]),
    Model("lab/glm-5-air"),
]


def join_dsh(daemon, id="session-abc123"):
    return daemon.connect(id, host="deepseek", environment=Environment(models=MODELS))


async def values(shell):
    return json.loads(await shell.command("status --json"))["hosts"]


async def test_a_model_is_one_hosts_and_the_rest_is_shared_unless_narrowed(daemon):
    shell, _ = await daemon.connect(), await join_dsh(daemon)
    assert [each["effort"] for each in (await values(shell)).values()] == ["medium", "inherit"]
    for line in ("effort high", "pin haiku", "pin pro --host dsh", "maxDepth 2 --host claude"):
        await shell.command(line)
    both = await values(shell)
    assert [(v["effort"], v["pin"], v["maxDepth"]) for v in both.values()] == [
        ("high", "haiku", 2),
        ("high", MODELS[1].id, "off"),
    ]
    assert tomllib.loads(daemon.config.read_text()) == {
        "effort": "high",
        "pin": "haiku",
        "dsh": {"pin": MODELS[1].id},
        "claude": {"maxDepth": 2},
    }
    assert "in all sessions of Claude Code." in await shell.command("pin haiku")
    assert "stays as set for Claude Code" in await shell.command("maxDepth 5")
    await shell.command("reset maxDepth --host claude")
    assert [each["maxDepth"] for each in (await values(shell)).values()] == [5, 5]
    assert "[claude]" not in daemon.config.read_text()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("pin glm --host dsh", "matches several models: router/z-ai/glm-5, lab/glm-5-air"),
        ("pin deepseek-v4-por --host dsh", "Did you mean deepseek-v4-pro?"),
        ("pin gone/model --host dsh", "lists no model"),
        ("effort off --host dsh", "Say no-thinking, or inherit"),
        ("rule workflow off pro --host dsh", "Say no-thinking"),
        ("effort no-thinking", "add --host dsh"),
        ("rule * no-thinking", "add --host dsh"),
        ("fable on --host dsh", "of Claude Code (claude) alone"),
        ("pause --host codex", "is not a host"),
    ],
)
async def test_a_wrong_word_is_named_and_nothing_is_saved(daemon, line, said):
    shell, _ = await daemon.connect(), await join_dsh(daemon)
    assert said in await shell.command(line, 2) and not daemon.config.exists()


@pytest.mark.parametrize(
    ("words", "runs"),
    [
        ("FLASH Medium", "deepseek-official/deepseek-flash at low"),
        ("pro minimal", "deepseek-official/deepseek-v4-pro at no-thinking"),
        ("z-ai/glm-5 low", "router/z-ai/glm-5 at high"),
        ("max router", "router/z-ai/glm-5 at xhigh"),
        ("air max", "lab/glm-5-air at no set"),
    ],
)
async def test_a_pick_takes_any_unique_part_and_the_nearest_level(daemon, words, runs):
    shell, _ = await daemon.connect(), await join_dsh(daemon)
    await shell.command(f"pick {words} --host DeepSeek")
    assert f"Runs on {runs} effort" in await shell.command("explain --host dsh --fork")


async def test_a_preset_beats_a_tool_and_a_whole_provider_can_be_turned_off(daemon):
    session = await join_dsh(daemon)
    await session.command("rules subagent=low,reviewer=max,*=high")
    for type, level in (("subagent/reviewer", "max"), ("subagent/standard", "low"), ("x", "high")):
        assert f"at {level}" in await session.command(f"explain --type {type} --model flash")
    await session.command("model 'deepseek-official/*' off")
    assert "Refused" in await session.command("explain --model flash")
    await session.command("pro on")
    assert MODELS[1].id in await session.command("explain --model flash")


async def test_saving_from_one_host_spares_the_others_models(daemon):
    shell, session = await daemon.connect(), await join_dsh(daemon)
    await shell.command("rule Explore haiku")
    for line in ("pick pro no-thinking", "rule workflow low", "maxDepth 1", "save"):
        await session.command(line)
    own = {"pin": MODELS[1].id, "effort": "no-thinking", "rules": {"workflow": "low"}}
    saved = {"rules": {"Explore": "haiku"}, "maxDepth": 1, "dsh": own}
    assert tomllib.loads(daemon.config.read_text()) == saved


async def test_a_hosts_table_keeps_its_spelling_and_its_faults_have_a_line(daemon):
    shell = await daemon.connect()
    daemon.config.parent.mkdir(parents=True)
    daemon.config.write_text('effort = "low"\n[DeepSeek]  # mine\neffort = "minimal"\n')
    await shell.command("effort max --host dsh")
    assert daemon.config.read_text() == 'effort = "low"\n[DeepSeek]  # mine\neffort = "max"\n'
    daemon.config.write_text('effort = "low"\n[dsh]\n\neffort = "off"\n')
    assert "line 4: effort: off could mean two things" in await shell.command("")
