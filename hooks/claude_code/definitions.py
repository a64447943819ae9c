"""What an agent type's definition says, wherever it lives.

The host tells a definition's model only once the subagent has started, which is too late to move
its web searches and progress summaries.
"""

import contextlib
import os
from collections.abc import Iterator

from ...machine import paths
from ...schemas.environment import Definition
from . import frontmatter, plugins, repository
from .frontmatter import folded, may_name
from .reading import Budget, TooMuch, text, walk
from .settings import MANAGED
from .setup import Setup, definition_of

BUILT_IN = {
    **dict.fromkeys(
        ("general-purpose", "claude", "workflow-subagent", "teammate", "worker"), Definition()
    ),
    **dict.fromkeys(("Explore", "Plan"), Definition("inherit")),
    "statusline-setup": Definition("sonnet"),
    "claude-code-guide": Definition("haiku"),
}
OFFERED = ("general-purpose", "Explore", "Plan")
"""Those of them that every kind of session lists."""
_BY_PRECEDENCE = ("policy", "flag", "project", "user", "engine")


def find(
    setup: Setup, type: str, provider: str | None, description: str | None = None
) -> tuple[str, Definition] | None:
    """The definition, and the host's word for who provides it. None where it cannot be known.

    A mod is told the provider and the listed description. Without them, `type` is as a model or a
    user spelt it.
    """
    try:
        budget = Budget()
        if ":" in type or "@" in (provider or ""):
            definition = _from_plugin(setup, type, provider, description, budget)
            if definition or provider not in (None, *_BY_PRECEDENCE):
                return definition and ("plugin", definition)
        near: tuple[str, Definition] | None = None
        for source in [provider] if provider else _BY_PRECEDENCE:
            for name, definition in _defined_by(source, setup, type, budget):
                if name == type:
                    return source, definition
                if not (near or provider) and folded(name) == folded(type):
                    near = source, definition
        return near
    except (TooMuch, ValueError):  # ValueError: a path out of some file holds a NUL
        return None


def every_type(setup: Setup) -> list[str]:
    """As many as can be read in a moment."""
    found = [*setup.registered, "fork"]
    with contextlib.suppress(TooMuch, ValueError):
        budget = Budget(seconds=2)
        for source in reversed(_BY_PRECEDENCE):
            found += (name for name, _ in _defined_by(source, setup, "", budget))
        found += plugins.every_type(setup, budget)
    return [name for name in found if name not in ("teammate", "worker")]


def _from_plugin(
    setup: Setup, type: str, provider: str | None, description: str | None, budget: Budget
) -> Definition | None:
    if type in setup.registered:
        return setup.registered[type]
    found = plugins.candidates(setup, type, provider, budget)
    listed = [each for each in found if text(each.get("description")) == text(description)]
    said = [definition_of(each) for each in (description and listed) or found]
    return said[0] if said and said.count(said[0]) == len(said) else None


def _defined_by(
    source: str, setup: Setup, type: str, budget: Budget
) -> Iterator[tuple[str, Definition]]:
    """At least those whose name is like `type`. Of two with one name, the earlier counts."""
    yield from {"engine": BUILT_IN, "flag": setup.given}.get(source, {}).items()
    vendored: list[str] = []
    for folder in folders_of(source, setup):
        for path in sorted(walk(f"{folder}/agents", budget, follow_links=True), reverse=True):
            budget.check()
            head = frontmatter.head(path) if path.endswith(".md") else None
            fields = frontmatter.fields(head, budget) if head and may_name(head, type) else {}
            if not (
                isinstance(name := fields.get("name"), str) and text(fields.get("description"))
            ):
                continue
            if "/node_modules/" in path[len(folder) :]:
                vendored.append(name)
            else:
                yield name, definition_of(fields)
    # The host lists these as "Not loaded", and starts them with no fields.
    yield from ((name, Definition()) for name in vendored)


def folders_of(source: str, setup: Setup) -> list[str]:
    if source == "policy":
        return [f"{MANAGED}/.claude"]
    if source == "user" and source in setup.sources and setup.config_dir:
        return [setup.config_dir]
    if source == "project" and source in setup.sources:
        return [f"{each}/.claude" for each in (*_project(setup), *reversed(setup.added_dirs))]
    return []


def _project(setup: Setup) -> Iterator[str]:
    """Nearest first, up to the repository's root and never as far as the home folder."""
    top = repository.root(setup.root)
    for folder in paths.ancestors(setup.root):
        if folder == setup.home:
            break
        yield folder
        if folder == top:
            break
    if top and not os.path.isdir(f"{top}/.claude/agents"):
        yield repository.main_checkout(top)
