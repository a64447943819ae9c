"""What every command is given: who asked, and which scope they mean."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from ...schemas.dates import Zone
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.settings import BUILT_IN
from ...schemas.text import Page
from ...schemas.values import Values
from ...schemas.wire import Command, Reply
from ..server.link import Link
from ..sessions.process import OpenSession, Process
from ..sessions.settings_file import SettingsFile
from ..state import State


@dataclass
class Context:
    state: State
    link: Link
    caller: Process | None
    """None for a shell."""
    command: Command
    invocation: Invocation
    page: Page
    config: SettingsFile
    """The caller's own, as is `zone`."""
    zone: Zone
    session: OpenSession | None
    """None means the defaults."""
    here: Process
    """One that runs the session meant, or else what one started now would be."""

    @property
    def arguments(self) -> list[str]:
        return self.invocation.arguments

    @property
    def by(self) -> str:
        if self.caller is None:
            return "a shell"
        place = f"session {self.caller.session.id[:8]}"
        return f"/config in {place}" if self.command.defaults else place

    @property
    def values(self) -> Values:
        """What the user has set in this scope, before a project restricts it."""
        return BUILT_IN | self.here.config.values | self.here.session.own

    def processes(self) -> list[Process]:
        """Those that a change in this scope reaches."""
        if self.session:
            return list(self.session.processes)
        return [each for each in self.state.directory.processes() if each.config is self.config]

    def sessions(self) -> list[OpenSession]:
        return [self.session] if self.session else self.state.directory.live()

    def problems(self) -> list[str]:
        aside = self.state.store.set_aside
        aside = aside and f"A corrupt store was set aside as {aside}."
        return [*self.config.problems, *filter(None, (self.state.recorder.problem, aside))]

    def need_session(self) -> OpenSession:
        if self.session is None:
            verb = self.invocation.verb.name
            raise Refusal(f"{verb} is for one session: give --session ID, which `status` shows.")
        return self.session

    def need_shell(self, option: str) -> None:
        if self.caller:
            raise Refusal(f"--{option} works in a shell only.")

    @asynccontextmanager
    async def changing(self) -> AsyncGenerator[None]:
        """One change at a time. It is carried through unless its client has given up already."""
        if self.caller and self.caller.joined.teammate:
            raise Refusal("A teammate follows its lead's session. Change it in the lead's pane.")
        await self.state.roll_call.wait()
        async with self.state.changing:
            if self.link.has_hung_up:
                raise Refusal("Nobody waits for this any more, so nothing changed.")
            with trio.CancelScope(shield=True):
                yield

    async def acknowledged(self) -> None:
        if late := await self.state.pushes.acknowledged(self.link):
            ids = ", ".join(session.id[:8] for session in late[:10])
            text = f"No answer from session {ids}; it takes this up when it responds."
            self.page.line(text, "yellow")

    async def stream(self, text: str) -> None:
        """Sends part of a long reply, at the reader's pace."""
        self.link.send(Reply(self.command.id, text, more=True))
        await self.link.drained()
