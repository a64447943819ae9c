"""One process's skills: their names, and whether each may run."""

from collections.abc import Collection

from ...schemas import messages as m
from ...schemas.hosts import Host
from ...schemas.records import Entry
from . import listings, names
from .admission import Denial
from .effects import Effects
from .in_force import InForce

MAX_SKILLS = 5000


class Skills:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.known: set[str] = set()
        self.aliases: dict[str, str] = {}
        """From a skill's folder name to the name that users see, where they differ."""

    @property
    def naming(self) -> names.Naming:
        return names.skill_naming(self.aliases)

    def take(self, catalog: m.Catalog, effects: Effects) -> None:
        self.known = set(catalog.skills[:MAX_SKILLS])
        self._learn(catalog.aliases)
        effects.seen += (("skill", name, False) for name in self.known)
        effects.aliases |= self.aliases

    def _learn(self, aliases: dict[str, str]) -> None:
        if len(self.aliases) + len(aliases) <= 2 * MAX_SKILLS:
            self.aliases |= aliases

    def answer(
        self,
        query: m.Skill | m.Inline | m.Describe | m.Listing,
        in_force: InForce,
        effects: Effects,
    ) -> m.Verdict:
        match query:
            case m.Listing():
                text = self._listed(query, in_force)
                effects.aliases |= self.aliases
                return m.Verdict(text=text)
            case m.Describe():  # for a listing that has to name it
                is_off = self._off(in_force)(query.name)
                return m.Verdict(text="Turned off by the user." if is_off else None)
            case m.Inline():
                denial, what = self._refuse_inline(query, in_force), "a skill's shell"
            case m.Skill():
                denial, what = self._refuse(query, in_force), f"skill {self.name(query)}"
                if query.runs and not denial and (name := self._dated_as(query)):
                    effects.seen.append(("skill", name, True))
        return denial.given(Entry("deny", text=what), effects) if denial else m.Verdict()

    def _listed(self, listing: m.Listing, in_force: InForce) -> str:
        found = listings.of_skills(self._host.listing_entry, self._host.listing_end, listing.text)
        self._learn({entry.name: entry.alias for entry in found.entries if entry.alias})
        is_off = self._off(in_force) if in_force.settings.hide_off_skills else None
        shown = in_force.values["skillListing"] if listing.agent else "on"
        return found.only(self.naming, shown, is_off, "skills")

    def name(self, skill: m.Skill) -> str:
        """The name that users see, however the skill was reached."""
        name = _in_full(skill.name, skill.plugin, {*self.known, *self.aliases})
        if skill.title and (title := _in_full(skill.title, skill.plugin, ())) != name:
            self._learn({name: title})
        return self.aliases.get(name, name)

    def _dated_as(self, skill: m.Skill) -> str | None:
        """None for a name that a model made up."""
        name = self.name(skill)
        return name if name in self.known or not self.known or skill.title or skill.plugin else None

    def _refuse(self, skill: m.Skill, in_force: InForce) -> Denial | None:
        name = self.name(skill)
        if not self._off(in_force)(name):
            return None
        message = f"The user has turned off the skill {name}, so it did not run. Go on without it."
        return _denial(message, name, in_force)

    def _refuse_inline(self, inline: m.Inline, in_force: InForce) -> Denial | None:
        """This refusal ends the subagent, so it needs every skill with the command to be off."""
        holders = sorted(self.known.intersection(inline.skills))
        if not holders or not all(map(self._off(in_force), holders)):
            return None
        message = (
            f"The user has turned off the skill {holders[0]}, which this agent type preloads. "
            "Use another type, or do the work yourself."
        )
        return _denial(message, holders[0], in_force)

    def _off(self, in_force: InForce) -> names.IsOff:
        return self.naming.off(in_force.settings.disabled_skills)


def _denial(message: str, name: str, in_force: InForce) -> Denial:
    return Denial(message, in_force.because("disabledSkills", f"{name} is off"))


def _in_full(spelled: str, plugin: str | None, known: Collection[str]) -> str:
    """The full name of the skill that the host runs for this spelling."""
    name = spelled.strip().removeprefix("/")
    if plugin and not name.startswith(f"{plugin}:"):
        return f"{plugin}:{name}"
    if name in known:
        return name
    matches = [full for full in known if names.short(full) == name]
    return matches[0] if len(matches) == 1 else name
