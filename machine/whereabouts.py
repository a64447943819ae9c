"""A client's settings file and time zone: read from its variables, and made use of elsewhere."""

import contextlib
import os
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from ..schemas.environment import PROFILE_VARIABLE, Whereabouts
from . import paths

if TYPE_CHECKING:
    from ..schemas.dates import Zone


def ours() -> Whereabouts:
    return _from(os.environ, time.localtime().tm_gmtoff)


def variables_of(pid: int | None) -> dict[str, str] | None:
    """Those that it was started with, where the system shows them."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        pairs = (each.partition("=") for each in os.fsdecode(file.read()).split("\0"))
        return {name: value for name, _, value in pairs}
    return None


def of_process(pid: int | None) -> Whereabouts | None:
    """For a client that does not say."""
    return None if (variables := variables_of(pid)) is None else _from(variables, 0)


def profile_in(variables: Mapping[str, object]) -> str | None:
    return paths.as_text(str(variables.get(PROFILE_VARIABLE, ""))).strip()[:256] or None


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
