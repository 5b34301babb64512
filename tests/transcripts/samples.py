"""One made-up session, written the way each agent would write it. bench/ uses these too."""

import json

ASK = "Run the tests in café/, and always use pnpm here."
REPLY = "I will run them now."
COMMAND = "pnpm test"
ERROR = "Cannot find module left-pad"
AT = "2026-03-02T09:30:00Z"
EPOCH = 1772443800
CWD = "/srv/shop"


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def text_block(text):
    return {"type": "text", "text": text}


def use(call_id="c1", name="Bash", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments or {"command": COMMAND}}


def result(content, call_id="c1", **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}


def claude(kind, content, **fields):
    message = {"role": kind, "content": content}
    return {"type": kind, "sessionId": "s1", "timestamp": AT, "cwd": CWD, "message": message, **fields}


def codex(kind, at=AT, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_message(role, text, at=AT):
    return codex("response_item", at, type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_call(call_id, name, arguments, output):
    return [
        codex("response_item", type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments)),
        codex("response_item", type="function_call_output", call_id=call_id, output=output),
    ]


def pi(entry_id, parent, role, content, **fields):
    message = {"role": role, "content": content, **fields}
    return {"type": "message", "id": entry_id, "parentId": parent, "timestamp": AT, "message": message}


def chatgpt_node(parent, role, text, recipient="all", kind="text"):
    content = {"content_type": kind, "parts": [text]}
    message = {"author": {"role": role}, "content": content, "recipient": recipient, "create_time": EPOCH}
    return {"parent": parent, "message": message}


def copilot(kind, **data):
    return {"type": kind, "timestamp": AT, "data": data}


def qwen(kind, *parts, **fields):
    return {"type": kind, "sessionId": "s1", "timestamp": AT, "cwd": CWD, "message": {"parts": list(parts)}, **fields}


def cline(*texts):
    details = f"<environment_details>\n# Current Working Directory ({CWD}) Files\nsrc/\n</environment_details>"
    return {"role": "user", "content": [text_block(text) for text in (*texts, details)]}


_ARGUMENTS = {"command": COMMAND}
_FUNCTION = {"name": "bash", "arguments": json.dumps(_ARGUMENTS)}
_EXITED = f"Exit code: 1\n{ERROR}"
GEMINI_HEADER = {"sessionId": "s1", "projectHash": "ab12", "startTime": AT}
_GEMINI_CALL = {
    "name": "run_shell_command",
    "args": _ARGUMENTS,
    "status": "success",
    "result": [{"functionResponse": {"response": {"output": f"Output: {ERROR}\nExit Code: 1"}}}],
}
_GEMINI = [
    {"id": "m1", "timestamp": AT, "type": "user", "content": [{"text": ASK}]},
    {"id": "m2", "timestamp": AT, "type": "gemini", "content": REPLY, "toolCalls": [_GEMINI_CALL]},
]
_OPENCODE_STATE = {"status": "completed", "input": _ARGUMENTS, "output": ERROR, "metadata": {"exit": 1}}
_SDK = {"timestamp": AT, "tool_call_id": "c1"}
_ANTHROPIC = [
    {"role": "user", "content": ASK},
    {"role": "assistant", "content": [text_block(REPLY), use()]},
    {"role": "user", "content": [result(ERROR, is_error=True)]},
]

LOGS = {
    "claude-code": [
        {"type": "file-history-snapshot"},
        *(claude(message["role"], message["content"]) for message in _ANTHROPIC),
    ],
    "codex": [
        codex("session_meta", id="s1", cwd=CWD),
        codex_message("user", ASK),
        codex("event_msg", type="user_message", message=ASK),
        codex("event_msg", type="agent_message", message=REPLY),
        codex_message("assistant", REPLY),
        *codex_call("c1", "exec_command", {"cmd": COMMAND}, f"Process exited with code 1\nOutput:\n{ERROR}"),
    ],
    "codex-paginated": [
        codex("session_meta", id="s1", cwd=CWD),
        codex("event_msg", type="item_completed", item={"type": "UserMessage", "content": [text_block(ASK)]}),
        codex("event_msg", type="item_completed", item={"type": "AgentMessage", "content": [text_block(REPLY)]}),
        codex(
            "event_msg",
            type="item_completed",
            item={"type": "CommandExecution", "command": ["sh", "-lc", COMMAND], "stdout": ERROR, "exit_code": 1},
        ),
    ],
    "gemini-log": [GEMINI_HEADER, *_GEMINI, {"$set": {"lastUpdated": AT}}],
    "pi": [
        {"type": "session", "id": "s1", "timestamp": AT, "cwd": CWD},
        pi("a", None, "user", ASK),
        pi("b", "a", "assistant", [text_block(REPLY), {"type": "toolCall", "id": "c1", **_FUNCTION}]),
        pi("c", "b", "toolResult", ERROR, toolCallId="c1", isError=False, details={"status": "error"}),
    ],
    "openai": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": REPLY, "tool_calls": [{"id": "c1", "function": _FUNCTION}]},
        {"role": "tool", "tool_call_id": "c1", "content": _EXITED},
    ],
    "anthropic": _ANTHROPIC,
    "cursor": [
        {"role": "user", "message": {"content": [text_block(f"<user_query>\n{ASK}\n</user_query>")]}},
        {"role": "assistant", "message": {"content": [text_block(REPLY), use(None, "Shell")]}},
        {"type": "turn_ended", "status": "success"},
    ],
    "copilot-cli": [
        copilot("session.start", sessionId="s1", context={"cwd": CWD}),
        copilot("user.message", content=ASK, transformedContent=f"<current_datetime/>{ASK}"),
        copilot("assistant.message", content=REPLY, toolRequests=[{"toolCallId": "c1", "name": "bash"}]),
        copilot("tool.execution_start", toolCallId="c1", toolName="bash", arguments=_ARGUMENTS),
        copilot("tool.execution_complete", toolCallId="c1", result={"content": f"{ERROR}\n<exited with exit code 1>"}),
        copilot("assistant.turn_end"),
    ],
    "qwen-code": [
        qwen("user", {"text": ASK}),
        qwen("system", subtype="ui_telemetry"),
        qwen(
            "assistant",
            {"text": "Hmm.", "thought": True},
            {"text": REPLY},
            {"functionCall": {"id": "c1", "name": "run_shell_command", "args": _ARGUMENTS}},
        ),
        qwen("tool_result", {"functionResponse": {"id": "c1", "response": {"output": f"{ERROR}\nExit Code: 1"}}}),
    ],
    "droid": [
        {"type": "session_start", "id": "s1", "cwd": CWD},
        pi("a", None, "user", [text_block(ASK)]),
        pi("b", "a", "assistant", [text_block(REPLY), use(name="Execute")]),
        pi("c", "b", "user", [result(ERROR, is_error=True)]),
    ],
    "cline": [
        cline(f"<task>\n{ASK}\n</task>"),
        {
            "role": "assistant",
            "content": f"{REPLY}\n<execute_command>\n<command>{COMMAND}</command>\n</execute_command>",
        },
        cline(f"[execute_command for '{COMMAND}'] Result:", f"Command failed with exit code 1.\nOutput:\n{ERROR}"),
    ],
    "roo-code": [
        cline(f"<user_message>\n{ASK}\n</user_message>"),
        {"role": "assistant", "content": [text_block(REPLY), use(name="execute_command")]},
        {"role": "user", "content": [result(f"Command executed. Exit code: 1\nOutput:\n{ERROR}"), *cline()["content"]]},
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
        {"type": "function_call", "call_id": "c1", **_FUNCTION},
        {"type": "function_call_output", "call_id": "c1", "output": _EXITED},
    ],
    "langchain": [
        {"type": "human", "data": {"content": ASK}},
        {
            "lc": 1,
            "id": ["langchain", "schema", "messages", "AIMessage"],
            "kwargs": {"content": REPLY, "tool_calls": [{"id": "c1", "name": "bash", "args": _ARGUMENTS}]},
        },
        {"type": "tool", "content": ERROR, "tool_call_id": "c1", "status": "error"},
    ],
    "mini-swe-agent": [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": f"{REPLY}\n```bash\n{COMMAND}\n```"},
        {"role": "user", "content": f"<returncode>1</returncode>\n<output>\n{ERROR}\n</output>"},
    ],
    "openhands": [
        {"id": 1, "timestamp": AT, "source": "user", "action": "message", "args": {"content": ASK}},
        {"id": 2, "timestamp": AT, "source": "agent", "action": "run", "args": {**_ARGUMENTS, "thought": REPLY}},
        {"id": 3, "source": "agent", "cause": 2, "observation": "run", "content": ERROR, "extras": {"exit_code": 1}},
    ],
    "openhands-sdk": [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [text_block(ASK)]}, **_SDK},
        {
            "kind": "ActionEvent",
            "source": "agent",
            "thought": REPLY,
            "tool_name": "terminal",
            "action": _ARGUMENTS,
            **_SDK,
        },
        {
            "kind": "ObservationEvent",
            "source": "environment",
            "observation": {"content": ERROR, "is_error": True},
            **_SDK,
        },
    ],
}

