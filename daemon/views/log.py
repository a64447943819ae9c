"""The log's lines."""

import re
from datetime import datetime

from ...schemas.dates import Zone
from ...schemas.records import Effort, Entry, Reason
from ...schemas.text import Page, compact, count, short_id
from ..policy.models import AS_ASKED
from .wording import describe_cost, short_agent

_NOTABLE = ("deny", "warning", "finish")


def log_line(page: Page, entry: Entry, zone: Zone, *, has_date: bool = True) -> None:
    when = datetime.fromtimestamp(entry.time, zone).strftime("%Y-%m-%d " * has_date + "%H:%M:%S")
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


def _part(asked: Effort | None, decided: str | None, reason: Reason | None) -> str:
    """`A → B (why)`. The reason leaves out what the rest has said."""
    if decided is None:
        return ""
    if asked in (None, decided) and (reason is None or reason.layer in ("host", "built-in")):
        return decided
    text = decided if asked in (None, decided) else f"{asked} → {decided}"
    if reason is None or reason == AS_ASKED:
        return text
    subject, is_, rest = reason.rule.partition(" is ")
    rule = rest if is_ and subject in str(asked) else reason.rule
    rule = re.sub(rf"( is)? {re.escape(decided)}(?= for |$)", "", rule)
    return f"{text} ({rule}{f', {reason.layer}' * (reason.layer != 'host')})"


def _describe(entry: Entry) -> str:
    who = " ".join(filter(None, (entry.type, entry.agent and short_agent(entry.agent), entry.text)))
    if entry.event == "served":
        served, decided = (
            _pair(entry.served_model, entry.served_effort),
            _pair(entry.model, entry.effort),
        )
        return f"{who}: {served}" + (f", not {decided}" if entry.differs else "")
    if entry.event == "end":
        spent = f"{count(entry.requests or 0, 'request')}, {compact(entry.tokens or 0)} tokens"
        cost = describe_cost(entry.cost, entry.unpriced, "est. ")
        return f"{who}: {entry.ending}; {spent}, {cost}" + f"; {entry.reason}" * bool(entry.reason)
    if entry.model or entry.effort:
        is_same = entry.reason == AS_ASKED
        model = _part(None if is_same else entry.asked_model, entry.model, entry.reason)
        effort = _part(entry.asked_effort, entry.effort, entry.effort_reason)
        return f"{who}: {', '.join(filter(None, (model, effort)))}"
    if entry.reason:
        reason = str(entry.reason).removeprefix(f"{entry.type} is ")
        said = not entry.asked_model or entry.asked_model in reason
        return f"{who}{'' if said else f' on {entry.asked_model}'}: {reason}"
    is_own = entry.by == f"session {short_id(entry.session or '')}"
    return f"{who}, by {'its user' if is_own else entry.by}" if entry.by else who
