"""Claude Code's own settings and variables, each with the place where it was set."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import settings
from ..reading import read_json, table
from .account import Account, Json, read_settings

_ENVIRONMENT = "your environment"
_MANAGED = "the managed settings"
_SERVED = "your organization's settings"
_GUARD = "cc-plugin-sec-default@builtin"


class Native(NamedTuple):
    name: str
    value: Any
    place: str

    def __str__(self) -> str:
        return f"{self.name} in {self.place}"

    @property
    def is_on(self) -> bool:
        return bool(self.value) and str(self.value).lower() not in ("0", "false", "no", "off")

    @property
    def is_managed(self) -> bool:
        return self.place in (_MANAGED, _SERVED)

    @property
    def is_served(self) -> bool:
        """The probe cannot show its effect: a host with another base URL leaves these out."""
        return self.place == _SERVED

    def fix(self, change: str = "") -> str:
        change = change or f"remove {self.name} from {self.place}"
        if self.is_managed:
            return f"Ask your administrator to {change}."
        return f"{change[0].upper()}{change[1:]}."


def _flatten(source: Json, place: str) -> Iterator[Native]:
    guard = table(table(table(source.get("pluginConfigs")).get(_GUARD)).get("options"))
    flat = source | table(source.get("env")) | table(source.get("enabledPlugins"))
    flat["allowManagedModsOnly"] = guard.get("allowManagedModsOnly")
    return (Native(name, value, place) for name, value in flat.items() if value is not None)


class NativeSettings:
    """In the host's order of precedence, from the sources that the probe saw it apply."""

    def __init__(self, account: Account, sources: list[Json]) -> None:
        applied = {source["source"]: source["settings"] for source in sources}
        self._all = [Native(name, value, _ENVIRONMENT) for name, value in os.environ.items()]
        self._all += _flatten(applied.get("userSettings", {}), account.settings_file)
        for _, path in settings.of_project(os.getcwd()):  # the probe saw only a part of these
            self._all += _flatten(read_json(path), path)
        self._all += _flatten(applied.get("policySettings", {}), _MANAGED)
        self._all += _flatten(read_settings(f"{account.folder}/remote-settings.json"), _SERVED)

    def everywhere(self, name: str) -> list[Native]:
        return [each for each in self._all if each.name == name]

    def last(self, name: str) -> Native | None:
        return next(reversed(self.everywhere(name)), None)

    def on(self, name: str) -> Native | None:
        return last if (last := self.last(name)) and last.is_on else None

    def imposed(self, name: str) -> Native | None:
        """For the keys that count only in managed settings."""
        return found if (found := self.on(name)) and found.is_managed else None
