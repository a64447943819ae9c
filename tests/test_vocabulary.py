"""Policy, store and views know hosts only through their records."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HOSTS_WORDS = re.compile(
    r"(?i:claude|anthropic|deepseek|\bdsh\b|opus|sonnet|haiku|fable)|general-purpose|Explore\b"
    r"""|["'](low|medium|high|xhigh|max)["']"""
)


@pytest.mark.parametrize("folder", ["daemon", "machine", "client", "hooks/relay"])
def test_no_host_family_or_effort_is_named(folder):
    files = list((ROOT / folder).rglob("*.py"))
    lines = ((file.name, line) for file in files for line in file.read_text().splitlines())
    assert files and not [found for found in lines if HOSTS_WORDS.search(found[1])]


def test_the_mod_reads_no_setting_of_ours():
    files = (file for file in (ROOT / "hooks/claude_code/mod").iterdir() if file.stem != "protocol")
    assert not [file.name for file in files if re.search(r"\.policy\b", file.read_text())]
