"""The Sub: control and the slash command, in a real Chromium."""

import http.client
import json
import re
import signal
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from rig import agent, until
from rig.dsh import PRO, READ, subagent
from rig.web import CHROMIUM, Web, browser

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture
def open_page(dsh, home):
    opened = []
    with browser(home) as chromium:
        yield lambda **looks: (opened.append(Web(dsh, chromium, **looks)), opened[-1])[1]
    assert not [error for web in opened for error in web.errors]


@pytest.fixture
def gate():
    """`gate.hold(reply)` keeps a request in flight until `gate.set()`."""
    event = threading.Event()
    event.hold = lambda reply: lambda _: (event.wait(90), reply)[1]
    yield event
    event.set()


def post(web, session, *words):
    script = """([session, words]) => fetch(`api/subagent-models?session=${session}`,
        {method: 'POST', body: JSON.stringify(words)})
        .then(async r => [r.status, (await r.json()).text])"""
    return web.page.evaluate(script, [session, words])


def test_a_pick_is_the_conversations_own_and_outlasts_a_reload_and_restarts(open_page, home, api):
    web = open_page()
    web.shows("Inherited")
    web.pick("DeepSeek-V4-Pro", "No thinking")
    web.shows("V4-Pro No thinking")
    api.scripts |= {"main": [subagent("w")], "later": [subagent("again")], "other": [subagent("x")]}
    web.say("[[main]]")
    until(lambda: home.log("end"))
    web.page.reload()
    web.shows("V4-Pro No thinking")
    home.cli("stop")
    web.restart()
    web.page.get_by_role("treeitem", name="title finished").click()
    web.shows("V4-Pro No thinking")
    web.say("[[later]]")
    api.wait_for("again")
    web.page.get_by_role("button", name="New session").last.click()
    web.shows("Inherited")
    web.say("[[other]]")
    api.wait_for("x")
    assert api.ran("w") + api.ran("again") + api.ran("x") == ["pro/off", "pro/off", "flash/high"]
    assert set(api.ran("main")) == {"flash/high"}
    assert home.log("spawn")[0]["type"] == "subagent/standard"


def test_the_menu_steers_and_finishes_running_subagents(open_page, home, api, gate):
    web = open_page()
    nasty = '<img src=x onerror="throw 1">'
    api.scripts |= {"main": [[subagent("w", description=nasty), subagent("v")]]}
    api.scripts |= {"w": [READ, gate.hold(READ), "My report."], "v": [gate.hold(READ)]}
    web.say("[[main]]")
    api.wait_for("w", 2), api.wait_for("v")
    web.pick("Effort only", "Max")
    web.shows("Inherited Max")
    web.sub.click()
    expect(web.menu).to_contain_text(f"{nasty}DeepSeek-V4.1-Flash · Max · 110 tokens")
    web.menu.get_by_role("button", name=f"Finish {nasty}").click()
    expect(web.menu.get_by_role("button", name="End now")).to_be_visible()
    gate.set()
    expect(web.menu).to_contain_text("No subagent is running")
    assert api.ran("v") == ["flash/high", "flash/max"] and not web.menu.locator("img").count()
    until(lambda: re.search("My report.*finished early", api.of("main")[-1].text))


def test_a_change_from_a_shell_is_pushed_and_an_outage_is_shown(open_page, home):
    web = open_page()
    web.shows("Inherited")
    asked = []
    web.page.on("request", lambda each: asked.append(each.url))
    home.set("pick flash medium --host dsh", "pro off --host dsh")
    web.shows("V4.1-Flash Low")
    web.sub.click()
    expect(web.menu.get_by_role("menuitem", name="Pro Turned off")).to_be_disabled()
    home.cli("stop")
    expect(web.menu).to_contain_text("The daemon cannot be reached")
    home.set("pause")
    expect(web.menu).to_contain_text("New subagents are paused")
    expect(web.menu).not_to_contain_text("cannot be reached")
    home.signal(home.processes("hooks.relay")[0], signal.SIGKILL)
    home.set("reset pin effort --host dsh")
    web.shows("Inherited")
    assert not [url for url in asked if "api/subagent-models" in url]


def test_many_windows_all_follow_a_pick(open_page):
    web = open_page()
    web.shows("Inherited")
    others = [web.context.new_page() for _ in range(3)]
    for page in others:
        page.goto(web.page.url)
        expect(page.get_by_role("button", name="Sub: Inherited")).to_be_visible()
    web.pick("Effort only", "Low")
    for page in others:
        expect(page.get_by_role("button", name="Sub: Inherited Low")).to_be_visible()


def test_it_takes_the_spare_room_under_any_font(open_page, dsh, home):
    del home.env["DSH_PERMISSION_MODE"]  # the usual mode has the longer label
    name = "A very long name " * 5 + "indeed"
    dsh.add_provider("lab", {"id": "long", "name": name})
    web = open_page(width=1024)
    web.shows("Inherited")
    web.pick("A very")
    web.shows(name)
    neighbour = web.page.get_by_role("button", name="Select model")
    mode = web.page.get_by_text("Workspace Write")

    def is_snug():
        left, ours = mode.bounding_box(), web.sub.bounding_box()
        return "High" in neighbour.inner_text() and 0 < ours["x"] - left["x"] - left["width"] < 50

    for spacing in (0, 0.5, -0.3):  # as under other fonts
        web.page.add_style_tag(content=f"* {{ letter-spacing: {spacing}px }}")
        until(is_snug)


