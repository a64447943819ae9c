"""What every record on the wire has in common, and the bounds on what it may hold."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_NUMBER = 10**15
MAX_AMOUNT = 10**9

Name = Annotated[str, Meta(max_length=1024)]
Path = Annotated[str, Meta(max_length=4096, pattern=r"^[^\0]*$")]
Count = Annotated[int, Meta(ge=0, le=10**12)]
Total = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
"""A sum of counts. It stops at the highest limit that can be set."""
Amount = Annotated[float, Meta(ge=0, le=MAX_AMOUNT)]
Dollars = Annotated[float, Meta(ge=0, le=MAX_NUMBER)]
"""A sum of amounts."""
Size = Annotated[int, Meta(ge=0, le=10_000)]
"""Of a screen, in cells."""
Moment = Annotated[float, Meta(ge=0, le=10**11)]
"""Seconds since the epoch."""


class Record(Struct, rename="camel", omit_defaults=True, gc=False):
    """Fields are camelCase and left out at their default. Unknown fields are tolerated.

    The wire only grows: no field is dropped or renamed, and a new one has a default. Records are
    plain trees, so the garbage collector need not track them.
    """


class Constant(Struct, rename="camel", omit_defaults=True, gc=False, frozen=True):
    """A record that never changes, and so can be shared."""
