"""Loading the dates on which skills were last used."""

import os
import time

from ...machine import files
from ...schemas.dates import read_seed
from ...schemas.errors import Refusal
from ...schemas.text import count
from ...schemas.values import read_name
from ..hub import Hub
from ..store.database import MAX_ROWS, Batch
from .context import Context


async def seed(context: Context) -> None:
    folder = context.member.session.cwd if context.member else context.command.cwd
    path = os.path.join(folder or "/", os.path.expanduser(context.arguments[0]))
    try:
        data = files.read(path) if "\0" not in path else None
        if data is None:
            raise Refusal("No such file.")
        context.page.line(await load_dates(context.hub, read_seed(data, time.time())))
    except Refusal as error:
        raise Refusal(f"{path}: {error} Nothing was loaded.") from None


async def load_dates(hub: Hub, dates: dict[str, float]) -> str:
    known = hub.ledger.last_used
    newer = {read_name(name): used for name, used in dates.items() if used > known.get(name, 0)}
    if len(known.keys() | newer.keys()) > MAX_ROWS["names"]:
        raise Refusal(f"The store holds at most {MAX_ROWS['names']:,} skills.")
    await hub.store.write(Batch(names={("skill", name): used for name, used in newer.items()}))
    for name, used in newer.items():
        hub.ledger.saw("skill", name, used)
    hub.touch()
    return f"Loaded {count(len(dates), 'date')}, of which {len(newer):,} newer."
