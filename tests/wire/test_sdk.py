"""The manual's Agent SDK program, run with the real SDK."""

import re
import sys
from pathlib import Path

import pytest

from rig import agent
from rig.manual import blocks

(PROGRAM,) = blocks("Use the Agent SDK", "python")


def run(home, program):
    home.api.scripts[None] = [agent("w", model="fable")]  # the manual's prompt has no tag
    path = f"{home.env['PATH']}:{Path(home.executable).parent}"
    done = home.run(sys.executable, "-c", program, env={"PATH": path})
    assert done.returncode == 0, done
    return home.api.ran("w")


@pytest.mark.parametrize("sources", ['["project"]', "[]", '["user"]'])
def test_the_plugins_folder_governs_whatever_the_sources(home, sources):
    home.set("install", "effort low")
    assert '["project"]' in PROGRAM
    assert run(home, PROGRAM.replace('["project"]', sources)) == ["opus/low"]
    assert len(home.log("spawn")) == 1


def test_an_install_alone_does_not_reach_it(home):
    home.set("install", "effort low")
    assert run(home, re.sub(r"plugins=.*", "", PROGRAM)) == ["fable/medium"]
