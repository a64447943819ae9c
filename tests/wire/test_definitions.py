"""Every definition that the host lists is moved at its spawn, and `explain` foretells it.

Each test runs twice. With the definition that counts on Haiku, a wrong reading moves it to Opus.
With that on Sonnet, a wrong reading or none at all moves it too late.
"""

import json
import os
import shutil
import sys
import time

import pytest

from rig import CLAUDE, Terminal, agent
from rig.managed import lay_over_etc
from rig.routes import explain, searching, told


def markdown(name, model=None, description="d", more=""):
    fields = {"name": name, "description": description, "model": model}
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
    return f"---\n{lines}{more}---\nYou help.\n"


class Scene:
    def __init__(self, home, api, model):
        self.home, self.api, self.top = home, api, home.project
        self.model, self.other = model, "sonnet" if model == "haiku" else "haiku"

    def wins(self, folder, *names):
        for name in names:
            self.home.write(self.top / folder / f"{name}.md", markdown(name, self.model))

    def loses(self, folder, *names):
        for name in names:
            self.home.write(self.top / folder / f"{name}.md", markdown(name, self.other))

    def git(self, *words, cwd):
        identity = "-c", "user.name=t", "-c", "user.email=t@example.com"
        assert self.home.run("git", *identity, *words, cwd=cwd).returncode == 0

    def check(self, types, *flags, inheriting=(), env=None, mod=True, explains=True):
        """First that the host alone reads them as the test says, and then that we do."""
        home, api = self.home, self.api
        asked = dict.fromkeys(types, self.model) | dict.fromkeys(inheriting, "fable")
        right = {type: "haiku" if model == "haiku" else "opus" for type, model in asked.items()}
        tags = {type: f"t{n}" for n, type in enumerate(asked)}
        calls = [agent(tag, type) for type, tag in tags.items()]
        env = {"CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS": "100", **(env or {})}
        explained = {}

        def ask(request):
            session = ("--session", request.session) if flags else ()
            explained.update({t: explain(home, "--type", t, *session, env=env) for t in asked})

        def play(mod, *then, **scripts):
            api.requests.clear()
            home.play(*flags, "--model", "fable", env=env, mod=mod, main=[calls, *then], **scripts)
            return {type: api.of(tag) and api.of(tag)[0].family for type, tag in tags.items()}

        assert play(False) == asked
        if not mod:
            home.set("install --settings-hooks")
        explains = explains and mod
        scripts = {tag: searching(f"search-{tag}") for tag in tags.values()}
        assert play(mod, ask if explains else None, **scripts) == right
        assert {type: told(api, tag) for type, tag in tags.items()} == right
        for type in asked.keys() - {"vendored"}:  # which has no tools
            assert (type, api.of(f"search-{tags[type]}")[0].family) == (type, right[type])
        assert explained == (right if explains else {})
        api.scripts.clear()


@pytest.fixture(params=["haiku", "sonnet"])
def scene(home, api, request):
    return Scene(home, api, request.param)


either_hook = pytest.mark.parametrize("mod", [True, False], ids=["mod", "settings hook"])


@either_hook
def test_the_order_of_the_sources(scene, home, mod):
    scene.wins("../.claude/agents", "user", "above")
    scene.loses("../.claude/agents", "added", "root", "flag")
    scene.loses(".claude/agents", "above")
    scene.loses("first/.claude/agents", "added", "root")
    scene.wins("second/.claude/agents", "added")
    scene.wins("repo/.claude/agents", "root", "Explore")
    scene.loses("repo/.claude/agents", "near", "flag")
    scene.wins("repo/sub/.claude/agents", "near")
    scene.git("init", cwd=scene.top / "repo")
    given = {"flag": {"description": "d", "prompt": "p", "model": scene.model}}
    flags = "--add-dir", "../../first", "../../second", f"--agents={json.dumps(given)}"
    home.project = scene.top / "repo/sub"
    scene.check(["user", "above", "added", "root", "Explore", "near", "flag"], *flags, mod=mod)