def test_it_works_from_the_keyboard_and_leaves_its_neighbour_whole(open_page, dsh, home):
    del home.env["DSH_PERMISSION_MODE"]  # the usual mode has the longer label
    many = ({"id": f"m{n}", "name": f"A model with a very long name, {n}"} for n in range(300))
    dsh.add_provider("lab", *many)
    web = open_page(width=1024)
    web.shows("Inherited")
    neighbour = web.page.get_by_role("button", name="Select model")
    expect(neighbour).to_contain_text("High", use_inner_text=True)
    width = neighbour.bounding_box()["width"]

    def press(keys, focus):
        for key in keys.split():
            web.page.keyboard.press(key)
        expect(web.page.locator(":focus")).to_have_accessible_name(re.compile(focus))

    neighbour.focus()
    press("Shift+Tab", "^Sub:")
    press("Enter", "^Inherited$")
    press("ArrowDown ArrowDown ArrowDown", "Pro")
    press("Enter", "Inherited effort")
    press("End Enter", "Sub: V4-Pro Max")
    press("Space", "^DeepSeek-V4-Pro")
    press("ArrowDown Enter", "name, 0")
    press("End Enter", "Sub: A model with a very long name, 299")
    press("Enter", "^300 models")
    press("Escape", "^Sub:")
    assert neighbour.bounding_box()["width"] == width


def test_a_sub_conversation_is_read_only_and_the_route_needs_a_sign_in(open_page, dsh, home, api):
    home.set("rule standard deepseek-v4-pro low --host dsh")
    web = open_page()
    api.scripts["main"] = [subagent("w")]
    web.say("[[main]]")
    until(lambda: home.log("end"))
    web.page.get_by_role("button", name="1 subagent").click()
    web.page.get_by_text("task w").last.click()
    web.shows("V4-Pro Low")
    web.sub.click()
    expect(web.menu).to_contain_text("Read-only here")
    assert not web.menu.get_by_role("menuitem").count()
    for words in (["pick", "flash"], ["pause"], ["reset"], ["save"], ["finish", "--all"]):
        status, text = post(web, api.of("w")[0].dsh_agent, *words)
        assert status == 422 and "read-only" in text
    assert post(web, "../nobody", "pause")[0] == 404 and post(web, dsh.root, 7)[0] == 422
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": "a" * 24}
    for method, headers in (("POST", {}), ("GET", upgrade)):
        stranger = http.client.HTTPConnection(urlsplit(web.address).netloc)
        stranger.request(method, f"/api/subagent-models?session={dsh.root}", headers=headers)
        assert stranger.getresponse().status == 401
        stranger.close()
    assert home.status()["sessions"][0]["own"] == {}


def test_the_slash_command_changes_its_conversation_and_tells_of_no_other(
    open_page, dsh, home, api
):
    home.define_agent("secret-type")
    home.define_skill("secret-skill")
    home.set("pin haiku", "dailyTokens 9M", "rule secret-rule opus")
    home.play(main=[agent("theirs", "secret-type"), ("Skill", {"skill": "secret-skill"})])
    theirs = api.of("theirs")[0].session
    home.set(f"effort max --session {theirs}")
    web = open_page()
    web.shows("Inherited")
    api.scripts["mine"] = [subagent("w")]
    web.say("[[mine]]")
    until(lambda: len(home.log("end")) == 2)
    web.say("/subagent-models pick pro low")
    web.shows("V4-Pro Low")
    expect(web.page.get_by_text(f"pin is {PRO}").first).to_be_visible()

    mine, said = api.of("mine")[0].dsh_agent, ""
    lines = "", "status", "status --json", "log", "log --json", "usage", "usage --by project"
    for line in (*lines, "skills", "agents", "rules", "models", "explain", "save"):
        status, text = post(web, mine, *line.split())
        assert status == 200, text
        said += text
    for line in ("status --host claude", f"log --session {theirs}", "pause --session 0000"):
        status, text = post(web, mine, *line.split())
        assert status == 422 and "this conversation alone" in text
    assert "subagent/standard" in said
    assert not re.findall(f"(?i)secret|haiku|opus|claude|{theirs[:8]}|of 9M|\\b220\\b", said)
    assert json.loads(post(web, mine, "usage", "--json")[1])["total"]["tokens"] == 110


def test_a_running_page_follows_an_uninstall_and_a_broken_control_spares_it(open_page, home):
    client = home.path / ".local/share/subagent-models/dsh/client.js"
    home.cli("plugin-dir")
    web = open_page()
    web.shows("Inherited")
    good = client.read_text()
    for fault in ("load('react')", "usePage(sessionId)"):
        client.write_text(good.replace(f"= {fault}", "= missing()"))
        web.restart()
        expect(web.page.get_by_role("button", name="Select model")).to_be_visible()
        expect(web.sub).to_have_count(0)
    web.errors.clear()
    client.write_text(good)
    web.restart()
    web.shows("Inherited")
    home.cli("uninstall", "--host", "dsh")
    expect(web.sub).to_have_count(0)
    until(lambda: not home.processes("hooks.relay"))
    assert web.server.poll() is None
