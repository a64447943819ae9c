"""What happens when a session's process joins, asks, reports and leaves."""

import time

from msgspec.structs import replace

from ..schemas import messages as m
from ..schemas.environment import Environment
from ..schemas.records import Entry
from ..schemas.values import MAX_ITEMS
from .hub import Hub, config_rows
from .link import Link
from .policy.bindings import price_move
from .sessions import Member, OpenSession, carry_over
from .views.screen import Screen
from .wording import describe_gauge

_STARTS_SOMETHING = (m.Call, m.Spawn, m.Skill)
FILES_FRESH_SECONDS = 0.05
"""Looking at the settings files costs as much as a verdict, so a burst of questions looks once."""


def join(hub: Hub, link: Link, joined: m.Join, member: Member | None) -> Member:
    hub.refresh_files()
    session = _session_for(hub, joined)
    if member is None:
        for other in hub.sessions.members():
            if joined.pid and other.joined.pid == joined.pid:  # the same relay, reconnecting
                leave(hub, other)
        member = Member(link, joined, session, Screen(is_open=hub.bar_open))
        session.members.append(member)
    elif member.session is not session:
        hub.touch(member.session)
        carry_over(member.session, session)
    member.joined = replace(joined, bindings=[], running=[], offered=[])

    state = session.state
    if not (joined.one_shot and session.is_live):
        state.models = state.models._replace(environment=joined.environment or Environment())
    for binding in joined.bindings:
        state.adopt(binding)
    session.offered.update(joined.offered[:MAX_ITEMS])
    running = state.agents.keys() & joined.running
    state.running |= running
    member.held |= running
    session.project.refresh()
    state.follow(session.stacked(hub.defaults.values))

    rows = config_rows(hub.defaults.values)
    for each in session.members:
        update = hub.full_update(each, state.bindings(), rows)
        update.teammate = each.joined.teammate
        each.link.push(update)
    hub.roll_call.arrived(joined.pid)
    hub.note_relays()
    hub.touch(session)
    return member


def _session_for(hub: Hub, joined: m.Join) -> OpenSession:
    for session in hub.sessions.live() if joined.teammate else ():
        if joined.teammate in session.state.running:  # its lead may have a new id by now
            return session
    cwd = "" if joined.teammate and joined.session in hub.sessions.open else joined.cwd
    return hub.sessions.load(joined.session, cwd, hub.defaults.values, joined.previous)


def leave(hub: Hub, member: Member) -> None:
    session = member.session
    if member not in session.members:
        return
    session.members.remove(member)
    member.link.close()
    for id in member.held:
        session.state.tickets.pop(id, None)
        session.state.running.discard(id)
    hub.waiting.discard(member)
    hub.slot_freed()
    hub.note_relays()
    hub.touch(session)


def answer(hub: Hub, member: Member, query: m.Question) -> m.Verdict:
    session = member.session
    state = session.state
    if member.joined.one_shot and session.is_live:  # the mod is there, and it will ask
        return m.Verdict(query.id)
    now = time.monotonic()
    if isinstance(query, _STARTS_SOMETHING) and now - session.files_read_at > FILES_FRESH_SECONDS:
        session.files_read_at = now
        hub.refresh_files(session)
    verdict = state.answer(query, hub.load(state.policy.settings.max_running != "off"))
    match query:
        case m.Spawn() | m.Step() if verdict.wait:
            hub.waiting.add(member)
        case m.Spawn() if verdict.deny is None:
            member.held.add(query.ticket)
        case m.Step() if verdict.binding:
            for other in session.members:  # a pane takes over from the lead that started it
                other.held.discard(query.agent)
            member.held.add(query.agent)
        case m.Offer() if len(session.offered) < MAX_ITEMS:
            session.offered.add(query.type)
            hub.ledger.saw("agent", query.type)
        case m.Skill(runs=True) if verdict.deny is None:
            if name := state.skills.dated_as(query):
                hub.ledger.saw("skill", name, time.time())
        case m.Listing():
            hub.ledger.saw_aliases(state.skills.aliases)
        case _:
            pass
    hub.touch(session)
    return verdict


def take(hub: Hub, member: Member, report: m.Report) -> None:
    session = member.session
    agents = session.state.agents
    match report:
        case m.Started():
            if report.agent and report.ticket in member.held:
                member.held.add(report.agent)
            member.held.discard(report.ticket)
        case m.Done():
            member.held.discard(report.agent)
        case m.Served() if report.agent in agents:
            move = price_move(session.state.models, agents[report.agent], report.tried_model)
            hub.ledger.count_request(session.cwd, agents[report.agent], report, move)
        case m.Cost() if report.agent in agents:
            hub.ledger.count_cost(session.cwd, agents[report.agent], report.usd)
        case m.Catalog():
            hub.ledger.saw_aliases(report.aliases)
            for name in report.skills:
                hub.ledger.saw("skill", name)
        case _:
            pass
    session.state.take(report)
    if isinstance(report, m.Done | m.Started):
        hub.slot_freed()
    if isinstance(report, m.Served | m.Plan):
        _warn_of_budgets(hub, session)
    hub.touch(session)


def _warn_of_budgets(hub: Hub, session: OpenSession) -> None:
    """Tells the user once at 80% of a budget, and once when it is spent."""
    load = hub.load(count_running=False)
    gauges = [gauge for gauge in session.state.gauges(load) if gauge.warns]
    for gauge in gauges:
        if session.warned.get(gauge.name) != gauge.reached:
            text = describe_gauge(gauge)
            hub.ledger.record(Entry("warning", text=text), session.id)
            for member in session.members:
                member.link.send(m.Update(toast=text, load=load))
    session.warned = {gauge.name: gauge.reached for gauge in gauges}