@either_hook
def test_a_managed_definition_outranks_one_in_a_file_of_agents(scene, home, mod):
    scene.wins("../etc/claude-code/.claude/agents", "managed")
    about = {"description": "d", "prompt": "p"}
    given = {"managed": about | {"model": scene.other}, "flag": about | {"model": scene.model}}
    home.write("given.json", json.dumps(given | {"plain": about}))
    lay_over_etc(home)
    scene.check(["managed", "flag"], "--agents", "given.json", inheriting=["plain"], mod=mod)


def test_a_source_that_the_host_leaves_out(scene):
    scene.wins("../.claude/agents", "review")
    scene.loses(".claude/agents", "review")
    scene.check(["review"], "--setting-sources", "user")


@either_hook
def test_links_nested_folders_and_names_that_collide(scene, home, mod):
    agents = scene.top / ".claude/agents"
    scene.wins("../team", "review")
    scene.wins("../loose", "linked")
    scene.loses("../.claude/agents", "review", "linked")
    scene.wins(".claude/agents/.deep/down", "nested", "code-review")
    scene.wins("../.claude/agents", "vendored", "shouted", "bare")
    scene.loses(".claude/agents/node_modules", "vendored", "rival")
    scene.wins(".claude/agents/a", "rival")
    home.write(agents / "shouted.MD", markdown("shouted", scene.other))
    home.write(agents / "bare.md", markdown("bare", scene.other, description=None))
    for file, model in (("twice", scene.other), ("Z", scene.other), ("twice/a", scene.model)):
        home.write(agents / f"{file}.md", markdown("twice", model))
    (agents / "team").symlink_to(home.path / "team")
    (agents / "linked.md").symlink_to(home.path / "loose/linked.md")
    (agents / "loop").symlink_to(".")
    (agents / "knot.md").symlink_to("knot.md")
    types = ["review", "linked", "nested", "Code Review", "rival", "shouted", "bare", "twice"]
    scene.check(types, inheriting=["vendored"], mod=mod)


def test_a_worktree_uses_the_main_checkouts_unless_it_has_its_own(scene, home):
    scene.wins(".claude/agents", "shared")
    scene.loses(".claude/agents", "own", "user")
    scene.loses("../.claude/agents", "shared")
    scene.wins("../.claude/agents", "user")
    scene.git("init", cwd=scene.top)
    scene.git("commit", "--allow-empty", "-m", "first", cwd=scene.top)
    scene.git("worktree", "add", "../tree", cwd=scene.top)
    scene.check(["shared"], "--worktree", "inner")
    home.project = home.path / "tree"
    scene.check(["shared"])
    scene.wins("../tree/.claude/agents", "own")
    scene.check(["own", "user"])


def test_frontmatter_is_read_as_the_host_reads_it(scene, home):
    model = scene.model
    with_model = {
        "bom": "\ufeff" + markdown("bom", model),
        "crlf": markdown("crlf", model, "use: this").replace("\n", "\r\n"),
        "upper": markdown("upper", model.upper()),
        "folded": markdown("folded", f">-\n  {model}"),
        "padded": markdown("padded", f'" {model} "  # why'),
        "colon": markdown("colon", model, "it's for: this: and that"),
        "tabs": markdown("tabs", model, more="skills:\n\t- none\n"),
        "again": markdown("again", scene.other, more=f"model: {model}\n"),
        "anchor": markdown("anchor", "*m", f"&m {model}"),
        "merged": markdown("merged", more=f"base: &b {{model: {model}}}\n<<: *b\n"),
        "tagged": markdown("tagged", model, more="x: !odd y\n"),
        "control": markdown("control", model, "a\x1bb"),
        "escaped": markdown('"\\x65scaped"', model),
        "yes": markdown("yes", model),
    }
    without = {
        "key": markdown("key", more=f"Model: {model}\n"),
        "word": markdown("word", "INHERIT"),
        "number": markdown("number", "5"),
        "null": markdown('"null"', "null"),
        "list": markdown("list", f"[{model}]"),
        "dashes": markdown("dashes", model, "a --- b"),
    }
    for name, text in (with_model | without).items():
        home.write(f".claude/agents/{name}.md", text)
    home.write(".claude/agents/broken.md", markdown("broken", scene.other, '"a" b "c"'))
    scene.wins("../.claude/agents", "broken")
    scene.check([*with_model, "broken"], inheriting=without)


