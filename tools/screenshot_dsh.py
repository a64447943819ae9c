"""Photographs the real DeepSeek Harness's web page, talking to the stand-in API.

Usage: screenshot_dsh.py [FILE [THEME]]
"""

import sys
import threading
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from rig import Api, Home  # noqa: E402
from rig.dsh import READ, Dsh, subagent  # noqa: E402
from rig.web import Web, browser, expect  # noqa: E402


def main(file: str = f"{ROOT}/docs/dsh.png", theme: str = "light") -> None:
    api, taken = Api(), threading.Event()
    home = Home(api)

    def read(request):
        request.input_tokens = 9000 + 1700 * len(api.requests)
        return READ

    tasks = "Review the parser", "Find its callers"
    api.scripts[None] = [[subagent("w", description=each) for each in tasks], "Two are on it."]
    api.scripts["w"] = [read, lambda _: (taken.wait(), None)[1]]
    try:
        with browser(home) as chromium:
            web = Web(Dsh(home).install(), chromium, 1024, theme, scale=2)
            web.shows("Inherited")
            web.pick("DeepSeek-V4-Pro", "Low")
            web.say("Review the parser and find its callers")
            api.wait_for("w", 4)
            web.sub.click()
            expect(web.menu.get_by_text("k tokens")).to_have_count(2)
            clip = {"x": 282, "y": 335, "width": 742, "height": 400}
            web.page.screenshot(path=file, clip=clip, animations="disabled")
    finally:
        taken.set()
        home.close()


main(*sys.argv[1:])
