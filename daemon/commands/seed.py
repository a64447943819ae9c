"""Loading the dates on which skills were last used."""

import os
import time

import trio

from ...machine import files
from ...schemas.dates import read_seed
from ...schemas.errors import Refusal
from ...schemas.text import count
from ...schemas.values import read_name
from ..history.names import Names
from .context import Context


async def seed(context: Context) -> None:
    folder = context.caller.joined.cwd if context.caller else context.command.cwd
    path = os.path.join(folder or "/", os.path.expanduser(context.arguments[0]))
    try:
        data = files.read(path) if "\0" not in path else None
        if data is None:
            raise Refusal("No such file.")
        dates = await trio.to_thread.run_sync(read_seed, data, time.time(), context.zone)
        context.page.line(await load_dates(context.state.names, dates))
    except Refusal as error:
        raise Refusal(f"{path}: {error} Nothing was loaded.") from None


async def load_dates(names: Names, dates: dict[str, float]) -> str:
    newer = await names.seed({read_name(name): used for name, used in dates.items()})
    return f"Loaded {count(len(dates), 'date')}, of which {newer:,} newer."
