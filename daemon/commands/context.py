"""What every command is given: who asked, and which scope they mean."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from ...schemas.dates import Zone
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.hosts import Host
from ...schemas.messages import Load
from ...schemas.scopes import defaults_of, key_of
from ...schemas.text import Page, short_id
from ...schemas.values import Values, read_name
from ...schemas.wire import Command, Reply
from ..policy.in_force import is_overlaid
from ..policy.layers import stack
from ..policy.limits import Gauge
from ..server.link import Link
from ..sessions.changes import Scope
from ..sessions.process import OpenSession, Process
from ..sessions.settings_file import SettingsFile
from ..state import State

A_SHELL = "a shell"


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
    def host(self) -> Host:
        return self.here.seat.host

    @property
    def is_confined(self) -> bool:
        """The reply goes to a model's provider, so it may tell only of the caller's session."""
        return bool(self.caller and self.caller.seat.host.shares_output)

    @property
    def by(self) -> str:
        if self.caller is None:
            return A_SHELL
        place = f"session {short_id(self.caller.session.id)}"
        return f"/config in {place}" if self.command.defaults else place

    @property
    def type(self) -> str:
        """The agent types that a setting is narrowed to."""
        return read_name(word) if (word := self.invocation.option("type")) else ""

    @property
    def scope(self) -> Scope:
        return Scope(self.here.config if self.session else self.config, self.session)

    @property
    def values(self) -> Values:
        """What the user has set in this scope, before a project restricts it."""
        return self.values_under(self.scope.values)

    def values_under(self, written: Values, *, for_all_types: bool = False) -> Values:
        """If the scope held these. A change for every host starts from what they all have."""
        host = self.host
        if self.session:
            in_force = stack(host, self.here.config.values, written, {}, self.here.profile)
        else:
            keys = ((key_of(text), text) for text in written)
            seen = (
                t for k, t in keys if not k.host or self.invocation.host or k.setting.kind.is_model
            )
            written = {text: written[text] for text in seen}
            in_force = stack(host, written, {"profile": "off"}, {})
        in_force = in_force.observed or in_force
        values = in_force.for_type("" if for_all_types else self.type).values
        if (
            self.type and not for_all_types
        ):  # a type's count or budget is one more, and not the general one
            own = {
                k.name: v
                for t, v in in_force.typed.items()
                if (k := key_of(t)).type.lower() == self.type.lower()
            }
            values = values | {
                name: own.get(name, "off") for name in values if not is_overlaid(name)
            }
        return (
            values if self.session else values | {"profile": defaults_of(host, written)["profile"]}
        )

    def skills(self) -> dict[str, float]:
        """Without a list of its own, a session has those of all the others."""
        seat = self.here.seat
        return {} if self.is_confined and not seat.skills.known else self.state.names.skills(seat)

    def new_page(self) -> Page:
        return Page(self.command.color, self.command.columns)

    def processes(self) -> list[Process]:
        """Those that a change in this scope reaches."""
        if self.session:
            return list(self.session.processes)
        return [each for each in self.state.directory.processes() if each.config is self.config]

    def sessions(self) -> list[OpenSession]:
        live, host = self.state.directory.live(), self.invocation.host
        return [self.session] if self.session else [s for s in live if host in (None, s.host)]

    def gauges(self, process: Process, load: Load, type: str | None = None) -> list[Gauge]:
        gauges = process.session.state.gauges(process.seat, load, type)
        return [each for each in gauges if not (self.is_confined and each.limit.spans_sessions)]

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
        if self.command.subagent:
            raise Refusal("A subagent's conversation is read-only. Change it in the main one.")
        await self.state.roll_call.wait()
        async with self.state.changing:
            if self.link.has_hung_up:
                raise Refusal("Nobody waits for this any more, so nothing changed.")
            with trio.CancelScope(shield=True):
                yield

    async def acknowledged(self) -> None:
        if (late := await self.state.pushes.acknowledged(self.link)) and not self.is_confined:
            ids = ", ".join(short_id(session.id) for session in late[:10])
            text = f"No answer from session {ids}; it takes this up when it responds."
            self.page.line(text, "yellow")

    async def stream(self, text: str) -> None:
        """Sends part of a long reply, at the reader's pace."""
        self.link.send(Reply(self.command.id, text, more=True))
        await self.link.drained()
