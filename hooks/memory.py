"""What a relay remembers, to decide without the daemon and to bring a new daemon up to date."""

from collections import deque

from msgspec.structs import replace

from ..schemas import messages as m
from ..schemas.records import Binding
from ..schemas.wire import Message

MAX_FINISHED = 500
MAX_UNREPORTED = 10_000


class Memory:
    def __init__(self, joined: m.Join) -> None:
        self.joined = joined
        self.spawned = 0
        self.load: m.Load | None = None
        self.standing: dict[type, Message] = {}
        """The latest of each message that states a fact, not an event."""
        self.unreported: deque[Message] = deque(maxlen=MAX_UNREPORTED)
        self._bindings = {binding.id: binding for binding in joined.bindings}
        self._running = set(joined.running)
        self._offered = set(joined.offered)

    def join(self) -> m.Join:
        return replace(
            self.joined,
            bindings=list(self._bindings.values()),
            running=list(self._running),
            offered=list(self._offered),
        )

    def saw_from_mod(self, message: Message) -> None:
        if isinstance(message, m.Done):
            self._running.discard(message.agent)
        elif isinstance(message, m.Offer):
            self._offered.add(message.type)
        elif isinstance(message, m.Catalog | m.Plan | m.Viewing | m.Listing):
            self.standing[type(message)] = message
        elif isinstance(message, m.Join):  # the same process, under a new session id
            self.joined = replace(message, policy=self.joined.policy)
            self._bindings = {id: b for id, b in self._bindings.items() if id in self._running}

    def saw_binding(self, binding: Binding) -> None:
        self.spawned += self._bindings.pop(binding.id, None) is None
        self._bindings[binding.id] = binding
        self._running.add(binding.id)
        if len(self._bindings) > MAX_FINISHED + len(self._running):
            del self._bindings[next(id for id in self._bindings if id not in self._running)]

    def saw_update(self, update: m.Update) -> None:
        self.joined.policy = update.policy or self.joined.policy
        self.load = update.load or self.load
        self.spawned = self.spawned if update.spawned is None else update.spawned
        self._bindings |= {b.id: b for b in update.bindings if b.id in self._bindings}
