"""What the real Messages API refuses, going by its documentation. Every request is checked."""

import json
import re
from typing import NamedTuple

_LEVELS = ("low", "medium", "high", "xhigh", "max")


class Model(NamedTuple):
    window: int
    efforts: tuple
    takes_effort_per_message: bool = False


_MODELS = {
    "deepseek": Model(1_000_000, ("low", "high", "max")),
    "plain": Model(1_000_000, ()),
    "claude-3|(haiku|sonnet)-4-5": Model(200_000, ()),
    "opus-4-5": Model(200_000, _LEVELS[:3]),
    "(opus|sonnet)-4-6": Model(1_000_000, (*_LEVELS[:3], "max")),
    "opus-4-[78]": Model(1_000_000, _LEVELS),
    "": Model(1_000_000, _LEVELS, True),
}


def model_named(name):
    return next(model for pattern, model in _MODELS.items() if re.search(pattern, name))


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _plain(block):
    """Without what the API ignores when it compares."""
    return {key: value for key, value in block.items() if key not in ("cache_control", "caller")}


def said(messages):
    """Each block with its role. How blocks are grouped into messages makes no difference."""
    return [(message["role"], _plain(block)) for message in messages for block in blocks(message)]


def _mark(block):
    return block.get("signature") or (block["type"] == "tool_use" and block["id"]) or None


class Issued(NamedTuple):
    """A reply, and the request that it answered."""

    before: list
    content: list
    request: object


class Rules:
    def __init__(self):
        self._issued = {}

    def note(self, request, content):
        issued = Issued(said(request.messages), content, request)
        self._issued |= {mark: issued for mark in map(_mark, content) if mark}

    def _replies(self, request):
        """Each of our own replies in a request's history, with its place."""
        for at, message in enumerate(request.messages):
            marks = (_mark(block) for block in blocks(message) if message["role"] == "assistant")
            if issued := next(filter(None, map(self._issued.get, marks)), None):
                yield at, issued

    def size(self, request):
        """A script makes a history long by giving one request a large count. That count stays."""
        counts = [issued.request.input_tokens for _, issued in self._replies(request)]
        return counts[-1] if counts and not request.is_compacted else 100

    def broken_by(self, request):
        checks = self._history, _pairs, _efforts, _text
        return next((fault for check in checks for fault in check(request)), None)

    def _history(self, request):
        """The signature of a thinking block covers all that came before it."""
        for at, issued in self._replies(request):
            if model_named(issued.request.model) != model_named(request.model):
                continue  # the host words a history to suit each generation
            now = [block for _, block in said(request.messages[at : at + 1])]
            is_fork_point = "Fork started" in json.dumps(request.messages[at + 1 : at + 2])
            if issued.request.model == request.model and not is_fork_point:  # rebuilt by the host
                yield from (
                    f"messages.{at}: a thinking block was changed or dropped"
                    for block in issued.content
                    if block["type"] == "thinking" and block not in now
                )
            before, was = (
                _unthought(each) for each in (said(request.messages[:at]), issued.before)
            )
            if before != was and not request.is_compacted:
                first = next((pair for pair in zip(was, before) if pair[0] != pair[1]), None)  # noqa: B905
                change = json.dumps(first or (was[len(before) :], before[len(was) :]))
                yield f"messages.{at}: an earlier message has changed: {change[:2000]}"


def _unthought(history):
    return [(role, block) for role, block in history if block["type"] != "thinking"]


def _pairs(request):
    unanswered = []
    for at, message in enumerate(request.messages):
        content = blocks(message)
        if message["role"] == "assistant":
            unanswered += (block["id"] for block in content if block["type"] == "tool_use")
        elif message["role"] == "user":
            results = [block.get("tool_use_id") for block in content[: len(unanswered)]]
            count = sum(block["type"] == "tool_result" for block in content)
            if set(results) != set(unanswered) or count != len(unanswered):
                yield f"messages.{at}: each tool_use needs its tool_result first in the next turn"
            unanswered = []
    if unanswered:
        yield "the last tool_use has no tool_result"


def _efforts(request):
    model = model_named(request.model)
    markers = [each["output_config"] for each in request.messages if "output_config" in each]
    if markers and not model.takes_effort_per_message:
        yield f"{request.model} takes no effort in a message"
    for config in (request.body.get("output_config", {}), *markers):
        if config.get("effort") not in (None, *model.efforts):
            yield f"{request.model} does not take the effort {config['effort']}"


def _text(request):
    for at, message in enumerate(request.messages):
        content = blocks(message)
        is_blank = any(block["type"] == "text" and not block["text"].strip() for block in content)
        if message["role"] != "system" and (is_blank or not content):
            yield f"messages.{at}: content must not be empty"
