"""The agents and skills panels: rows with a switch, in groups that fold."""

from collections.abc import Collection

from ...schemas.dates import DAY
from ...schemas.text import safe, width
from ...schemas.views import Button, Cell, Field, Item, Label, Panel, Row
from ..policy.names import IsOff
from .parts import dot, link, menu, name_label, switch
from .screen import MOST_INLINE, PAGE, Facts, Screen
from .wording import describe_use

UNUSED_AFTER = (14, 28, 56)
_AROUND_NAME = len("● ") + len(" [ off ]")
_AGE = len(" never")

Groups = dict[str, list[str]]


def unused(skills: dict[str, float], days: int, now: float) -> list[str]:
    return [name for name, used in skills.items() if 0 < used < now - days * DAY]


def _by_namespace(names: Collection[str]) -> Groups:
    groups: Groups = {}
    for name in sorted(names, key=lambda name: (":" in name, name.lower())):
        groups.setdefault(name.partition(":")[0] if ":" in name else "general", []).append(name)
    return groups


def _by_recency(skills: dict[str, float], days: int, now: float) -> Groups:
    newest_first = sorted(skills, key=lambda name: (-skills[name], name.lower()))
    old = set(unused(skills, days, now))
    return {
        f"used in the last {days} days": [n for n in newest_first if skills[n] and n not in old],
        f"unused {days}+ days": [name for name in newest_first if name in old],
        "never seen": [name for name in newest_first if not skills[name]],
    }


def _toolbar(*items: Item) -> Row:
    return Row([Cell([item]) for item in items], width=0)


def _panel(
    screen: Screen, noun: str, groups: Groups, is_off: IsOff, tools: list[Row], ages: dict[str, str]
) -> Panel:
    total, wanted = sum(map(len, groups.values())), screen.filter.lower()
    groups = {
        title: [n for n in members if wanted in n.lower()] for title, members in groups.items()
    }
    names = [name for members in groups.values() for name in members]
    # Under its namespace's heading a name needs no prefix.
    labels = {n: name_label(n if ages or ":" not in n else n.partition(":")[2]) for n in names}
    longest = max(map(width, labels.values()), default=0)

    def cell(name: str) -> Cell:
        on = not is_off(name)
        items: list[Item] = [dot(on), Label(labels[name], dim=not on)]
        if ages:
            items.append(
                Label(ages[name].rjust(longest - width(labels[name]) + _AGE - 1), dim=True)
            )
        return Cell(items, switch(f"{noun} {ascii(name)[-100:]}", on, noun, "--", name))

    everything = (("enable all", "on"), ("disable all", "off"))
    on = sum(not is_off(name) for name in names)
    heading = Label(f"{noun.title()}s", bold=True), Label(f"{on:,} of {len(names):,} on", dim=True)
    filter = Field(f"filter {noun}s", "filter", ["view", "filter", "--"])
    switches = [] if wanted else [link(text, text, f"{noun}s", to) for text, to in everything]
    rows = [_toolbar(*heading, *switches), *[_toolbar(filter)] * (total > MOST_INLINE), *tools]
    for title, members in groups.items():
        if not members:
            continue
        starts_open = wanted or len(members) <= MOST_INLINE
        shown = screen.shown.get((screen.panel, title), PAGE if starts_open else 0)
        text = f"{'▾' if shown else '▸'} {name_label(title).upper()} {len(members)}"
        fold = ["view", "fold" if shown else "unfold", "--", title]
        items = [Button(f"group {safe(title)}", text, fold, plain=True, bold=True)]
        if members[0].startswith(f"{title}:") and not wanted:
            is_on = not all(map(is_off, members))
            items.append(switch(f"plugin {ascii(title)[-100:]}", is_on, noun, "--", f"{title}:*"))
        rows.append(_toolbar(*items))
        if shown:
            cells = list(map(cell, members[:shown]))
            rows.append(Row(cells, longest + _AROUND_NAME + (_AGE if ages else 0)))
        if 0 < shown < len(members):
            text = f"show more ({len(members) - shown})"
            rows.append(_toolbar(link(f"more {safe(title)}", text, "view", "unfold", "--", title)))
    if not names:
        rows.append(
            _toolbar(Label("None matches." if total else f"No {noun}s seen yet.", dim=True))
        )
    return Panel(f"{noun.title()}s", rows, in_pane=total > MOST_INLINE)


def agents_panel(screen: Screen, facts: Facts) -> Panel:
    is_off = facts.seat.in_force.is_agent_off
    return _panel(screen, "agent", _by_namespace(facts.agents()), is_off, [], {})


def skills_panel(screen: Screen, facts: Facts) -> Panel:
    settings, skills, now = facts.seat.in_force.settings, facts.skills(), facts.load().now
    is_off = facts.seat.skills.naming.off(settings.disabled_skills)
    days = settings.stale_days if screen.unused_after is None else screen.unused_after
    choices = (f"{each}d" for each in sorted({*UNUSED_AFTER, settings.stale_days}))
    stale = sum(not is_off(name) for name in unused(skills, days, now))
    now_by, then_by = ("recent", "name") if screen.by_recency else ("name", "recent")
    tools = _toolbar(
        link("sort", f"sort: {now_by}", "view", "sort", then_by),
        menu(screen, "unused after", f"{days}d", choices, ["view", "unused"]),
        link("unused", f"turn off unused {days}d+ ({stale})", "skills", "off-unused", str(days)),
    )
    if not screen.by_recency:
        return _panel(screen, "skill", _by_namespace(skills), is_off, [tools], {})
    ages = {name: describe_use(used, now) for name, used in skills.items()}
    return _panel(screen, "skill", _by_recency(skills, days, now), is_off, [tools], ages)
