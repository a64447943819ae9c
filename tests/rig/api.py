"""A stand-in for the Messages API that plays scripts.

A prompt holds a tag such as `[[worker]]`, and `api.scripts["worker"]` lists that conversation's
replies in order. A reply is text, a tool call, a list of those, a `Fail`, a `Cut`, or a function
of the request that returns one. A function runs while the request is held, which is how a test
acts mid-run. Past the end of a script the reply is "TAG finished".

A request that the real API would refuse gets a 400 and fails the test: see `rules.py`.
"""

import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .rules import Rules, blocks, model_named

READ = ("Read", {"file_path": "note.txt"})


def agent(tag, type=None, background=False, **fields):
    fields |= {"subagent_type": type} if type else {}
    call = {"description": "a task", "prompt": f"[[{tag}]]", "run_in_background": background}
    return "Agent", call | fields


def resume(tag):
    """Sends the subagent that this conversation started last a new script."""

    def reply(request):
        to = re.findall(r"agentId: (\w+)", request.text)[-1]
        return "SendMessage", {"to": to, "message": f"[[{tag}]]", "summary": "more"}

    return reply


def skill(name):
    return "Skill", {"skill": name}


def workflow(body):
    return "Workflow", {"script": f"export const meta = {{name: 'w', description: 'w'}}\n{body}"}


@dataclass
class Fail:
    status: int
    message: str = "scripted"
    details: dict | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Cut:
    """A reply that stops before the model has finished."""

    text: str
    stop_reason: str = "max_tokens"


@dataclass
class Torn:
    """A reply that is overloaded after this text."""

    text: str


_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Request:
    def __init__(self, body, headers):
        self.body, self.messages, self.model = body, body["messages"], body["model"]
        self.agent = headers.get("x-claude-code-agent-id")
        self.session = headers.get("x-claude-code-session-id")
        self.dsh_agent = headers.get("x-deepseek-harness-session-id")
        self.betas = headers.get("anthropic-beta", "")
        self.input_tokens, self.cached = 100, {}
        self.tag, self.step = None, 0
        for message in self.messages:
            self.step += message["role"] == "assistant"
            for block in blocks(message) if message["role"] != "assistant" else ():
                for tag in re.findall(r"\[\[([\w-]+)\]\]", block.get("text", "")):
                    self.tag, self.step = tag, 0
        is_dsh_title = self.dsh_agent and not body.get("tools")
        if "format" in body.get("output_config", {}) or is_dsh_title:  # it asks for a title
            self.tag = "title"

    @property
    def text(self):
        return json.dumps(self.messages, ensure_ascii=False)

    @property
    def is_compacted(self):
        return bool(re.search("ran out of|compacted-summary", json.dumps(self.messages[0])))

    @property
    def family(self):
        found = re.search("opus|sonnet|haiku|fable|flash|pro", self.model)
        return found[0] if found else self.model

    @property
    def effort(self):
        """By the API's rule: a marker counts only from a user turn that has new input."""
        level, had_input, marked = None, False, False
        if self.dsh_agent and self.body.get("thinking") == {"type": "disabled"}:
            return "off"
        for message in self.messages:
            if message["role"] == "user":
                had_input = any(block["type"] != "tool_result" for block in blocks(message))
            elif "output_config" in message:
                marked = True
                level = message["output_config"]["effort"] if had_input else level
        return level if marked else self.body.get("output_config", {}).get("effort")

    @property
    def system(self):
        """The system prompt in force, which a later system message replaces."""
        later = [m["content"] for m in self.messages if m["role"] == "system" and m["content"]]
        return json.dumps(later[-1] if later else self.body.get("system"))

    @property
    def results(self):
        """The text of every tool result so far."""
        every = (block for message in self.messages for block in blocks(message))
        return [json.dumps(block["content"]) for block in every if block["type"] == "tool_result"]


def _block(part):
    if isinstance(part, str):
        return {"type": "text", "text": part}
    id = f"toolu_{uuid.uuid4().hex}"
    return {"type": "tool_use", "id": id, "name": part[0], "input": part[1]}


