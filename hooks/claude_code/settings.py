"""The host's settings, merged from its files. A mod is handed them, and needs none of this."""

import os
import sys

from ...machine.whereabouts import profile_in, variables_of
from . import repository
from .command_line import Flags, last
from .reading import Json, entries, parse_json, read_json, table

MANAGED = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def sources(flags: Flags) -> list[str]:
    """Those of user, project and local that the host reads."""
    named = last(flags, "--setting-sources")
    return [each.strip() for each in ("user,project,local" if named is None else named).split(",")]


def given(flags: Flags, name: str, folder: str) -> Json:
    """An option that takes JSON, or the path of a file that holds it."""
    value = (last(flags, name) or "{}").strip()
    return parse_json(value) if value.startswith("{") else read_json(os.path.join(folder, value))


def of_project(folder: str) -> list[tuple[str, str]]:
    """Its files, each with its source. The later outranks the earlier."""
    checkout = repository.main_checkout(repository.root(folder) or folder)
    local = (f"{each}/.claude/settings.local.json" for each in dict.fromkeys((folder, checkout)))
    return [("project", f"{folder}/.claude/settings.json"), *(("local", path) for path in local)]


def from_files(config_dir: str, folder: str, flags: Flags) -> Json:
    by_source = [("user", f"{config_dir}/settings.json"), *of_project(folder)]
    drop_ins = sorted(entry.path for entry in entries(f"{MANAGED}/managed-settings.d"))
    layers = [
        *(read_json(path) for source, path in by_source if source in sources(flags)),
        given(flags, "--settings", folder),
        read_json(f"{MANAGED}/managed-settings.json"),
        *(read_json(path) for path in drop_ins if path.endswith(".json")),
    ]
    return merge(layers)


def profile_of_run(pid: int | None, config_dir: str, folder: str, flags: Flags) -> str | None:
    """The host hands us a project's variables along with the user's, and a clone must pick none."""
    own = merge([read_json(f"{config_dir}/settings.json"), given(flags, "--settings", folder)])
    started = variables_of(pid) if pid else None
    picked = profile_in(os.environ if started is None else started)
    if started is None or "CLAUDECODE" in started:  # another host's settings may have come first
        theirs = (profile_in(table(read_json(path).get("env"))) for _, path in of_project(folder))
        picked = None if picked in theirs else picked
    return picked or profile_in(table(own.get("env")))


def merge(layers: list[Json]) -> Json:
    merged: Json = {}
    for layer in layers:
        for key, value in layer.items():
            merged[key] = table(merged.get(key)) | value if isinstance(value, dict) else value
    return merged
