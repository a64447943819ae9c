"""One copy of each value that thousands of bindings hold."""

from collections.abc import Hashable
from functools import lru_cache
from typing import TypeVar, cast

T = TypeVar("T", bound=Hashable)


@lru_cache(maxsize=256, typed=True)
def _first_seen(value: Hashable) -> Hashable:
    return value


def shared(value: T) -> T:
    return cast("T", _first_seen(value))
