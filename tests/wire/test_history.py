"""No switch changes what a conversation has already been sent."""

import json
import re
from itertools import pairwise

import pytest

from rig import READ, agent, resume, skill
from rig.managed import manage

OFF = "skill tdd off", "skill preloaded off", "agent Plan off", "hideOffSkills on"
ON = "skills on", "agents on", "hideOffSkills off"


@pytest.fixture(params=["plain", "managed"], autouse=True)
def machine(request, home):
    if request.param == "managed":
        manage(home, {"cleanupPeriodDays": 30})
    home.define_skill("tdd", "TEXT OF tdd")
    home.define_skill("preloaded", "TEXT OF preloaded")
    home.define_agent("keen", skills="[preloaded]")


def blocks(request):
    """Each block with its role. Where the cache marks go may change."""
    return [
        (message["role"], json.dumps({k: v for k, v in block.items() if k != "cache_control"}))
        for message in request.messages
        for block in (
            [{"type": "text", "text": message["content"]}]
            if isinstance(message["content"], str)
            else message["content"]
        )
    ]


def assert_only_grew(api, *tags):
    assert all(map(api.of, tags))
    sent = [blocks(request) for request in api.requests if request.tag in tags]
    for earlier, later in pairwise(sent):
        assert later[: len(earlier)] == earlier


@pytest.mark.parametrize(
    ("before", "after"), [((), OFF), (OFF, ON), (None, OFF)], ids=["off", "on", "installed"]
)
def test_a_switch_between_runs(home, api, before, after):
    home.set(*before or ())
    home.play(mod=before is not None, main=[skill("tdd"), agent("w", "keen")], w=[READ, READ])
    home.set(*after)
    api.scripts |= {"again": [resume("more"), skill("tdd")], "more": [READ]}
    home.claude("[[again]]", "--continue")
    home.claude("[[last]]", "--resume", api.requests[0].session)
    assert_only_grew(api, "main", "again", "last")
    assert_only_grew(api, "w", "more")
    runs = re.findall("TEXT OF tdd", api.of("last")[0].text)
    assert len(runs) == 1  # it was on for one of its two calls


@pytest.mark.parametrize(("before", "after"), [((), OFF), (OFF, ON)], ids=["off", "on"])
def test_a_switch_during_a_run(home, api, before, after):
    home.set(*before)
    home.play(
        main=[skill("tdd"), agent("w", "keen"), resume("more"), READ],
        w=[READ, home.then(READ, *after), READ],
        more=[READ],
    )
    assert_only_grew(api, "main")
    assert_only_grew(api, "w", "more")