DOCUMENTS = {
    "cline-cli": {
        "sessionId": "s1",
        "origin": {"source": "cli", "mode": "user"},
        "messages": [
            {"role": "user", "ts": EPOCH * 1000, "content": f'<user_input mode="act">{ASK}</user_input>'},
            {"role": "user", "content": "[SYSTEM] Carry on."},
            {"role": "assistant", "content": [text_block(REPLY), use(name="run_commands", commands=[COMMAND])]},
            {"role": "user", "content": [result([{"query": COMMAND, "result": ERROR, "success": False}])]},
        ],
    },
    "gemini": {**GEMINI_HEADER, "messages": _GEMINI},
    "opencode": {
        "info": {"id": "s1", "directory": CWD, "time": {"created": EPOCH * 1000}},
        "messages": [
            {"info": {"role": "user", "time": {"created": EPOCH * 1000}}, "parts": [text_block(ASK)]},
            {
                "info": {"role": "assistant"},
                "parts": [text_block(REPLY), {"type": "tool", "tool": "bash", "state": _OPENCODE_STATE}],
            },
        ],
    },
    "chatgpt": {
        "id": "s1",
        "current_node": "d",
        "mapping": {
            "root": {"message": None},
            "edited-away": chatgpt_node("root", "user", "Always use yarn."),
            "a": chatgpt_node("root", "user", ASK),
            "b": chatgpt_node("a", "assistant", REPLY),
            "c": chatgpt_node("b", "assistant", COMMAND, recipient="container.exec"),
            "d": chatgpt_node("c", "tool", ERROR, kind="system_error"),
        },
    },
    "claude-ai": {
        "uuid": "s1",
        "chat_messages": [
            {"uuid": "x", "parent_message_uuid": "0", "sender": "human", "text": "Always use yarn."},
            {"uuid": "a", "parent_message_uuid": "0", "sender": "human", "text": ASK, "created_at": AT},
            {"uuid": "b", "sender": "assistant", "content": [text_block(REPLY), use(), result(ERROR, is_error=True)]},
        ],
    },
    "atif": {
        "schema_version": "ATIF-v1.5",
        "session_id": "s1",
        "steps": [
            {"source": "user", "message": "You are given a task."},
            {"source": "agent", "message": ""},
            {"source": "user", "message": ASK},
            {
                "source": "agent",
                "message": REPLY,
                "tool_calls": [{"tool_call_id": "c1", "function_name": "bash", "arguments": _ARGUMENTS}],
                "observation": {"results": [{"source_call_id": "c1", "content": _EXITED}]},
            },
        ],
    },
    "swe-agent": {
        "history": [{"role": "user", "content": ASK}],
        "trajectory": [{"thought": REPLY, "action": COMMAND, "observation": f"Error: {ERROR}"}],
    },
}

