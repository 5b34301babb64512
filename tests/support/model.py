"""A scripted OpenAI-compatible server on loopback, for faults and protocol. It is never a source of quality figures."""

import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORKLOG = {"goal": "Scripted goal.", "constraints": [], "done": [], "next": [], "unknowns": [], "verify": []}
_SORTS = ("note", "memory")


@dataclass
class Raw:
    """A reply other than a good answer."""

    status: int = 200
    content: str | None = None
    body: object = None
    headers: dict = field(default_factory=dict)
    finish_reason: str = "stop"
    refusal: str | None = None
    prompt_tokens: int | None = None
    delay: float = 0


def error(status, message="scripted failure", kind="server_error", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, body={"error": {"message": message, "type": kind}}, headers=named)


def lesson(text, quote, turn=0, kind="convention", reason="", **more):
    return {"turn": turn, "quote": quote, "text": text, "kind": kind, "reason": reason, **more}


def on(**triggers):
    """A lesson's or a group's triggers."""
    return [{"on": name, "text": text} for name, text in triggers.items()]


def answer(*lessons, **more):
    return {"worklog": WORKLOG, "lessons": list(lessons), **more}


def prompt_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def pairs_in(request):
    """The pairs that a request asks to have judged; none when it asks for lessons."""
    return [json.loads(line) for line in re.findall(r'(?m)^\{"pair": \d.*', request["messages"][-1]["content"])]


def lines_in(request, sort):
    """The notes or the memories that a night's request shows."""
    found = re.findall(rf'(?m)^\{{"{sort}": \d.*', request["messages"][-1]["content"])
    return [json.loads(line) for line in found]


def _group(request, about, **group):
    notes, memories = ([one[sort] for one in lines_in(request, sort) if about in one["text"]] for sort in _SORTS)
    return {"notes": notes, "memories": memories, **group}


class ScriptedModel:
    """Replies come from `queue` first. After that: `lessons` and `observations` whose quote is in the prompt,
    `relation` for pairs, and for a night `groups`, each of the notes and the memories whose text holds its `about`.

    Set `respond` to a function of the request to decide every reply yourself.
    """

    def __init__(self):
        self.requests, self.queue, self.lessons, self.observations, self.groups = [], [], [], [], []
        self.relation, self.delay, self.respond = "unsure", 0, self.by_script
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "scripted"}

    def by_script(self, request):
        if self.queue:
            return self.queue.pop(0)
        if pairs := pairs_in(request):
            return {"verdicts": [{"pair": pair["pair"], "relation": self.relation} for pair in pairs]}
        if lines_in(request, "note"):
            return {"groups": [_group(request, **group) for group in self.groups]}
        noticed = [one for one in self.observations if one["quote"] in prompt_of(request)]
        return answer(*(one for one in self.lessons if one["quote"] in prompt_of(request)), observations=noticed)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that times out or is killed hangs up, which is what the tests are for."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        sent = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(sent) < length:
            return
        model.requests.append(request := json.loads(sent))
        reply = model.respond(request)
        reply = reply if isinstance(reply, Raw) else Raw(content=json.dumps(reply))
        time.sleep(reply.delay or model.delay)
        message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
        usage = {"prompt_tokens": reply.prompt_tokens or len(prompt_of(request)) // 4, "completion_tokens": 50}
        completion = {
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": usage,
        }
        body = json.dumps(completion if reply.body is None else reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
