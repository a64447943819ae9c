"""`top`'s feed: a frame whenever what it shows has changed."""

import msgspec
import trio

from ...schemas import board
from ...schemas.errors import Refusal
from ...schemas.records import Entry
from ...schemas.text import Page
from ..store import shapes
from ..store.database import Scope
from ..views import board as view
from ..views.log import log_line
from ..views.wording import describe_pick, describe_today
from .context import Context

DECISIONS = 30
FRAME_SECONDS = 0.15


async def top(context: Context) -> None:
    if context.caller:
        raise Refusal("top works in a shell only: subagent-models top")
    state = context.state
    summary, sessions, subagents = None, None, dict[tuple[str, str], board.Subagent]()
    await state.roll_call.wait()
    while True:
        news, live = state.recorder.news, state.directory.live()
        context.here.seat.follow(context.here.stacked())
        running = ((s, agent) for s in live for agent in s.state.running())
        now = {(s.id, agent.binding.id): view.subagent(s.id, s.host, agent) for s, agent in running}
        listed = [view.session(s.id, s.cwd, s.lead.seat, s.state.waiting) for s in live if s.lead]
        fresh = await _summary(context, len(now))
        frame = board.Frame(
            None if fresh == summary else fresh,
            None if listed == sessions else listed,
            [each for key, each in now.items() if subagents.get(key) != each],
            [key for key in subagents if key not in now],
        )
        summary, sessions, subagents = fresh, listed, now
        if frame != board.Frame():
            await context.stream(msgspec.json.encode(frame).decode())
        await trio.sleep(FRAME_SECONDS)
        await news.wait()


async def _summary(context: Context, running: int) -> board.Summary:
    state, here = context.state, context.here
    load = state.meter.read(here)
    budgets = [
        view.budget(each) for each in context.gauges(here, load) if each.limit.spans_sessions
    ]
    for session in state.directory.live():
        if (lead := session.lead) and (
            lead.seat.in_force.limits or lead.seat.in_force.typed_limits
        ):
            gauges = context.gauges(lead, state.meter.read(lead))
            budgets += (view.budget(each, session.id) for each in gauges if each.used)
    distinct = {each.text: each for each in budgets}.values()
    quarters = state.usage.quarters_until(load.now, context.zone)
    scope, page = Scope(only_news=True), Page()
    for _, line in await state.store.log(
        await state.store.serial_before_last(DECISIONS, scope), 0, scope
    ):
        log_line(page, shapes.decode(line, shapes.Entry, Entry), context.zone, has_date=False)
    return board.Summary(
        f"{describe_today(running, load)} · {describe_pick(here.seat.in_force)}",
        context.values["paused"] is True,
        sorted(distinct, key=lambda each: -each.share)[:10],
        [each.cost if load.cost_today else each.tokens for each in quarters],
        str(page).splitlines(),
    )