TEXTS = {
    "aider": f"# aider chat started at 2026-03-02 09:30:00\n\n> Aider v0.80  \n\n#### {ASK}  \n\n{REPLY}\n\n"
    f"#### /test {COMMAND}  \n> {ERROR}\nnpm error code 1  \n",
    "specstory": "<!-- Generated by SpecStory, Markdown v2.1.0 -->\n\n"
    f"<!-- Claude Code Session s1 (2026-03-02 09:30:00Z) -->\n\n"
    f"_**User (2026-03-02 09:30:00Z)**_\n\n{ASK}\n\n"
    f"---\n\n_**Agent (a-model)**_\n\n<think>Hmm.</think>\n{REPLY}\n\n"
    '<tool-use data-tool-type="shell" data-tool-name="Bash"><details>\n'
    "<summary>Tool use: **Bash**</summary>\n"
    f"`{COMMAND}`\n\n```text\nExit code 1\n{ERROR}\n```\n</details></tool-use>\n",
    "specstory-cursor": f"<!-- Generated by SpecStory -->\n\n_**User (2026-03-02 09:30Z)**_\n\n{ASK}\n\n---\n\n"
    f"_**Assistant**_\n\n{REPLY}\n\n---\n\n```bash\n{COMMAND}\n```\n\n```\npnpm: {ERROR}\n```\n\n---\n",
    "dialogue": f"User: {ASK}\nAssistant: {REPLY}\n",
    "daily-log": f"# 2026-03-02\n\n- {REPLY}\n",
}

FILES = {
    **{name: jsonl(records) for name, records in LOGS.items()},
    **{name: json.dumps(document, indent=2, ensure_ascii=False) for name, document in DOCUMENTS.items()},
    **TEXTS,
}
