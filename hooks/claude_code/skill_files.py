"""The skills in the standard folders, for what the host does not tell a mod about them."""

import contextlib
import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...schemas.messages import Catalog, Inline, Skill
from . import frontmatter, plugins
from .definitions import OFFERED, folders_of
from .reading import Budget, TooMuch, entries, read_text, text
from .setup import Setup

_INLINE = re.compile(r"```!(.*?)```|!`([^`]+)`", re.DOTALL)
_FILLED_IN = re.compile(r"\$\{CLAUDE_\w+\}|\s*\$ARGUMENTS")


class SkillFile(NamedTuple):
    prefix: str
    """Its plugin's."""
    folder: str

    @property
    def name(self) -> str:
        return self.prefix + os.path.basename(self.folder)

    def title(self, budget: Budget) -> str:
        """The name that users see."""
        head = frontmatter.head(f"{self.folder}/SKILL.md") or ""
        if (
            f"\nname: {os.path.basename(self.folder)}\n" in f"\n{head}"
        ):  # the usual case needs no YAML
            return self.name
        title = text(frontmatter.fields(head, budget).get("name"))
        return self.prefix + title.removeprefix(self.prefix) if title else self.name

    def holds(self, command: str) -> bool:
        """Whether this is among its inline shell."""
        written = _INLINE.findall(read_text(f"{self.folder}/SKILL.md") or "")
        templates = (_FILLED_IN.split((block or line).strip()) for block, line in written)
        return any(
            any(parts) and fnmatchcase(command.strip(), "*".join(map(glob.escape, parts)))
            for parts in templates
        )


def _find(setup: Setup, budget: Budget) -> Iterator[SkillFile]:
    """The host may not have loaded all of these."""
    sources = ("policy", "project", "user")
    roots = [("", folder) for source in sources for folder in folders_of(source, setup)]
    roots += ((f"{plugin.name}:", plugin.root) for plugin in plugins.loaded(setup, None, budget))
    for prefix, root in dict.fromkeys(roots):
        for entry in entries(f"{root}/skills"):
            budget.check()
            yield SkillFile(prefix, entry.path)


def complete(message: Catalog | Skill | Inline, setup: Setup) -> None:
    budget = Budget()
    found = _find(setup, budget)
    with contextlib.suppress(TooMuch):
        match message:
            case Catalog():
                message.types += OFFERED
                known = set(message.skills)
                titles = (
                    (each.name, each.title(budget)) for each in found if each.name not in known
                )
                message.aliases = {name: title for name, title in titles if title in known}
            case Skill():
                folder = os.path.realpath(message.folder or "")
                there = (each.name for each in found if os.path.realpath(each.folder) == folder)
                message.name = next(there, message.name)
            case Inline():
                command, message.command = message.command, ""  # the daemon has no need of it
                message.skills = [each.title(budget) for each in found if each.holds(command)]
