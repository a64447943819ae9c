"""What a value is narrowed to, and which values therefore hold in a host.

A file is one flat table of values, and so are a session's own. A key is a setting's name with
whatever narrows it, as in `ci@dsh.effort~1798900000:reviewer`.
"""

import contextlib
import re
from functools import lru_cache
from typing import NamedTuple, cast

from .errors import UsageError
from .hosts import MAIN, Host
from .settings import FOR_ALL_TYPES, Setting, built_in, find, named
from .values import Value, Values, read_host, read_names, read_rule

_KEY = r"(?s)(?:([\w-]+)@)?(?:(\w+)\.)?([^~:]*)(?:~([0-9]{1,12}))?(?::(.*))?"


class Key(NamedTuple):
    name: str
    host: str = ""
    """Its word."""
    type: str = ""
    """A pattern for agent types."""
    profile: str = ""
    until: int = 0
    """The value lies over any other for its key, and is dropped at this moment."""

    def __str__(self) -> str:
        before = f"{self.profile}@" * bool(self.profile) + f"{self.host}." * bool(self.host)
        after = f"~{self.until}" * bool(self.until) + f":{self.type}" * bool(self.type)
        return before + self.name + after

    @property
    def setting(self) -> Setting:
        """Refuses a key that cannot be."""
        setting = named(self.name, read_host(self.host) if self.host else MAIN)
        if self.type and setting.name in FOR_ALL_TYPES:
            raise UsageError(f"{setting.name} cannot be set for one agent type.")
        if self.profile and setting.name == "profile":
            raise UsageError("A profile cannot choose another.")
        return setting

    @property
    def place(self) -> "Key":
        """The same for keys that stand for one value."""
        return self._replace(type=self.type.lower(), until=0)


@lru_cache(maxsize=4096)
def key_of(text: str) -> Key:
    if not (found := re.fullmatch(_KEY, text)):
        return Key(text)
    profile, host, name, until, type = found.groups("")
    return Key(name, host, type, profile, int(until or 0))


def check_types(written: Values) -> None:
    """They are matched as a list's entries are, and so have its limits."""
    read_names(list({key_of(text).type for text in written} - {""}))


def still_valid(stored: dict[str, object], host: Host) -> Values:
    """A session's own values, without what another release wrote and this one cannot read."""
    valid: Values = {}
    for text, raw in stored.items():
        with contextlib.suppress(UsageError):
            setting = (key := key_of(text))._replace(host=host.word).setting
            valid[str(key._replace(name=setting.name))] = setting.read(raw)
    return valid


def next_expiry(written: Values) -> int | None:
    return min(filter(None, (key_of(text).until for text in written)), default=None)


def unexpired(written: Values, now: float) -> Values:
    return {text: value for text, value in written.items() if not 0 < key_of(text).until <= now}


def profiles_in(written: Values) -> list[str]:
    return sorted({key_of(text).profile for text in written} - {""})


def for_host(host: Host, written: Values, profile: str = "") -> Values:
    """By name and type. Unless it is narrowed, what names a model is the main host's alone."""
    found: dict[Key, tuple[Key, Value]] = {}
    keys = ((key_of(text), value) for text, value in written.items())
    # A host's own comes after what is shared, and the sooner to lapse after the later.
    for key, value in sorted(keys, key=lambda k: (k[0].host, bool(k[0].until), -k[0].until)):
        if key.profile != profile or key.host not in ("", host.word):
            continue
        if not key.host and host is not MAIN:
            if not _is_shared(key.name, host):
                continue
            if key.name == "rules":
                rules = cast("dict[str, str]", value).items()
                value = {k: rule for k, rule in rules if not read_rule(rule, MAIN).model}
        found[Key(key.name, type=key.type.lower())] = Key(key.name, type=key.type), value
    return {str(key): value for key, value in found.values()}


def of_session(host: Host, own: Values) -> Values:
    """Its values are all its own host's."""
    return for_host(host, {str(key_of(k)._replace(host=host.word)): v for k, v in own.items()})


def defaults_of(host: Host, written: Values) -> Values:
    return built_in(host) | {k: v for k, v in for_host(host, written).items() if ":" not in k}


def _is_shared(name: str, host: Host) -> bool:
    setting = find(name, host)
    return bool(setting and not setting.kind.is_model)


def as_filed(host: Host, key: Key, value: Value | None, written: Values, *, narrows: bool) -> Key:
    """Where in a file a value has to go for it to hold in this host."""
    narrowed = key._replace(host=host.word)
    if any(key_of(text).place == narrowed.place for text in written):
        return narrowed
    if host is MAIN:
        return narrowed if narrows and not narrowed.setting.kind.is_model else key
    with contextlib.suppress(UsageError):
        if not narrows and _is_shared(key.name, host) and key.name != "rules":
            key.setting.read(value)
            return key
    return narrowed
