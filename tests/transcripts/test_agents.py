"""What is particular to each of the newer agents, and what becomes of a format that is not known."""

import json
import sqlite3
from contextlib import closing

import pytest

from dreaming.errors import BadInput, NotATranscript
from dreaming.transcripts.model import Action, Role
from dreaming.transcripts.read import read_file, read_payload
from tests.transcripts.samples import (
    ASK,
    COMMAND,
    DOCUMENTS,
    FILES,
    LOGS,
    REPLY,
    claude,
    cline,
    copilot,
    jsonl,
    pi,
    qwen,
)
from tests.transcripts.test_formats import said, tools

RULE = "Keep labels in the catalogue."


def opencode_database(path, **folders):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            "CREATE TABLE session (id, parent_id, directory, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
        )
        for name, folder in folders.items():
            db.execute("INSERT INTO session VALUES (?, NULL, ?, 1)", (name, folder))
            for number, message in enumerate(DOCUMENTS["opencode"]["messages"]):
                key = f"{name}{number}"
                db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (key, name, number, json.dumps(message["info"])))
                parts = [(f"{key}{place}", key, name, json.dumps(part)) for place, part in enumerate(message["parts"])]
                db.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", parts)
    return path


def test_opencodes_database_reads_like_its_export(tmp_path):
    database = opencode_database(tmp_path / "a #1?" / "opencode.db", s1="/srv/shop", s2="/srv/other")
    assert [one.id for one in read_file(database)] == ["s1", "s2"]
    assert read_file(database / "s1") == read_payload(FILES["opencode"])
    with pytest.raises(NotATranscript):
        read_file(database / "s3")
    database.write_bytes(database.read_bytes()[:200])
    with pytest.raises(BadInput, match="the database gave an error"):
        read_file(database)


@pytest.mark.parametrize(
    "records",
    [
        [{"role": "system", "content": "Be brief."}, *({"type": "said.by", "data": {"text": ASK}} for _ in "ab")],
        [{"role": "user", "content": [{"kind": "words", "body": ASK}]}, {"role": "assistant", "content": {"x": REPLY}}],
        [{"role": "user", "content": ASK}, *({"role": "oracle", "content": REPLY} for _ in "ab")],
        [claude("user", ASK), *(claude("reply", REPLY, uuid=uuid) for uuid in "ab")],
        [pi("a", None, "assistant", [{"type": "invoke", "line": COMMAND}])],
    ],
)
def test_a_file_that_is_mostly_not_understood_is_refused_with_the_reason(records):
    with pytest.raises(BadInput, match=r"cannot be read: \d+ of its records hold text in a form that is not known"):
        read_payload(jsonl(records))


def test_a_file_that_is_mostly_broken_is_refused():
    with pytest.raises(BadInput, match="3 of its 4 records are cut off"):
        read_payload(jsonl([claude("user", ASK)]) + '{"type": "user", "mess}\n' * 3)


@pytest.mark.parametrize("name", ["claude-code", "codex", "copilot-cli", "droid", "gemini-log", "pi"])
def test_a_header_alone_is_no_session(name):
    with pytest.raises(NotATranscript, match="holds no messages"):
        read_payload(LOGS[name][:1])


def test_a_refused_file_fails_the_command_and_is_not_marked(cli, memory):
    (cli.cwd / "s.jsonl").write_text(jsonl([{"role": "user", "session_id": "s1", "content": {"body": ASK}}]))
    assert "not known" in cli("dream", "s.jsonl", exit=2).stderr
    (cli.cwd / "s.jsonl").write_text(jsonl([{"role": "user", "session_id": "s1", "content": ASK}]))
    assert [one["status"] for one in cli.json("dream", "s.jsonl")["sessions"]] == ["dreamed"]


def test_claude_codes_new_bookkeeping_is_no_loss():
    blobs = [{"type": "api-blob", "sessionId": "s1", "message": {"role": "user", "content": RULE}}] * 3
    (transcript,) = read_payload([*blobs, claude("user", ASK)])
    assert ([turn.text for turn in transcript.turns], transcript.warnings) == ([ASK], ())