def _message(request, reply):
    stop_reason = "end_turn" if isinstance(reply, str) else "tool_use"
    if isinstance(reply, Cut):
        reply, stop_reason = reply.text or [], reply.stop_reason
    content = list(map(_block, reply if isinstance(reply, list) else [reply]))
    if content and request.body.get("thinking", {}).get("type", "disabled") != "disabled":
        content.insert(0, {"type": "thinking", "thinking": "Hm.", "signature": uuid.uuid4().hex})
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": stop_reason,
        "usage": {"input_tokens": request.input_tokens, "output_tokens": 10, **request.cached},
    }


def _pieces(block):
    """A block as it starts, and the deltas that fill it."""
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return block | {"input": {}}, [delta]
    keys = [key for key in block if key != "type"]
    return block | dict.fromkeys(keys, ""), [{"type": f"{k}_delta", k: block[k]} for k in keys]


def _events(message):
    usage = message["usage"] | {"output_tokens": 1}
    yield (
        "message_start",
        {"message": message | {"content": [], "stop_reason": None, "usage": usage}},
    )
    for index, block in enumerate(message["content"]):
        start, deltas = _pieces(block)
        yield "content_block_start", {"index": index, "content_block": start}
        for delta in deltas:
            yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    delta = {"stop_reason": message["stop_reason"]}
    yield "message_delta", {"delta": delta, "usage": {"output_tokens": 10}}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self._send(200, "application/json", '{"input_tokens": 1}')
        request = Request(body, self.headers)
        reply = self.server.reply_to(request)
        is_torn = isinstance(reply, Torn)
        if is_torn:
            reply = reply.text if body.get("stream") else Fail(529)
        if isinstance(reply, Fail):
            error = {"type": _ERRORS.get(reply.status, "api_error"), "message": reply.message}
            error |= {"details": reply.details} if reply.details else {}
            text = json.dumps({"type": "error", "error": error})
            return self._send(reply.status, "application/json", text, reply.headers)
        message = _message(request, reply)
        self.server.rules.note(request, message["content"])
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(message))
        events = list(_events(message))
        if is_torn:
            events[-2:] = [("error", {"error": {"type": _ERRORS[529], "message": "Overloaded"}})]
        lines = (f"event: {e}\ndata: {json.dumps({'type': e, **data})}\n\n" for e, data in events)
        self._send(200, "text/event-stream", "".join(lines))

    def _send(self, status, kind, text, headers=None):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", len(text.encode()))
        for name, value in (self.server.headers | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


class Api(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts, self.headers, self.requests, self.errors = {}, {}, [], []
        self.rules = Rules()
        self.serves = ""
        """A pattern for the models that this account or gateway has."""
        self._arrived = threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # Claude Code hangs up on us as it exits

    def reply_to(self, request):
        request.input_tokens = self.rules.size(request)
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
        if refusal := self._refusal(request):
            return refusal
        script = self.scripts.get(request.tag, [])
        reply = script[request.step] if request.step < len(script) else None
        try:
            reply = reply(request) if callable(reply) else reply
        except BaseException as error:
            self.errors.append(error)
            reply = None
        return f"{request.tag} finished" if reply is None else reply

    def _refusal(self, request):
        if not re.search(self.serves, request.model):
            return Fail(404, f"model: {request.model}")
        if fault := self.rules.broken_by(request):
            self.errors.append(f"{request.tag}: {fault}")
            return Fail(400, fault)
        size = max(request.input_tokens, len(request.text) // 4)
        if size > (window := model_named(request.model).window):
            return Fail(400, f"prompt is too long: {size} tokens > {window} maximum")
        return None

    def of(self, tag):
        return [request for request in self.requests if request.tag == tag]

    def ran(self, tag):
        """The family and effort of each request of a conversation."""
        return [f"{request.family}/{request.effort}" for request in self.of(tag)]

    def wait_for(self, tag, count=1):
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.of(tag)) >= count, 30), f"no {tag}"
        return self.of(tag)[count - 1]
