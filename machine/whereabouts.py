"""A client's settings file and time zone: read from its variables, and made use of elsewhere."""

import contextlib
import os
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from ..schemas.environment import Whereabouts
from . import paths

if TYPE_CHECKING:
    from ..schemas.dates import Zone


def ours() -> Whereabouts:
    return _from(os.environ, time.localtime().tm_gmtoff)


def of_process(pid: int | None) -> Whereabouts | None:
    """For a client that does not say, where the system shows its variables."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        pairs = (each.partition("=") for each in os.fsdecode(file.read()).split("\0"))
        return _from({name: value for name, _, value in pairs}, 0)
    return None


def _from(variables: Mapping[str, str], offset: int) -> Whereabouts:
    config, zone = paths.config_file(variables), variables.get("TZ")
    # A name that is not UTF-8 cannot travel, and the daemon's own is then the likeliest.
    config = config if paths.as_text(config) == config else None
    return Whereabouts(config, zone and paths.as_text(zone)[:1024], 0 if zone is None else offset)


def config_of(where: Whereabouts | None) -> str:
    return (where and where.config) or paths.config_file()


def zone_of(where: Whereabouts | None) -> "Zone":
    return None if where is None or where.zone is None else _zone(where.zone, where.offset)


@lru_cache(maxsize=64)
def _zone(name: str, offset: int) -> "Zone":
    from datetime import timedelta, timezone
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name.removeprefix(":"))
    except (KeyError, ValueError, OSError):
        return timezone(timedelta(seconds=offset))