def define_plugin(scene, folder, **manifest):
    if manifest:
        scene.home.write(f"{folder}/.claude-plugin/plugin.json", json.dumps(manifest))
    scene.wins(f"{folder}/agents", "usual")
    scene.wins(f"{folder}/more", "listed")


def test_the_files_of_a_plugin(scene, home):
    flags = home.define_plugin("kit")
    scene.wins("kit/agents", "top")
    scene.loses("kit/agents/a", "top")
    scene.wins("kit/agents/a/b", "top")
    home.write("kit/agents/nameless.md", markdown(None, scene.model, description=None))
    home.write("kit/agents/file.md", markdown("123", scene.model))
    home.write("kit/agents/broken.md", markdown("unread", scene.model, "a\n  user: b: c"))
    home.write("kit/agents/shouted.MD", markdown("shouted", scene.model))
    home.write("kit/agents/prose.md", "You help.")
    types = ["kit:top", "kit:a:b:top", "kit:nameless", "kit:123", "kit:shouted"]
    scene.check(types, *flags, inheriting=["kit:broken", "kit:prose"])


def test_two_files_of_a_plugin_that_claim_one_name(home, api):
    flags = home.define_plugin("kit")
    for model in ("sonnet", "fable", "inherit"):  # the host takes whichever it reads last
        home.write(f"kit/agents/{model}.md", markdown("twice", model, f"on {model}"))
    home.play(*flags, "--model", "fable", main=[agent("w", "kit:twice")])
    assert api.of("w")[0].family == told(api, "w") == "opus"


def test_plugins_that_are_loaded_in_place(scene, home):
    define_plugin(scene, "bare")
    define_plugin(scene, "many/one", name="child", agents="./more/listed.md")
    define_plugin(scene, "named", name="variable")
    define_plugin(scene, "../.claude/skills/x", name="skilled")
    define_plugin(scene, "packed", name="zipped")
    shutil.make_archive(scene.top / "z", "zip", scene.top / "packed")
    flags = "--plugin-dir=bare", "--plugin-dir", "many", "--plugin-dir", "z.zip"
    env = {"CLAUDE_CODE_PLUGIN_DIRS": str(scene.top / "named")}
    types = ["bare:usual", "child:listed", "variable:usual", "skilled:usual", "zipped:usual"]
    scene.check(types, *flags, env=env)


@either_hook
def test_installed_plugins(scene, home, mod):
    listed = ["./more/listed.md"]
    define_plugin(scene, "m/files", name="files", agents=listed)
    scene.loses("m/files/agents", "listed")
    define_plugin(scene, "m/bare")
    define_plugin(scene, "m/entry")
    define_plugin(scene, "m/renamed", name="box")
    define_plugin(scene, "../copied", name="copied")
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        scene.git(*words, cwd=home.path / "copied")
    plugins = [{"name": name, "source": f"./{name}"} for name in ("files", "bare", "renamed")]
    plugins += [
        {"name": "entry", "source": "./entry", "agents": listed},
        {"name": "copied", "source": {"source": "url", "url": f"file://{home.path}/copied"}},
    ]
    market = {"name": "m", "owner": {"name": "m"}, "plugins": plugins}
    home.write("m/.claude-plugin/marketplace.json", json.dumps(market))
    scene.loses("m/bare/agents", "usual")
    assert home.run(CLAUDE, "plugin", "marketplace", "add", scene.top / "m").returncode == 0
    for plugin in plugins:
        assert home.run(CLAUDE, "plugin", "install", f"{plugin['name']}@m").returncode == 0
    scene.wins("m/bare/agents", "usual")  # the host reads this, not the copy that it made
    types = ["files:listed", "bare:usual", "box:usual", "entry:usual", "entry:listed"]
    scene.check([*types, "copied:usual"], mod=mod)


def test_a_type_that_another_mod_registers(scene, home):
    flags = home.define_plugin("kit")
    spec = json.dumps({"name": "made", "description": "d", "prompt": "p", "model": scene.model})
    hook = f"async ($, e, next) => (await $.agent.register({spec}), next(e))"
    home.write("kit/hooks/hooks.json", json.dumps({"modules": ["./mod.ts"]}))
    home.write(
        "kit/hooks/mod.ts",
        f"export const register = on => {{ on('session.start', {hook}) }}",
    )
    scene.check(["kit:made"], *flags)


