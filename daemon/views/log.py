"""The log's lines."""

from datetime import datetime

from ...schemas.dates import Zone
from ...schemas.records import Effort, Entry
from ...schemas.text import Page, compact, count, short_id
from .wording import describe_cost

_NOTABLE = ("deny", "warning", "finish")


def log_line(page: Page, entry: Entry, zone: Zone) -> None:
    when = datetime.fromtimestamp(entry.time, zone).strftime("%Y-%m-%d %H:%M:%S")
    flags = {
        "DIFFERS from the verdict": entry.differs,
        "exception: the model is off": entry.exception,
        "decided without the daemon": entry.offline,
    }
    text = " ".join([_describe(entry), *(f"[{flag}]" for flag, up in flags.items() if up)])
    style = "red" if entry.differs else "yellow" if entry.event in _NOTABLE else ""
    page.line(f"{when}  {short_id(entry.session or '-'):<8}  {entry.event:<8}  {text}", style)


def _pair(model: str | None, effort: Effort | None) -> str:
    return f"{model or '-'}/{effort or '-'}"


def _describe(entry: Entry) -> str:
    who = " ".join(filter(None, (entry.type, entry.agent, entry.text)))
    decided = _pair(entry.model, entry.effort)
    if entry.event == "served":
        served = _pair(entry.served_model, entry.served_effort)
        return f"{who}: {served}" + (f", not {decided}" if entry.differs else "")
    if entry.event == "end":
        spent = f"{count(entry.requests or 0, 'request')}, {compact(entry.tokens or 0)} tokens"
        cost = describe_cost(entry.cost, entry.unpriced, "est. ")
        return f"{who}: {entry.ending}; {spent}, {cost}" + f"; {entry.reason}" * bool(entry.reason)
    if entry.model:
        asked = _pair(entry.asked_model, entry.asked_effort)
        return f"{who}: {asked} → {decided}: {entry.reason}; {entry.effort_reason}"
    if entry.reason:
        return f"{who}{f' on {entry.asked_model}' if entry.asked_model else ''}: {entry.reason}"
    return f"{who}, by {entry.by}" if entry.by else who