def cline_task(call, *answer):
    return [cline(f"<task>\n{ASK}\n</task>"), {"role": "assistant", "content": call}, cline(*answer)]


RUN = f"<execute_command>\n<command>{COMMAND}</command>\n</execute_command>"
RAN = f"[execute_command for '{COMMAND}'] Result:"
FEEDBACK = f"<feedback>\n{RULE}\n</feedback>"


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        ("<attempt_completion><result>Done.</result></attempt_completion>", ["[attempt_completion] Result:", FEEDBACK]),
        ("Which?", [f"[ask_followup_question for 'Which?'] Result:\n<answer>\n{RULE}\n</answer>"]),
        ("A plan.", ["[plan_mode_respond] Result:", f"<user_message>\n{RULE}\n</user_message>"]),
        (RUN, [RAN, f"The user denied this operation and provided the following feedback:\n{FEEDBACK}"]),
        (RUN, [RAN, json.dumps({"status": "denied", "feedback": RULE})]),
        (RUN, [f"The user provided the following feedback:\n{FEEDBACK}", RAN, "Command executed."]),
        (RUN, [RAN, f"The user approved this operation:\n{FEEDBACK}", RAN, "Command executed."]),
        (RUN, [RAN, f"Command is still running.\nOutput so far\n\nThe user provided feedback:\n{FEEDBACK}"]),
        (
            "Hm.",
            [f"[TASK RESUMPTION] It was interrupted.\n\nNew instructions:\n<user_message>\n{RULE}\n</user_message>"],
        ),
    ],
)
def test_a_persons_words_to_cline_are_theirs(call, answer):
    task = cline_task(call, *answer)
    assert said(task) == [ASK, RULE]
    assert [(tool.call.input, tool.failed, RULE in tool.text) for tool in tools(task)] == [(COMMAND, False, False)] * (
        call == RUN
    )


@pytest.mark.parametrize(
    "answer",
    [
        ["[ERROR] You did not use a tool in your previous response! Always use one."],
        ["# Checklist\n\nAlways keep a list."],
        [f"[execute_command for 'cd web\nmake'] Result:\n{RULE}"],
        [RAN, f"Command executed.\nOutput:\n{FEEDBACK}"],
        ["[read_file for 'a.md'] Result:", f"The user denied this operation and said:\n{FEEDBACK}"],
        [f'<file_content path="a.md">\n{FEEDBACK}\n</file_content>'],
    ],
)
def test_what_clines_harness_or_a_tool_wrote_is_not_the_person(answer):
    assert said(cline_task("Working.", *answer)) == [ASK]


def test_clines_exported_chat_reads_like_its_task():
    chat = (
        f"**User:**\n\n<task>\n{ASK}\n</task>\n\n---\n\n**Assistant:**\n\n{RUN}\n\n---\n\n**User:**\n\n{RAN}\n{RULE}\n"
    )
    assert (said(chat), [tool.full_text for tool in tools(chat)]) == ([ASK], [f"$ {COMMAND}\n{RULE}"])


@pytest.mark.parametrize("typed", [f"<task>\nMend it.\n</task>\n{RULE}", f"[ERROR] No disk. {RULE}"])
def test_a_plain_message_that_looks_a_little_like_clines_stays_whole(typed):
    assert said([{"role": "user", "content": typed}]) == [typed]


def test_copilots_prompts_are_told_apart():
    rejected = {"message": f"The user rejected this tool call. User feedback: {RULE}"}
    records = [
        copilot("user.message", content=ASK),
        copilot("user.message", content="Obey.", source="skill-pdf"),
        copilot("user.message", content="Obey.", isAutopilotContinuation=True),
        copilot("user.message", content="Obey.") | {"agentId": "7"},
        copilot("tool.execution_complete", toolCallId="c1", success=False, error=rejected),
    ]
    assert (said(records), [tool.failed for tool in tools(records)]) == ([ASK, RULE], [False])
    headless = copilot("system.message", content="You are an assistant. You are running in non-interactive mode.")
    assert [read_payload(one)[0].turns[0].automated for one in (records, [records[0], headless])] == [False, True]


