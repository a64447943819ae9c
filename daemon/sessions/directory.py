"""Which sessions are in memory, and their own values. One stays until it is over and stored."""

import time
from collections.abc import Iterator

from ...schemas.errors import Refusal
from ...schemas.hosts import HOSTS, MAIN, SESSION_PREFIX
from ...schemas.messages import Join, Spooled
from ...schemas.scopes import still_valid, unexpired
from ...schemas.values import Values
from ..history.recorder import Recorder
from ..store.database import Store
from ..store.sessions import load_session
from ..store.shapes import SessionRow
from .process import OpenSession, Process


class Directory:
    def __init__(self, store: Store, recorder: Recorder) -> None:
        self._store, self._recorder = store, recorder
        self._open: dict[str, OpenSession] = {}
        self._out_of_date: set[str] = set()
        """Those whose values come from a spool, until their relay says what they are now."""

    def live(self) -> list[OpenSession]:
        return [session for session in self._open.values() if session.is_live]

    def processes(self) -> list[Process]:
        return [process for session in self._open.values() for process in session.processes]

    @property
    def slots(self) -> int:
        return sum(session.state.slots for session in self._open.values())

    def slot_types(self) -> Iterator[str]:
        return (type for session in self._open.values() for type in session.state.slot_types())

    def get(self, id: str | None) -> OpenSession | None:
        return self._open.get(id or "")

    def open(self, told: Join | Spooled) -> OpenSession:
        id = told.session
        if id not in self._open:
            host = HOSTS.get(told.host, MAIN)
            stored = load_session(self._store.reader, host, id, told.previous, told.own)
            own = unexpired(stored.own, time.time())
            self._open[id] = OpenSession(id, stored.cwd or told.cwd, own, stored.state, stored.host)
            self.note(self._open[id])
            if isinstance(told, Spooled) and stored.cwd is None:
                self._out_of_date.add(id)
        if id in self._out_of_date and isinstance(told, Join) and told.own is not None:
            self._out_of_date.remove(id)
            self._open[id].own = still_valid(told.own, self._open[id].host)
            self._recorder.batch.sessions[id] = _row(self._open[id], self._open[id].own)
        return self._open[id]

    def find(self, prefix: str) -> OpenSession:
        """By a unique prefix: among live sessions first, then among those that ended."""
        prefix = prefix.strip().lower()
        live = [session.id for session in self.live()]
        ids = [id for id in live if id.lower().startswith((prefix, SESSION_PREFIX + prefix))]
        ids = ids or self._store.reader.session_ids(prefix)
        if prefix in ids or len(ids) == 1:
            return self.open(Join(prefix if prefix in ids else ids[0], "/"))
        if ids:
            raise Refusal(f"{prefix!r} matches several sessions: {', '.join(ids[:5])}.")
        raise Refusal(f"No session starts with {prefix!r}. Live: {', '.join(live[:10]) or 'none'}.")

    def note(self, session: OpenSession, *, has_history: bool = False) -> None:
        """Has it stored soon, which also keeps it from expiring."""
        self._recorder.stir()
        if session.own or session.state.spawned or has_history:
            self._recorder.batch.sessions[session.id] = _row(session, session.own)

    async def set_own(self, session: OpenSession, own: Values) -> None:
        await self._store.save_own_values(_row(session, own))
        self._out_of_date.discard(session.id)
        # One that had ended may have been let go, or loaded afresh, in the meantime.
        session.own = self._open.get(session.id, session).own = own

    def forget_ended(self) -> None:
        is_unstored = self._recorder.is_unstored
        self._open = {id: s for id, s in self._open.items() if s.processes or is_unstored(id)}


def _row(session: OpenSession, own: Values) -> SessionRow:
    state, host = session.state, None if session.host is MAIN else session.host.name
    return SessionRow(session.id, session.cwd, dict(own), state.spawned, state.cost, host)
