"""What a channel remembers, to bring a new daemon or its own decider up to date."""

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.records import Binding
from ...schemas.wire import Message

MAX_OFFERED = 1000


class Memory:
    def __init__(self, joined: m.Join) -> None:
        self.joined = replace(joined, bindings=[], running=[], offered=[])
        self.policy: m.Policy | None = None
        self._bindings = {binding.id: binding for binding in joined.bindings}
        self._running = set(joined.running)
        self._offered = set(joined.offered)
        self._starting: dict[str, m.Spawn] = {}
        self._started: dict[str, tuple[m.Started, float]] = {}
        """By subagent, until its first request, which a teammate's pane sends elsewhere."""
        self._is_heard = False
        """Whether a daemon has taken in the session's present id."""
        self._standing: dict[type, Message] = {}
        """The latest of each message that states a fact, not an event."""

    @property
    def slots(self) -> int:
        return len(self._running) + len(self._starting)

    @property
    def prices(self) -> dict[str, str]:
        prices = self.policy and self.policy.added.get("prices")
        return prices if isinstance(prices, dict) else {}

    def binding(self, id: str | None) -> Binding | None:
        return self._bindings.get(id or "")

    def story(self) -> tuple[m.Join, list[Message]]:
        """All that a listener who knows nothing has to be told."""
        joined = replace(
            self.joined,
            bindings=list(self._bindings.values()),
            running=list(self._running),
            offered=list(self._offered)[:MAX_OFFERED],
            starting=list(self._starting.values()),
        )
        return joined, [*self._standing.values(), *(each for each, _ in self._started.values())]

    @property
    def expiries(self) -> list[float]:
        return [until for _, until in self._started.values()]

    def expire(self, now: float) -> None:
        for id in [id for id, (_, until) in self._started.items() if until <= now]:
            self._has_begun(id)

    def saw_from_host(self, message: Message, now: float) -> None:
        if isinstance(message, m.Started) and message.agent and message.ticket in self._starting:
            self._started[message.agent] = message, now + m.STARTING_SECONDS
        elif isinstance(message, m.Started):
            self._starting.pop(message.ticket, None)
        elif isinstance(message, m.Done):
            self._has_begun(message.agent)
            self._running.discard(message.agent)
            self._bindings.pop(message.agent, None)
        elif isinstance(message, m.Offer):
            self._offered.add(message.type)
        elif isinstance(message, m.Listing):
            if not message.of_agents:  # it tells which skills have two names
                self._standing[m.Listing] = message
        elif isinstance(message, m.Catalog | m.Plan | m.Viewing):
            self._standing[type(message)] = message
        elif isinstance(message, m.Join):
            self._rejoin(replace(message, bindings=[], running=[], offered=[]))

    def _rejoin(self, new: m.Join) -> None:
        old = self.joined
        if new.teammate and old.teammate:  # only the daemon knows its lead's present id
            new.session = old.session
        if old.session in (new.session, new.previous):
            new.own = old.own
            new.previous = new.previous if self._is_heard else old.previous or new.previous
        self._is_heard &= new.session == old.session
        self.joined = replace(new, load=old.load, fresh=old.fresh)

    def _has_begun(self, id: str) -> None:
        if id in self._started:
            self._starting.pop(self._started.pop(id)[0].ticket, None)

    def saw_verdict(self, question: Message | None, verdict: m.Verdict) -> None:
        if verdict.told:
            self._offered.update(verdict.told.shown, verdict.told.withheld)
        elif isinstance(question, m.Spawn) and not (verdict.deny or verdict.wait):
            self._starting[question.ticket] = question
        elif binding := verdict.binding:
            self._has_begun(binding.id)
            self._bindings[binding.id] = binding
            self._running.add(binding.id)

    def saw_update(self, update: m.Update) -> None:
        self.policy = update.policy or self.policy
        self.joined.load = update.load or self.joined.load
        if update.own is not None:  # which only a daemon that has taken in our join sends
            self.joined.own, self.joined.fresh, self._is_heard = update.own, False, True
        self.joined.session = update.lead or self.joined.session
        self._bindings |= {b.id: b for b in update.bindings if b.id in self._running}
