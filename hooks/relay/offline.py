"""Decides in the daemon's place while it is out of reach, with its policy and from its files."""

import contextlib
import time

from ...daemon.policy.in_force import InForce
from ...daemon.policy.layers import stack
from ...daemon.policy.models import Models
from ...daemon.policy.seat import Seat
from ...daemon.policy.session import Session
from ...daemon.policy.spend import Spend, SpendByType, Sum
from ...daemon.policy.tally import sum_of
from ...daemon.store.reader import Reader, Unreadable
from ...daemon.store.sessions import StoredSession, load_session
from ...daemon.store.today import spent_today, unstored
from ...machine import paths, settings_files, slot_counts
from ...machine.whereabouts import config_of, zone_of
from ...schemas import messages as m
from ...schemas.dates import day_of
from ...schemas.hosts import HOSTS
from ...schemas.scopes import still_valid, unexpired


class Offline:
    def __init__(self, joined: m.Join, fixed: m.Policy | None = None) -> None:
        """`fixed` stands in for the files once they have been uninstalled."""
        self._joined, self._fixed, self._zone = joined, fixed, zone_of(joined.where)
        self._host = HOSTS[joined.host]
        self._reader = Reader(paths.store_file())
        self._news: list[m.Update | m.Missed] = []
        self._readings: dict[bool, settings_files.Reading] = {}
        self._load = joined.load or m.Load()
        self._heard = Spend()
        """What the daemon last said of today, and what has been spent since."""
        self._heard.add(self._load.now, Sum(self._load.tokens_today, self._load.cost_today))

        _, own, self._state, _ = self._stored()
        self._own = own if joined.own is None else still_valid(joined.own, self._host)
        self._seat = Seat(self._host, self._in_force(), one_shot=joined.one_shot)
        self._spools = unstored(self._reader)
        self._by_type = SpendByType()
        for spooled in (not_stored := list(self._spools.news())):
            self._take_spooled(spooled)
        with contextlib.suppress(Unreadable):  # what we have heard still holds
            for day, type, tokens, cost in self._reader.spend_by_type(
                day_of(time.time(), self._zone)
            ):
                self._by_type.add(day, type, Sum(tokens, cost))
        with contextlib.suppress(Unreadable):
            read = spent_today(self._reader, not_stored, now := time.time(), self._zone)
            self._heard.add(now, self._heard.on_day_of(now, self._zone).short_of(read))
        self._state.restore(self._seat, joined, m.Load(now=time.time()))
        self._follow(self._seat.as_written)

    @property
    def models(self) -> Models:
        return self._seat.models

    def _stored(self) -> StoredSession:
        joined = self._joined
        try:
            return load_session(
                self._reader, self._host, joined.session, joined.previous, joined.own
            )
        except Unreadable as error:
            if joined.own is None and self._reader.exists:
                self._news.append(m.Update(toast=f"{error} This session's values are unknown."))
            return StoredSession(None, {}, Session(), self._host)

    def _read(self, path: str, *, is_project: bool) -> settings_files.Reading:
        old = self._readings.get(is_project)
        if old is None or old.path != path or old.is_stale:
            before = old if old and old.path == path else None
            self._readings[is_project] = settings_files.read(path, before, is_project=is_project)
        return self._readings[is_project]

    def _in_force(self) -> InForce:
        host = self._host
        if fixed := self._fixed:
            values = (fixed.settings | fixed.added).items()
            last: dict[str, object] = {
                k: v for k, v in values if k in fixed.layers or k == "prices"
            }
            return stack(host, {}, still_valid(last, host), {})
        config = self._read(config_of(self._joined.where), is_project=False)
        path = settings_files.nearest(host.project_files, self._joined.cwd)
        if (old := self._readings.get(True)) and self._read(old.path, is_project=True).settles_at:
            path = old.path  # it is being saved
        project = self._read(path, is_project=True).values if path else {}
        own = unexpired(self._own, time.time())
        return stack(host, config.values, own, project, self._joined.profile, config.problems)

    def _follow(self, in_force: InForce) -> None:
        self._state.follow(self._seat, in_force)
        update = self._seat.update()
        update.bindings, update.teammate = self._state.bindings(self._seat), self._joined.teammate
        self._news.append(update)

    def _take_spooled(self, spooled: m.Spooled) -> None:
        if spooled.binding and isinstance(spooled.report, m.Served):
            spent = sum_of(spooled.report, spooled.prices)
            self._by_type.add(day_of(spooled.time, self._zone), spooled.binding.type, spent)
        if spooled.binding and spooled.session == self._joined.session:
            self._state.recall(spooled.binding)
            if isinstance(spooled.report, m.Served | m.Cost):
                self._state.take(self._seat, spooled.report, spooled.time)
            self._state.drain()  # the daemon records it

    def _hear_of_others(self) -> None:
        spenders: list[str] = []
        for spooled in self._spools.news(but=self._joined.spool):
            if isinstance(served := spooled.report, m.Served):
                self._take_spooled(spooled)
                self._heard.add(spooled.time, sum_of(served, spooled.prices))
                spenders.append(served.agent)
        if spenders:
            self._enforce(spenders[-1])

    def _enforce(self, spender: str) -> None:
        if self._state.enforce(self._seat, self._load_now(), spender):
            self._news.append(m.Update(bindings=self._state.bindings(self._seat)))

    def _load_now(self, running: int = 0) -> m.Load:
        today = self._heard.on_day_of(now := time.time(), self._zone)
        by_type = self._by_type.loads(day_of(now, self._zone), self._state.slot_types())
        return m.Load(running, today.tokens, self._load.cooling, now, today.cost, by_type)

    def answer(self, question: m.Question) -> m.Verdict:
        now = time.time()
        starts = isinstance(question, m.Call | m.Spawn | m.Skill)
        if starts and (in_force := self._in_force()) is not self._seat.as_written:
            self._follow(in_force)
        in_force, is_limited = self._seat.in_force, isinstance(question, m.Spawn | m.Step)
        self._state.expire(now)
        counts = slot_counts.by_relay() if is_limited and in_force.counts_running else {}
        others = sum(count for relay, count in counts.items() if relay != self._joined.spool)
        if is_limited and in_force.has_budget:
            self._hear_of_others()
        return self._state.answer(self._seat, question, self._load_now(self._state.slots + others))

    def take(self, report: m.Report) -> None:
        self._state.take(self._seat, report, time.time())
        if isinstance(report, m.Counted):  # the daemon records those, from the spool
            self._state.drain()
        if isinstance(report, m.Served):
            self._heard.add(now := time.time(), spent := sum_of(report, self._seat.in_force.prices))
            if agent := self._state.agents.get(report.agent):
                self._by_type.add(day_of(now, self._zone), agent.binding.type, spent)
            if self._seat.in_force.has_budget:
                self._enforce(report.agent)

    def news(self) -> list[m.Update | m.Missed]:
        """What the host has to be told, and the decisions made, since this was last asked."""
        news, self._news = self._news, []
        if effects := self._state.drain():
            self._load.cooling = self._load.cooling | effects.cooling
            for entry in effects.entries:
                entry.time, entry.offline = time.time(), True
                news.append(m.Missed(entry))
        return news
