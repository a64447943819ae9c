"""A client's settings file and time zone: read from its variables, and made use of elsewhere."""

import os
import time
from functools import lru_cache
from typing import TYPE_CHECKING

from ..schemas.environment import Whereabouts
from . import paths

if TYPE_CHECKING:
    from ..schemas.dates import Zone


def ours() -> Whereabouts:
    zone = os.environ.get("TZ")
    zone = zone and os.fsencode(zone).decode(errors="replace")
    # A name that is not UTF-8 cannot travel, and the daemon's own is then the likeliest.
    config = paths.config_file() if paths.config_file().isprintable() else None
    return Whereabouts(config, zone, time.localtime().tm_gmtoff if zone is not None else 0)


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
