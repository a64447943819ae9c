"""One session's skills: their names, and whether each may run."""

import re
from collections.abc import Collection

from ...schemas.messages import Catalog, Inline, Listing, Skill
from ...schemas.records import Policy
from . import names
from .admission import Denial
from .layers import because

# How an entry of the host's skill listing starts. Its description may run over several lines.
_ENTRY = re.compile(r"^- (\S+?)(?: \(([^\n)]+)\))?(?:: |$)", re.MULTILINE)
_END = "\n</system-reminder>"


class Skills:
    def __init__(self) -> None:
        self.known: set[str] = set()
        self.aliases: dict[str, str] = {}
        """From a skill's folder name to the name that users see, where they differ."""

    @property
    def naming(self) -> names.Naming:
        return names.skill_naming(self.aliases)

    def take(self, catalog: Catalog) -> None:
        self.known = set(catalog.skills)
        self.aliases |= catalog.aliases

    def listed(self, listing: Listing, policy: Policy) -> str:
        """The listing without the skills that are off."""
        text = listing.text.removesuffix(_END)
        entries = list(_ENTRY.finditer(text))
        self.aliases |= {entry[1]: entry[2] for entry in entries if entry[2]}
        is_off = self._off(policy)
        ends = [entry.start() for entry in entries] + [len(text)]
        kept = (
            text[entry.start() : end]
            for entry, end in zip(entries, ends[1:], strict=True)
            if not is_off(entry[1])
        )
        return (text[: ends[0]] + "".join(kept)).removesuffix("\n") + listing.text[len(text) :]

    def description(self, name: str, policy: Policy) -> str | None:
        """What a listing that has to name this skill says of it, if not the skill's own words."""
        return "Turned off by the user." if self._off(policy)(name) else None

    def name(self, skill: Skill) -> str:
        """The name that users see, however the skill was reached."""
        name = _in_full(skill.name, skill.plugin, {*self.known, *self.aliases})
        if skill.title and (title := _in_full(skill.title, skill.plugin, ())) != name:
            self.aliases[name] = title
        return self.aliases.get(name, name)

    def dated_as(self, skill: Skill) -> str | None:
        """None for a name that a model made up."""
        name = self.name(skill)
        return name if name in self.known or not self.known or skill.title or skill.plugin else None

    def refuse(self, skill: Skill, policy: Policy) -> Denial | None:
        name = self.name(skill)
        if not self._off(policy)(name):
            return None
        message = f"The user has turned off the skill {name}, so it did not run. Go on without it."
        return _denial(message, name, policy)

    def refuse_inline(self, inline: Inline, policy: Policy) -> Denial | None:
        """This refusal ends the subagent, so it needs every skill with the command to be off."""
        holders = sorted(self.known.intersection(inline.skills))
        if not holders or not all(map(self._off(policy), holders)):
            return None
        message = (
            f"The user has turned off the skill {holders[0]}, which this agent type preloads. "
            "Use another type, or do the work yourself."
        )
        return _denial(message, holders[0], policy)

    def _off(self, policy: Policy) -> names.IsOff:
        return self.naming.off(policy.settings.disabled_skills)


def _denial(message: str, name: str, policy: Policy) -> Denial:
    return Denial(message, because(policy, "disabledSkills", f"{name} is off"))


def _in_full(spelled: str, plugin: str | None, known: Collection[str]) -> str:
    """The full name of the skill that the host runs for this spelling."""
    name = spelled.strip().removeprefix("/")
    if plugin and not name.startswith(f"{plugin}:"):
        return f"{plugin}:{name}"
    if name in known:
        return name
    matches = [full for full in known if names.short(full) == name]
    return matches[0] if len(matches) == 1 else name
