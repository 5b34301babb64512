"""A scripted model that speaks the protocols of the five agent programs. It runs inside their network namespace.

    python model.py FOLDER

Each request that offers tools takes the next step from FOLDER/steps.json, and is added to FOLDER/requests.jsonl.
A step is a command line, or a tool's name and its input. With no step left, the model says that it is done.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DONE = "All done."
SUMMARY = "<state_snapshot>Work is under way.</state_snapshot>"


def anthropic(step, _request):
    usage = {"input_tokens": 10, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if step:
        name, given = ("Bash", {"command": step}) if isinstance(step, str) else step
        block = {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step, request):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    if step:
        name, given = ("exec_command", {"cmd": step}) if isinstance(step, str) else step
        item = {"type": "function_call", "name": name, "arguments": json.dumps(given)}
        if "." in name:
            item["namespace"], item["name"] = name.split(".")
        elif not any(tool.get("name") == name for tool in request.get("tools") or ()):
            script = f"text(await tools.{name}({json.dumps(given)}))"
            item = {"type": "custom_tool_call", "name": "exec", "input": script}
        item["call_id"] = _id("call")
    response = {"id": _id("resp"), "usage": {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item | {"id": _id("item")}},
        {"type": "response.completed", "response": response},
    ]


def gemini(step, request):
    part, size = {"text": DONE}, len(json.dumps(request)) // 4
    if step:
        name, given = ("run_shell_command", {"command": step}) if isinstance(step, str) else step
        part = {"functionCall": {"name": name, "args": given}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": size, "totalTokenCount": size + 1}}]


def chat(step, _request):
    delta = {"role": "assistant", "content": DONE}
    if step:
        name, given = ("bash", {"command": step}) if isinstance(step, str) else step
        function = {"name": name, "arguments": json.dumps(given)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    choices = [{"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if step else "stop"}]
    return [{"id": "chat", "model": "scripted", "choices": [choice | {"index": 0}]} for choice in choices]


PROTOCOLS = {"/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini, "/completions": chat}


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


class Handler(BaseHTTPRequestHandler):
    turn = threading.Lock()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = next((one for end, one in PROTOCOLS.items() if self.path.partition("?")[0].endswith(end)), None)
        if self.path.endswith(":generateContent"):  # Gemini CLI asks for a summary.
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(gemini(None, request)[0]).replace(DONE, SUMMARY).encode())
            return
        if protocol is None:
            self.send_error(404)
            return
        works = request.get("tools") or protocol is responses
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(self._step_for(request) if works else None, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _step_for(self, request):
        folder = Path(sys.argv[1])
        with self.turn, (folder / "requests.jsonl").open("a") as requests:
            requests.write(json.dumps(request, ensure_ascii=False) + "\n")
            steps = json.loads((folder / "steps.json").read_text())
            (folder / "steps.json").write_text(json.dumps(steps[1:]))
        return steps[0] if steps else None


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
