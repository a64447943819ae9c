"""One session's skills: their names, and whether each may run."""

from ...schemas.messages import Catalog, Listing, Skill
from ...schemas.records import Policy
from . import names
from .admission import Denial
from .layers import because


class Skills:
    def __init__(self) -> None:
        self.known: set[str] = set()
        self.aliases: dict[str, str] = {}
        """From a skill's folder name to the name that users see, where they differ."""

    def take(self, catalog: Catalog) -> None:
        self.known = set(catalog.skills)

    def listed(self, listing: Listing, policy: Policy) -> str:
        self.aliases |= names.aliases_in(listing.text)
        is_off = names.off_skills(policy.settings.disabled_skills)
        return names.without_off_skills(listing.text, is_off)

    def name(self, skill: Skill) -> str:
        """The name that users see, however the skill was reached."""
        name = names.resolve_skill(skill.name, skill.plugin, {*self.known, *self.aliases})
        if skill.title and (title := names.resolve_skill(skill.title, skill.plugin, ())) != name:
            self.aliases[name] = title
        return self.aliases.get(name, name)

    def refuse(self, skill: Skill, policy: Policy) -> Denial | None:
        name = self.name(skill)
        spellings = [name, *(folder for folder, alias in self.aliases.items() if alias == name)]
        if not any(map(names.off_skills(policy.settings.disabled_skills), spellings)):
            return None
        message = f"The user has turned off the skill {name}, so it did not run. Go on without it."
        return Denial(message, because(policy, "disabledSkills", f"{name} is off"))
