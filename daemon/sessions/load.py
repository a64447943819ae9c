"""What all sessions together are using, as the policy is told it."""

import time

from ...schemas.dates import day_of
from ...schemas.messages import Cooldown, Load
from ..history.usage import Usage
from .directory import Directory
from .process import Process
from .roll_call import RollCall


class Meter:
    def __init__(self, directory: Directory, usage: Usage, roll_call: RollCall) -> None:
        self._roll_call = roll_call
        self._directory, self._usage = directory, usage
        self._cooling: dict[str, Cooldown] = {}

    def cool(self, cooling: dict[str, Cooldown]) -> None:
        now = time.time()
        self._cooling = {k: c for k, c in (self._cooling | cooling).items() if c.until > now}

    def read(self, process: Process, count_running: bool = True) -> Load:
        now = time.time()
        running = self._directory.slots + self._roll_call.slots if count_running else 0
        today = self._usage.on_day_of(now, process.zone)
        load = Load(running, today.tokens, self._cooling, now, today.cost)
        in_force = process.seat.in_force.observed or process.seat.in_force
        if in_force.typed_limits:
            counted = self._directory.slot_types() if count_running else ()
            load.by_type = self._usage.by_type.loads(day_of(now, process.zone), counted)
        return load
