"""Where in a settings file a value stands, and which values therefore hold in a host.

A file is one flat table of values. A key is a setting's name, with the host that it is narrowed to.
"""

import contextlib
from typing import NamedTuple, cast

from .errors import UsageError
from .hosts import MAIN, Host
from .settings import Setting, built_in, find, named
from .values import Value, Values, read_host, read_rule


class Key(NamedTuple):
    name: str
    host: str = ""
    """Its word."""

    def __str__(self) -> str:
        return ".".join(self.path)

    @property
    def path(self) -> list[str]:
        return [*filter(None, [self.host]), self.name]

    @property
    def setting(self) -> Setting:
        return named(self.name, read_host(self.host) if self.host else MAIN)


def key_of(text: str) -> Key:
    host, _, name = text.rpartition(".")
    return Key(name, host)


def unnarrowed(written: Values) -> Values:
    return {text: value for text, value in written.items() if not key_of(text).host}


def for_host(host: Host, written: Values) -> Values:
    """By name. At the top of a file, what names a model is the main host's alone."""
    plain = unnarrowed(written)
    if host is not MAIN:
        plain = {name: value for name, value in plain.items() if _is_shared(name, host)}
        if rules := cast("dict[str, str]", plain.get("rules")):
            plain["rules"] = {k: v for k, v in rules.items() if not read_rule(v, MAIN).model}
    keys = ((key_of(text), value) for text, value in written.items())
    return plain | {key.name: value for key, value in keys if key.host == host.word}


def defaults_of(host: Host, written: Values) -> Values:
    return built_in(host) | for_host(host, written)


def _is_shared(name: str, host: Host) -> bool:
    setting = find(name, host)
    return bool(setting and not setting.kind.is_model)


def key_for(host: Host, name: str, value: Value | None, written: Values, *, narrows: bool) -> str:
    """Where a value has to go for it to hold in this host."""
    narrowed = str(Key(name, host.word))
    if narrowed in written:
        return narrowed
    if host is MAIN:
        return narrowed if narrows and not named(name, host).kind.is_model else name
    with contextlib.suppress(UsageError):
        if not narrows and _is_shared(name, host) and name != "rules":
            named(name, MAIN).read(value)
            return name
    return narrowed
