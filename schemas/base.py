"""What every record on the wire has in common."""

from msgspec import Struct


class Record(Struct, rename="camel", omit_defaults=True, gc=False):
    """Fields are camelCase and left out at their default. Unknown fields are tolerated.

    Records are plain trees, so the garbage collector need not track them.
    """
