"""Where the host's plugins are, and which agent types each one defines."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from . import frontmatter
from .frontmatter import folded
from .reading import Budget, Json, entries, items, read_json, table, text, walk
from .setup import Setup


class Plugin(NamedTuple):
    id: str
    name: str
    """What its agent types start with. A manifest's may differ from the one in the id."""
    root: str
    agents: list[str]
    """Files and folders, from its root."""


def candidates(setup: Setup, type: str, provider: str | None, budget: Budget) -> list[Json]:
    """Each file that defines this type. Where there are several, the host takes any one."""
    prefix = type.partition(":")[0]
    plugins = [
        plugin
        for plugin in loaded(setup, provider, budget)
        if folded(plugin.name) == folded(prefix) and provider in (None, plugin.id)
    ]
    same = [plugin for plugin in plugins if plugin.id == plugins[0].id]
    alike = [each for plugin in same for each in _defining(plugin, type, budget)]
    exact = [fields for name, fields in alike if name == type]
    return exact if exact or provider else [fields for _, fields in alike]


def every_type(setup: Setup, budget: Budget) -> Iterator[str]:
    for plugin in loaded(setup, None, budget):
        yield from (name for name, _ in _defining(plugin, "", budget))


def _defining(plugin: Plugin, type: str, budget: Budget) -> Iterator[tuple[str, Json]]:
    """The types whose name is like this one, or all without one, with their fields."""
    last_part = type.rpartition(":")[2]
    for place in plugin.agents:
        top = os.path.normpath(os.path.join(plugin.root, place))
        is_folder = os.path.isdir(top)
        for path in walk(top, budget, follow_links=False) if is_folder else [top]:
            budget.check()
            *folders, file = path[len(top) + 1 :].split("/") if is_folder else [path]
            stem = os.path.basename(file).removesuffix(".md")
            is_read = file.lower().endswith(".md") and "node_modules" not in folders
            head = frontmatter.head(path) if is_read else None
            if head is None or not frontmatter.may_name(f"{stem}\n{head}", last_part):
                continue
            fields = frontmatter.fields(head, budget)
            name = fields.get("name") or stem
            name = name.decode() if isinstance(name, bytes) else name
            if folded(type) in ("", folded(whole := ":".join([plugin.name, *folders, name]))):
                yield whole, fields


def loaded(setup: Setup, provider: str | None, budget: Budget) -> Iterator[Plugin]:
    """Of two with one name, the host loads the earlier."""
    for folder in setup.plugin_dirs:
        for root in _inline_roots(folder, setup):
            yield _plugin(root, os.path.basename(root), "inline")
    yield from _installed(setup, provider)
    for folder in filter(None, (setup.config_dir, f"{setup.root}/.claude")):
        for root in _plugins_in(f"{folder}/skills"):
            budget.check()
            yield _plugin(root, os.path.basename(root), "skills-dir")


def _inline_roots(folder: str, setup: Setup) -> list[str]:
    if folder.endswith(".zip"):  # each process unpacks its own copy, and does not say where
        sessions = (each.path for each in entries(setup.temp_dir or "") if _is_unpacked(each))
        copies = [each.path for session in sessions for each in entries(session)]
        return [root for copy in copies for root in _itself_or_children(copy)]
    return _itself_or_children(folder)


def _is_unpacked(entry: os.DirEntry[str]) -> bool:
    try:
        return (
            entry.name.startswith("claude-plugin-session-") and entry.stat().st_uid == os.getuid()
        )
    except OSError:
        return False


def _itself_or_children(folder: str) -> list[str]:
    return [folder] if _has_manifest(folder) else [folder, *_plugins_in(folder)]


def _plugins_in(folder: str) -> list[str]:
    return sorted(entry.path for entry in entries(folder) if _has_manifest(entry.path))


def _has_manifest(root: str) -> bool:
    return os.path.exists(f"{root}/.claude-plugin/plugin.json")


def _installed(setup: Setup, provider: str | None) -> Iterator[Plugin]:
    if setup.plugins_home is None:
        return
    markets = read_json(f"{setup.plugins_home}/known_marketplaces.json")
    installed = table(read_json(f"{setup.plugins_home}/installed_plugins.json").get("plugins"))
    for id in [provider] if provider else setup.enabled_plugins:
        name, _, market_name = id.rpartition("@")
        install = _install_for(setup.root, installed.get(id))
        market = table(markets.get(market_name))
        folder, listing = _marketplace(market)
        listed = {
            text(each.get("name")): each for each in map(table, items(listing.get("plugins")))
        }
        entry = table(listed.get(name))
        is_local = table(market.get("source")).get("source") in ("directory", "file")
        if is_local and (source := text(entry.get("source"))):
            # Loaded in place, and the cached copy may be stale.
            base = (
                None if source[0] == "." else text(table(listing.get("metadata")).get("pluginRoot"))
            )
            yield _plugin(os.path.join(folder, base or "", source), name, market_name, entry)
        elif root := text(install.get("installPath")):
            yield _plugin(root, name, market_name, table(install.get("entryDeclarations")) or entry)


def _install_for(root: str, installs: object) -> Json:
    """Each project may have its own version: this project's, else the user's, else any."""
    by_project = {text(each.get("projectPath")): each for each in map(table, items(installs))}
    return table(
        by_project.get(root) or by_project.get(None) or next(iter(by_project.values()), None)
    )


def _marketplace(market: Json) -> tuple[str, Json]:
    """Its folder, and its list of plugins."""
    location = text(market.get("installLocation")) or os.devnull
    if os.path.isdir(location):
        return location, read_json(f"{location}/.claude-plugin/marketplace.json")
    return os.path.dirname(location).removesuffix("/.claude-plugin"), read_json(location)


def _plugin(root: str, name: str, market: str, entry: Json | None = None) -> Plugin:
    manifest = read_json(f"{root}/.claude-plugin/plugin.json")
    own_name = text(manifest.get("name")) or name
    # A manifest's list replaces the usual folder, and a marketplace's adds to it.
    places = [*items(manifest.get("agents", "agents")), *items((entry or {}).get("agents"))]
    id = f"{own_name if entry is None else name}@{market}"
    return Plugin(id, own_name, root, list(filter(None, map(text, places))))
