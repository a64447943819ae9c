"""DeepSeek Harness's web page, in a real Chromium."""

import contextlib
import re
import shutil

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

expect.set_options(timeout=20_000)


@contextlib.contextmanager
def browser(home):
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags, env=home.env)


class Web:
    def __init__(self, dsh, browser, width=1280, theme="light", scale=1):
        self.dsh, self.errors = dsh, []
        size = {"width": width, "height": 760}
        self.context = browser.new_context(
            viewport=size, color_scheme=theme, locale="en-US", device_scale_factor=scale
        )
        self.page = page = self.context.new_page()
        page.on("pageerror", lambda error: self.errors.append(error))
        self.sub = page.get_by_role("button", name=re.compile("^Sub:"))
        self.menu = page.get_by_role("menu")
        dsh.rows["workspace-controller"] = {"documentsDirectory": str(dsh.home.project)}
        dsh.rows["ui-settings-general"] = {"welcomeNoticeVersion": "2026-09-28.1"}
        self.start()

    def start(self):
        words = "--no-open", "--host", "127.0.0.1", "--port", "0"
        self.server = self.dsh.home.start(*self.dsh.argv("web", *words))
        found = (re.search(r"http://127\S+", line) for line in self.server.stdout)
        self.address = next(filter(None, found))[0]
        self.page.goto(self.address)

    def restart(self):
        self.server.terminate()
        self.server.wait(20)
        self.start()

    def shows(self, label):
        expect(self.sub).to_have_accessible_name(f"Sub: {label}")

    def pick(self, *names):
        self.sub.click()
        for name in names:
            self.menu.get_by_role("menuitem", name=re.compile(f"^{name}")).first.click()

    def say(self, text):
        expect(self.sub).to_be_visible()  # before that, there is no conversation
        self.page.get_by_role("textbox").last.click()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")
