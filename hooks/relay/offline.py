"""Decides in the daemon's place while it is out of reach, with its policy and from its files."""

import contextlib
import os
import time

from ...daemon.policy.layers import InForce, stack
from ...daemon.policy.limits import RUNNING, TOKENS
from ...daemon.policy.models import Models
from ...daemon.policy.seat import Seat
from ...daemon.policy.session import Session
from ...daemon.policy.spend import Spend
from ...daemon.store.reader import Reader, Unreadable
from ...daemon.store.sessions import StoredSession, load_session
from ...machine import paths, settings_files, slot_counts, spool
from ...machine.whereabouts import config_of, zone_of
from ...schemas import messages as m
from ...schemas.hosts import HOSTS
from ...schemas.settings import still_valid


class Offline:
    def __init__(self, joined: m.Join, fixed: m.Policy | None = None) -> None:
        """`fixed` stands in for the files once they have been uninstalled."""
        self._joined, self._fixed, self._zone = joined, fixed, zone_of(joined.where)
        self._reader = Reader(paths.store_file())
        self._news: list[m.Update | m.Missed] = []
        self._readings: dict[bool, settings_files.Reading] = {}
        self._load = joined.load or m.Load()
        self._heard = Spend({})
        """What the daemon last said of today, and what this process has spent since."""
        self._heard.add(self._load.now, self._load.tokens_today)

        _, own, self._state = self._stored()
        self._own = own if joined.own is None else still_valid(joined.own)
        self._seat = Seat(HOSTS[joined.host], self._in_force(), one_shot=joined.one_shot)
        for spooled in self._unstored():
            if spooled.binding and spooled.session == joined.session:
                self._state.recall(spooled.binding)
        self._state.restore(self._seat, joined, m.Load(now=time.time()))
        self._follow(self._seat.in_force)

    @property
    def models(self) -> Models:
        return self._seat.models

    def _stored(self) -> StoredSession:
        joined = self._joined
        try:
            return load_session(self._reader, joined.session, joined.previous, joined.own)
        except Unreadable as error:
            if joined.own is None and os.path.exists(paths.store_file()):
                self._news.append(m.Update(toast=f"{error} This session's values are unknown."))
            return StoredSession(None, {}, Session())

    def _unstored(self) -> list[m.Spooled]:
        marks: dict[str, int] = {}
        with contextlib.suppress(Unreadable):  # then all counts, which errs on the safe side
            marks = self._reader.spool_marks()
        return [
            each for name in spool.FILES.sizes() for each in spool.read(name, marks.get(name, 0))
        ]

    def _read(self, path: str, *, is_project: bool) -> settings_files.Reading:
        old = self._readings.get(is_project)
        if old is None or old.path != path or old.is_stale:
            before = old if old and old.path == path else None
            self._readings[is_project] = settings_files.read(path, before, is_project=is_project)
        return self._readings[is_project]

    def _in_force(self) -> InForce:
        if self._fixed:
            return InForce(self._fixed.settings | self._fixed.added, self._fixed.layers, [])
        host = HOSTS[self._joined.host]
        defaults = self._read(config_of(self._joined.where), is_project=False).values
        path = settings_files.nearest(host.project_file, self._joined.cwd)
        if (old := self._readings.get(True)) and self._read(old.path, is_project=True).settles_at:
            path = old.path  # it is being saved
        project = self._read(path, is_project=True).values if path else {}
        return stack(host, defaults, self._own, project)

    def _follow(self, in_force: InForce) -> None:
        self._state.follow(self._seat, in_force)
        update = self._seat.update()
        update.bindings, update.teammate = self._state.bindings(self._seat), self._joined.teammate
        self._news.append(update)

    def _tokens_today(self, now: float) -> int:
        spend = Spend({})
        with contextlib.suppress(Unreadable):  # what we have heard still holds
            spend = Spend(self._reader.spend())
        for each in self._unstored():
            if isinstance(each.report, m.Served):
                spend.add(each.time, each.report.tokens.counted)
        return max(each.on_day_of(now, self._zone) for each in (spend, self._heard))

    def answer(self, question: m.Question) -> m.Verdict:
        load, now = self._load, time.time()
        if isinstance(question, m.Call | m.Spawn | m.Skill):
            in_force = self._in_force()
            if (in_force.values, in_force.layers) != (
                self._seat.in_force.values,
                self._seat.in_force.layers,
            ):
                self._follow(in_force)
        limits = self._seat.in_force.limits if isinstance(question, m.Spawn | m.Step) else {}
        self._state.expire(now)
        counts = slot_counts.by_relay() if RUNNING in limits else {}
        others = sum(count for relay, count in counts.items() if relay != self._joined.spool)
        tokens = self._tokens_today(now) if TOKENS in limits else 0
        load = m.Load(self._state.slots + others, tokens, load.cooling, now)
        return self._state.answer(self._seat, question, load)

    def take(self, report: m.Report) -> None:
        if isinstance(report, m.Served):
            self._heard.add(time.time(), report.tokens.counted)
        elif not isinstance(report, m.Cost):  # the daemon counts those two, from the spool
            self._state.take(self._seat, report, time.time())

    def news(self) -> list[m.Update | m.Missed]:
        """What the host has to be told, and the decisions made, since this was last asked."""
        news, self._news = self._news, []
        if effects := self._state.drain():
            self._load.cooling = self._load.cooling | effects.cooling
            for entry in effects.entries:
                entry.time, entry.offline = time.time(), True
                news.append(m.Missed(entry))
        return news
