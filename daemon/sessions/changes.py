"""Changes of the defaults and of a session's own values: made, logged, pushed, and taken back."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import NamedTuple

import structlog

from ...schemas.errors import Refusal
from ...schemas.scopes import check_types, next_expiry, unexpired
from ...schemas.values import Values
from ..history.recorder import Recorder
from ..server.link import Link
from ..store.database import Store
from ..store.shapes import Change
from ..views.wording import PROJECT_CHANGED, describe_changes
from .directory import Directory
from .editing import Changes, changed
from .process import OpenSession
from .pushes import Pushes
from .settings_file import SettingsFile
from .traffic import Traffic

LAPSED = "the end of its time"

_log = structlog.get_logger()


class Scope(NamedTuple):
    config: SettingsFile
    session: OpenSession | None
    """None means the defaults."""

    @property
    def id(self) -> str:
        return self.session.id if self.session else os.path.realpath(self.config.path)

    @property
    def values(self) -> Values:
        return self.session.own if self.session else self.config.values


class Outcome(NamedTuple):
    change: Change
    text: str
    retuned: int
    """The running subagents whose effort it changes."""


def _difference(session: OpenSession | None, before: Values, after: Values) -> Change:
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return Change(
        session and session.id, *({k: each.get(k) for k in keys} for each in (before, after))
    )


class Changer:
    def __init__(
        self,
        directory: Directory,
        pushes: Pushes,
        traffic: Traffic,
        recorder: Recorder,
        store: Store,
    ) -> None:
        self._directory, self._pushes, self._traffic = directory, pushes, traffic
        self._recorder, self._store = recorder, store
        self._untidy: set[SettingsFile] = set()

    async def make(
        self, scope: Scope, edit: Callable[[Values], Changes], by: str, link: Link | None = None
    ) -> Outcome:
        before = after = scope.values

        def checked(values: Values) -> Changes:
            nonlocal before, after
            before, after = values, changed(values, changes := edit(values))
            check_types(after)
            return changes

        if scope.session:
            checked(scope.values)
            await self._directory.set_own(scope.session, after)
        else:
            await scope.config.save(checked)
        return self._announce(scope, before, after, by, link)

    def _announce(
        self, scope: Scope, before: Values, after: Values, by: str, link: Link | None = None
    ) -> Outcome:
        session = scope.session
        text = describe_changes(before, after, session and session.host, scope.config.values)
        if text:
            self._recorder.log_change(text, by, session and session.id)
        everyone = (p for p in self._directory.processes() if p.config is scope.config)
        reached = list(session.processes if session else everyone)
        problems = [] if session or link else scope.config.problems
        retuned = self._pushes.publish(
            reached, next(iter(problems), text and f"{text} (from {by})"), link
        )
        self._traffic.enforce(reached)
        return Outcome(_difference(session, before, after), text, retuned)

    def remember(self, scopes: list[Scope], changes: list[Change]) -> None:
        """As one step, which can be undone from any of these scopes."""
        if changes := [each for each in changes if each.after]:
            self._recorder.batch.changes += [(scope.id, changes) for scope in scopes]

    async def undo(self, scope: Scope, by: str, link: Link) -> list[Outcome]:
        """Of the last step that still has anything to take back."""
        if not await self._recorder.flush():
            raise Refusal(f"The last change is not known: {self._recorder.problem}")
        for serial, changes in self._store.reader.changes(scope.id):
            pairs = [(self._scope_of(each, scope.config), each) for each in changes]
            wanted = [(where, _taken_back(each, where.values)) for where, each in pairs]
            outcomes = [await self.make(w, lambda _, c=c: c, by, link) for w, c in wanted if c]
            await self._store.forget_change(serial)
            if outcomes:
                return outcomes
            if not any(unexpired(dict.fromkeys(each.after, ""), time.time()) for each in changes):
                raise Refusal(
                    "The last change has lapsed already. `undo` again for the one before."
                )
        return []

    def _scope_of(self, change: Change, config: SettingsFile) -> Scope:
        return Scope(config, self._directory.find(change.session) if change.session else None)

    def on_edit(self, file: SettingsFile, before: Values) -> None:
        if file.is_project:
            followers = [each for each in self._directory.processes() if each.project is file]
            self._pushes.publish(followers, PROJECT_CHANGED)
            return
        for problem in file.problems:
            _log.error("config is broken; the last good settings stay", problem=problem)
        scope, left = Scope(file, None), unexpired(before, time.time())
        if left != before:
            self._announce(scope, before, left, LAPSED)
            self._untidy.add(file)
        if left != file.values or left == before:
            self.remember([scope], [self._announce(scope, left, file.values, "config.toml").change])

    async def drop_lapsed(self) -> None:
        now = time.time()
        for session in self._directory.live():
            if session.own and (next_expiry(session.own) or now + 1) <= now and session.lead:
                before, session.own = session.own, unexpired(session.own, now)
                self._announce(Scope(session.lead.config, session), before, session.own, LAPSED)
        while self._untidy:
            with contextlib.suppress(Refusal):  # they have lapsed all the same
                await self._untidy.pop().save(lambda _: {})


def _taken_back(change: Change, values: Values) -> Changes:
    """What has been changed since, or has lapsed, stays as it is."""
    alive = unexpired(dict.fromkeys(change.before, ""), time.time())
    return {key: change.before[key] for key in alive if values.get(key) == change.after[key]}
