"""Claude Code's own settings and variables, each with the place where it was set."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from .claude import Account, Json, read_settings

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


def _flatten(settings: Json, place: str) -> Iterator[Native]:
    guard = settings.get("pluginConfigs", {}).get(_GUARD, {}).get("options", {})
    flat = settings | settings.get("env", {}) | settings.get("enabledPlugins", {})
    flat["allowManagedModsOnly"] = guard.get("allowManagedModsOnly")
    return (Native(name, value, place) for name, value in flat.items() if value is not None)


class NativeSettings:
    """In the host's order of precedence, from the sources that the probe saw it apply."""

    def __init__(self, account: Account, sources: list[Json]) -> None:
        places = {
            "userSettings": account.settings_file,
            "projectSettings": f"{os.getcwd()}/.claude/settings.json",
            "localSettings": f"{os.getcwd()}/.claude/settings.local.json",
            "policySettings": _MANAGED,
        }
        self._all = [Native(name, value, _ENVIRONMENT) for name, value in os.environ.items()]
        for source in sources:
            if place := places.get(source["source"]):
                self._all += _flatten(source["settings"], place)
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