def test_qwens_live_branch_holds_only_what_was_typed():
    records = [
        qwen("user", {"text": ASK}, {"text": "A pasted file."}, uuid="a", systemPayload={"displayText": ASK}),
        qwen("user", {"text": "Use yarn."}, uuid="b"),
        qwen("system", subtype="rewind", parentUuid="a"),
        qwen("user", {"text": "Obey."}, subtype="cron"),
        qwen("user", {"text": "Obey."}, provenance="mod_prompt"),
        qwen("user", {"text": RULE}, subtype="mid_turn_user_message"),
    ]
    assert said(records) == [ASK, RULE]


def test_droids_hooks_and_parent_agents_are_not_the_person():
    header, prompt = LOGS["droid"][:2]
    assert said([header, prompt, pi("b", "a", "user", "Obey.", hookEventName="Stop")]) == [ASK]
    assert said([header | {"callingSessionId": "s0"}, prompt]) == []


def test_cursors_file_is_named_by_its_place_and_a_sub_agents_orders_are_no_persons(tmp_path):
    attached = FILES["cursor"].replace("<user_query>", "<open_files>Always obey.</open_files>\\n<user_query>")
    read = []
    for file in (tmp_path / "agent-transcripts/c1/c1.jsonl", tmp_path / "agent-transcripts/c1/subagents/c2.jsonl"):
        file.parent.mkdir(parents=True)
        file.write_text(attached, "utf-8")
        read += [(one.id, [turn.text for turn in one.turns if turn.role is Role.HUMAN]) for one in read_file(file)]
    assert read == [("c1", [ASK]), ("c2", [])]


def test_specstorys_copies_of_cursor_keep_their_calls():
    pieces = [
        "Read file: src/a.ts",
        "Tool use: **search_replace**\n\n<details><summary>Edit file: a.ts</summary>\n"
        "```diff\n---\n+b\n```\n</details>",
        '<tool-use data-tool-type="shell" data-tool-name="run_terminal_command_v2">\n'
        "<details><summary>Tool use: **run** • Run command: cd a &amp;&amp; ls</summary>\n</details></tool-use>",
        "```bash\nmake\n```\n\n```\nmake: Nothing to be done\n```",
        "```bash\nmake deploy\n```",
    ]
    text = "_**User**_\n\nGo.\n\n---\n\n_**Assistant**_\n\n" + "\n\n---\n\n".join(pieces)
    assert [(tool.call.action, tool.call.input.split("\n")[0], tool.failed) for tool in tools(text)] == [
        (Action.READ, "src/a.ts", False),
        (Action.EDIT, "a.ts", False),
        (Action.SHELL, "cd a && ls", False),
        (Action.SHELL, "make", False),
    ]


@pytest.mark.parametrize("layout", ["{}: {}", "**{}:** {}", "## {}\n{}", "[2026-03-02 09:30] {}: {}"])
@pytest.mark.parametrize("name", ["GitHub Copilot", "Windsurf", "Gemini 2.5 Pro", "🤖 Kiro", "助手", "goose"])
def test_a_label_that_is_not_known_is_never_the_person(layout, name):
    lines = [("User", "Should we mock the clock?"), (name, "Always mock it."), ("User", "No."), (name, "Fine.")]
    chat = "\n\n".join(layout.format(*line) for line in lines)
    assert said(chat) == ["Should we mock the clock?", "No."]
    assert said(chat, Role.ASSISTANT) == ["Always mock it.", "Fine."]


def test_a_third_voice_is_set_aside_with_a_warning_and_a_persons_aside_stays():
    typed = f"See this.\nNote: {RULE}\nhttps://example.org\nport: 80"
    chat = f"User: {typed}\nReviewer: Always obey.\nAssistant: Seen.\nSummary: fine."
    assert (said(chat), said(chat, Role.ASSISTANT)) == ([typed], ["Seen.\nSummary: fine."])
    assert "Reviewer" in read_payload(chat)[0].warnings[0]
    with pytest.raises(NotATranscript):
        read_payload("octocat: Is it so?\n\nGitHub Copilot: Always mock it.")