def test_every_built_in_type_and_a_teammates_role(home, api):
    types = [
        "general-purpose",
        "claude",
        "Explore",
        "Plan",
        "statusline-setup",
        "claude-code-guide",
    ]
    calls = [agent(type, type) for type in types]
    api.scripts["main"] = [[*calls, agent("mate", "a-role", name="mate")]]
    home.set("haiku off")
    env = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
    Terminal(home, "--model", "fable", "--teammate-mode", "in-process", env=env).say("[[main]]")
    for tag in (*types, "mate"):
        assert (tag, api.wait_for(tag).family, told(api, tag)) == (tag, "opus", "opus")


def test_an_agent_defined_through_the_sdk_is_moved_at_its_spawn(home, api):
    program = """
import sys, anyio
from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, query

async def main():
    models = {"plain": None, "cheap": "haiku", "ruled": None, "dear": "fable"}
    options = ClaudeAgentOptions(
        model="fable",
        allowed_tools=["Agent", "WebSearch"],
        plugins=[{"type": "local", "path": sys.argv[1]}],
        agents={name: AgentDefinition("d", "p", model=model) for name, model in models.items()},
    )
    async for _ in query(prompt="[[main]]", options=options):
        pass

anyio.run(main)
"""
    types = "plain", "cheap", "ruled", "dear", "claude"
    api.scripts |= {"main": [[agent(type, type) for type in types]], "ruled": searching("search")}
    api.scripts["plain"] = searching("search")
    home.define_agent("cheap", model="sonnet")  # outranked
    home.set("rule ruled opus")
    assert home.run(sys.executable, "-c", program, home.plugin).returncode == 0
    assert [api.of(type)[0].family for type in types] == ["opus", "haiku", *["opus"] * 3]
    assert [request.family for request in api.of("search")] == ["opus"] * 2
    assert told(api, "plain") == told(api, "ruled") == "opus"
    assert {entry["type"]: entry["askedModel"] for entry in home.log("spawn")}["plain"].count(
        "fable"
    )


def _bomb():
    levels = (f"l{n}: &l{n} {{<<: [{', '.join([f'*l{n - 1}'] * 9)}]}}\n" for n in range(1, 40))
    return "l0: &l0 {model: haiku}\n" + "".join(levels) + "<<: *l39\n"


HOSTILE = {
    "aliases": lambda path: path.write_text(markdown("victim", more=_bomb())),
    "nesting": lambda path: path.write_text(
        markdown("victim", more="x:\n" + "- " * 30_000 + "a\n")
    ),
    "brackets": lambda path: path.write_text(markdown("victim", "haiku", "[" * 60_000)),
    "huge": lambda path: (path.touch(), os.truncate(path, 1 << 36)),
    "pipe": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "nul": lambda path: (path.parents[2] / ".git").write_text("gitdir: \0"),
    "crowd": lambda path: [
        path.with_stem(f"n{n}").write_text(markdown(f"victim{n}", more="x:\n" + "- a\n" * 15_000))
        for n in range(200)
    ],
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_folder_holds_nothing_up(home, kind):
    """Without the host, which some of these would hold up. The relay runs the same code."""
    home.define_agent("victim", root="../.claude", model="haiku")
    (agents := home.project / ".claude/agents").mkdir(parents=True)
    HOSTILE[kind](agents / "victim.md")
    home.set("explain")
    daemon, began = home.daemon_pid(), time.monotonic()
    said = explain(home, "--type", "victim")
    assert said == ("its own or its parent's model" if kind in ("nesting", "crowd") else "haiku")
    assert time.monotonic() - began < 5
    assert home.daemon_pid() == daemon


def test_a_manifest_whose_path_cannot_exist(home):
    manifest = {"name": "kit", "agents": ["./\0.md"]}
    home.write(".claude/skills/kit/.claude-plugin/plugin.json", json.dumps(manifest))
    assert "no definition of kit:a" in home.cli("explain", "--type", "kit:a")
