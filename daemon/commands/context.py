"""What every command is given: who asked, and which scope they mean."""

from dataclasses import dataclass

from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.settings import BUILT_IN
from ...schemas.text import Page
from ...schemas.values import Values
from ...schemas.wire import Command, Reply
from ..hub import Hub
from ..link import Link
from ..sessions import Member, OpenSession
from ..store.database import StoredSession


@dataclass
class Context:
    hub: Hub
    link: Link
    member: Member | None
    command: Command
    invocation: Invocation
    page: Page
    session: OpenSession | None = None
    """None means the defaults."""

    @property
    def arguments(self) -> list[str]:
        return self.invocation.arguments

    @property
    def by(self) -> str:
        if self.member is None:
            return "a shell"
        place = f"session {self.member.session.id[:8]}"
        return f"/config in {place}" if self.command.defaults else place

    @property
    def values(self) -> Values:
        """What the user has set in this scope, before a project restricts it."""
        return BUILT_IN | self.hub.defaults.values | (self.session.own if self.session else {})

    def here(self) -> OpenSession:
        """The session meant or else a stand-in for one just started in the shell's folder."""
        fresh = StoredSession("", self.command.cwd or "/", {}, 0)
        return self.session or OpenSession(fresh, self.hub.defaults.values)

    def sessions(self) -> list[OpenSession]:
        return [self.session] if self.session else self.hub.sessions.live()

    def need_session(self) -> OpenSession:
        if self.session is None:
            verb = self.invocation.verb.name
            raise Refusal(f"{verb} is for one session: give --session ID, which `status` shows.")
        return self.session

    def need_root(self) -> None:
        if self.member and self.member.joined.teammate:
            raise Refusal("A teammate follows its lead's session. Change it in the lead's pane.")

    def need_shell(self, option: str) -> None:
        if self.member:
            raise Refusal(f"--{option} works in a shell only.")

    async def stream(self, text: str) -> None:
        """Sends part of a long reply, at the reader's pace."""
        self.link.send(Reply(self.command.id, text, more=True))
        await self.link.drained()
