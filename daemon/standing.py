"""`status` when no daemon is running: the settings, and how the day stands."""

import time

import msgspec

from ..machine import paths, settings_files, whereabouts
from ..schemas.grammar import Invocation
from ..schemas.hosts import MAIN
from ..schemas.messages import Load
from ..schemas.scopes import defaults_of
from ..schemas.text import Page
from .policy.layers import stack
from .policy.limits import daily_gauges
from .store.reader import Reader, Unreadable
from .store.today import spent_today, unstored
from .views import status as view
from .views.wording import describe_today


def status(invocation: Invocation, page: Page, profile: str | None) -> str:
    path, written, problems, *_ = settings_files.read(paths.config_file())
    host, now, load = invocation.host or MAIN, time.time(), None
    try:
        reader, zone = Reader(paths.store_file()), whereabouts.zone_of(whereabouts.ours())
        today = spent_today(reader, unstored(reader).news(), now, zone)
        load = Load(tokens_today=today.tokens, cost_today=today.cost)
    except Unreadable as error:
        problems.append(str(error))
    in_force = stack(host, written, {}, {}, profile)
    gauges = daily_gauges(in_force.values, load) if load else []
    if "line" in invocation.options:
        return view.as_line(0, load, in_force, gauges)
    if "json" in invocation.options:
        known = {
            "defaults": defaults_of(host, written),
            "problems": problems,
            "sessions": list[str](),
        }
        document = {"daemon": None, **known, "budgets": view.gauges_as_json(gauges)}
        return msgspec.json.encode(document).decode()
    page.line("No daemon is running.", "bold")
    page.line(f"  Any other command or a session starts one, as does `{paths.NAME} daemon`.")
    if load:
        page.line(f"  Spent {describe_today(0, load).partition('· ')[2]}")
    view.gauge_lines(page, gauges)
    for problem in problems:
        page.line(f"  {problem}", "red")
    view.settings_lines(page, path, written, now)
    return str(page)
