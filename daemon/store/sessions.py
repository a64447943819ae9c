"""The one way from the store to a session, for the daemon and for a relay that is cut off."""

from typing import NamedTuple

from ...schemas.hosts import HOSTS, MAIN, Host
from ...schemas.scopes import still_valid
from ...schemas.values import Values
from ..policy.roster import MAX_FINISHED
from ..policy.session import Session
from .reader import Reader


class StoredSession(NamedTuple):
    cwd: str | None
    own: Values
    state: Session
    host: Host


def load_session(
    reader: Reader, host: Host, id: str, previous: str | None, remembered: dict[str, object] | None
) -> StoredSession:
    """One that is not stored takes the values of the one it came from, or those remembered."""
    if row := reader.session(id):
        state = Session(reader.agents(id, MAX_FINISHED), row.spawned, row.cost)
        host = HOSTS.get(row.host or "", MAIN)
        return StoredSession(row.cwd, still_valid(row.own, host), state, host)
    source = reader.session(previous) if previous and remembered is None else None
    own = still_valid(source.own if source else remembered or {}, host)
    return StoredSession(None, own, Session(), host)
