"""Which failures of a request another model could get past, going by the host's words for them."""

import re
from typing import Literal

Fault = Literal["not served", "too small", "limited or down"]

_STATUS = re.compile(r"API Error: (\d{3})\b")
_NO_SUCH_MODEL = re.compile(
    r"issue with the selected model|is not available (with|on|for|in|to) "
    r"|(invalid|unknown|unsupported|no such|access( to)?( the| this)?) model\b"
    r"|\bmodel\b(?! does not support).{0,120}?"
    r"(is invalid|not (found|exist|available|allowed|enabled)|no longer|deprecated|retired)"
    r"|\bmodel( \S+)? is not supported|model_not_found|not a valid model",
    re.IGNORECASE,
)
_LIMITED_OR_DOWN = re.compile(
    r"\b429\b|overloaded|high (demand|load)|timed out|limiting|(rate|usage|spend\w*).?limit"
    r"|(hit|reached) your .{0,40}(limit|budget)|credit|(extra|out of) usage|quota"
    r"|budget.{0,20}exceed|server.side issue|server error",
    re.IGNORECASE,
)


def fault_in(error: str) -> Fault | None:
    """None for a bad request, a bad key or a dead network: any model would fail the same way."""
    found = _STATUS.search(error)
    status = int(found[1]) if found else None
    if error.lower().startswith("prompt is too long"):
        return "too small"
    if status in (402, 408, 429) or (status or 0) >= 500:
        return "limited or down"
    if status in (403, 404) or _NO_SUCH_MODEL.search(error):
        return "not served"
    if status is None or re.search(r"(usage|spend) limit|quota|budget has", error, re.IGNORECASE):
        return "limited or down" if _LIMITED_OR_DOWN.search(error) else None
    return None
