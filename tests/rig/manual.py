"""The manual's examples, so that tests run them as they stand."""

import re

from .packages import ROOT


def blocks(heading, language="sh", page="docs/recipes.md"):
    section = (ROOT / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"(?s)```{language}\n(.*?)```", section)
