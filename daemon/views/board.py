"""What `top` shows of a session, a subagent and the day."""

from ...schemas import board
from ...schemas.hosts import Host
from ...schemas.records import Agent, known_cost
from ...schemas.text import safe, short_id
from ...schemas.values import efforts_of
from ..policy.limits import Gauge
from ..policy.listed import Listed
from ..policy.seat import Seat
from .wording import describe_gauge, describe_pick, short_model, task


def session(id: str, cwd: str, seat: Seat, waiting: int) -> board.Session:
    host, catalogue = seat.host, seat.models.catalogue
    models = [m.id for m in catalogue.offered] if isinstance(catalogue, Listed) else [*host.aliases]
    folder = cwd.rstrip("/").rpartition("/")[2] or "/"
    title = safe(f"{folder} · {host.word} {short_id(id)} · {describe_pick(seat.in_force)}")
    is_paused = seat.in_force.settings.paused
    return board.Session(id, host.word, title, is_paused, waiting, models, [*efforts_of(host)])


def subagent(session: str, host: Host, agent: Agent) -> board.Subagent:
    binding, is_this_run = agent.binding, agent.run.began == agent.binding.began
    effort = (binding.is_fitted and binding.effective) or binding.effort or agent.sent_effort
    return board.Subagent(
        binding.id,
        session,
        binding.parent,
        " · ".join(filter(None, (task(binding), safe(binding.type)))),
        short_model(binding.model, host.id_prefix),
        safe(str(effort or "inherit")),
        agent.tokens,
        known_cost(agent.cost, agent.unpriced),
        binding.began,
        agent.run.cost * is_this_run,
        binding.finish is not None,
    )


def budget(gauge: Gauge, session: str = "") -> board.Budget:
    text = describe_gauge(gauge) + f" in {short_id(session)}" * (not gauge.limit.spans_sessions)
    return board.Budget(safe(text), min(gauge.used / gauge.most, 1), gauge.warns or gauge.reached)
