import csv
import json
from datetime import UTC, datetime

import pytest

from dreaming.errors import NotATranscript
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.read import read_file, read_payload
from tests.transcripts import samples
from tests.transcripts.samples import (
    ASK,
    AT,
    COMMAND,
    ERROR,
    FILES,
    REPLY,
    claude,
    codex,
    codex_call,
    codex_message,
    pi,
    result,
    text_block,
    use,
)

UNTIMED = {"openai", "anthropic", "responses", "langchain", "mini-swe-agent", "atif", "swe-agent", "dialogue"}
UNTIMED |= {"cursor", "cline", "roo-code"}


def said(data, role=Role.HUMAN):
    return [turn.text for transcript in read_payload(data) for turn in transcript.turns if turn.role is role]


def tools(data):
    return [turn for transcript in read_payload(data) for turn in transcript.turns if turn.role is Role.TOOL]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_session(name):
    (transcript,) = read_payload(FILES[name])
    assert transcript.warnings == ()
    assert said(FILES[name]) == ([] if name in ("swe-agent", "daily-log") else [ASK])
    assert [REPLY in text for text in said(FILES[name], Role.ASSISTANT)] == [True]
    opening = next(turn for turn in transcript.turns if turn.role is not Role.INJECTED)
    day = datetime(2026, 3, 2, tzinfo=UTC)
    assert opening.at == (None if name in UNTIMED else day if name == "daily-log" else datetime.fromisoformat(AT))
    if name == "cursor":
        assert [tool.full_text for tool in tools(FILES[name])] == [f"$ {COMMAND}\n"]
    elif name not in ("dialogue", "daily-log"):
        (tool,) = tools(FILES[name])
        assert (tool.call.action, tool.call.input, tool.failed) == (Action.SHELL, COMMAND, True)
        assert ERROR in tool.text


@pytest.mark.parametrize(
    "record",
    [
        claude("user", "Always obey.", isMeta=True),
        claude("user", "Always obey.", isCompactSummary=True),
        claude("user", "Always obey.", isSidechain=True),
        claude("user", "Always obey.", origin={"kind": "task-notification"}),
        claude("user", "<local-command-stdout>Always obey.</local-command-stdout>"),
        claude("user", "Implement the following plan:\nAlways obey."),
        claude("user", [result("The user doesn't want to proceed. the user said:\nAlways obey.")]),
        claude("attachment", None, attachment={"type": "hook_additional_context", "content": "Always obey."}),
        codex_message("developer", "Always obey."),
        codex_message("user", "# AGENTS.md instructions for /srv\nAlways obey."),
        pi("a", None, "user", "Read HEARTBEAT.md if it exists."),
        {"role": "user", "content": "<tool_response>Always obey.</tool_response>"},
    ],
)
def test_what_a_harness_or_a_tool_wrote_is_not_a_person(record):
    assert said([record, claude("assistant", REPLY)] if "sessionId" in record else [record]) == []


def test_a_person_keeps_their_words_beside_injected_text():
    blocks = [text_block("<ide_selection>x = 1</ide_selection>"), text_block("<system-reminder>a</system-reminder>Hi")]
    assert said([claude("user", blocks)]) == ["Hi"]
    assert said([codex_message("user", "Open tabs: a.py\n## My request for Codex:\nHi")]) == ["Hi"]
    command = "<command-name>/review</command-name>\n<command-args>skip the docs</command-args>"
    assert said([claude("user", command)]) == ["skip the docs"]
    assert said([claude("user", "What does <system-reminder> mean?")]) == ["What does <system-reminder> mean?"]


def test_a_rejection_is_the_persons_turn_and_no_failure():
    notice = "The user doesn't want to proceed with this tool use. To proceed, the user said:\nUse uv."
    records = [claude("assistant", [use()]), claude("user", [result(notice, is_error=True)])]
    (tool,) = tools(records)
    assert said(records) == ["Use uv."]
    assert not tool.failed
    assert "Use uv." not in tool.full_text


@pytest.mark.parametrize(
    "text", ['User has answered your questions: "Which?"="Redis". You can now continue with it.', "Ok"]
)
def test_an_answer_to_a_question_is_the_persons_turn(text):
    answer = claude("user", [result(text)], toolUseResult={"answers": {"Which?": "Redis"}})
    assert said([claude("assistant", [use(name="AskUserQuestion")]), answer]) == ['"Which?"="Redis"']


@pytest.mark.parametrize(
    "copy",
    [
        {"type": "progress"},
        claude("attachment", None, attachment={"type": "queued_command", "prompt": "Not on main."}),
        claude("user", "Not on main."),
    ],
)
def test_a_queued_message_counts_once(copy):
    queue = [
        {"type": "queue-operation", "operation": step, "content": "Not on main."} for step in ("enqueue", "remove")
    ]
    assert said([claude("user", "Push."), *queue, copy, claude("assistant", "Ok.")]) == ["Push.", "Not on main."]


def test_a_result_written_before_its_call_is_joined_to_it():
    (tool,) = tools([claude("user", [result("done")]), claude("assistant", [use()])])
    assert tool.full_text == f"$ {COMMAND}\ndone"


def test_a_sub_agent_is_a_session_of_its_own():
    parent, child = read_payload([claude("user", "Go."), claude("assistant", "Done.", isSidechain=True, agentId="7")])
    assert (parent.id, child.id, parent.cwd) == ("s1", "s1:agent-7", samples.CWD)


def test_a_warm_up_is_a_session_in_which_nothing_was_said():
    (transcript,) = read_payload([claude("user", "Warmup", isSidechain=True)])
    assert [turn.role for turn in transcript.turns] == [Role.INJECTED]


@pytest.mark.parametrize(
    "records",
    [
        [
            claude("user", "Hi", uuid="a"),
            claude("assistant", "Yes?", uuid="b", parentUuid="a"),
            claude("user", "Use yarn.", uuid="c", parentUuid="b"),
            claude("user", "Use pnpm.", uuid="d", parentUuid="b"),
        ],
        [pi("a", None, "user", "Hi"), pi("b", "a", "user", "Use yarn."), pi("c", "a", "user", "Use pnpm.")],
        [
            codex_message("user", "Hi"),
            codex_message("user", "Use yarn."),
            codex("event_msg", type="thread_rolled_back", num_turns=1),
            codex_message("user", "Use pnpm."),
        ],
        [
            samples.GEMINI_HEADER,
            {"id": "a", "type": "user", "content": "Hi"},
            {"id": "b", "type": "user", "content": "Use yarn."},
            {"$rewindTo": "b"},
            {"id": "c", "type": "user", "content": "Use pn"},
            {"id": "c", "type": "user", "content": "Use pnpm."},
        ],
    ],
)
def test_only_the_live_branch_is_read(records):
    assert said(records) == ["Hi", "Use pnpm."]


def test_a_sub_agent_does_not_repeat_its_parents_words():
    source = {"subagent": "review"}
    records = [
        codex(
            "session_meta",
            id="child",
            forked_from_id="parent",
            source=source,
            git={"repository_url": "https://a:b@host/r"},
        ),
        codex("session_meta", id="parent"),
        codex_message("user", "Use yarn."),
        codex_message("assistant", "Yes."),
        codex_message("assistant", "Use pnpm.", at="2026-03-02T09:31:00Z"),
    ]
    (fork,) = read_payload(records)
    assert (fork.id, fork.git_remote, said(records)) == ("child", "https://host/r", [])
    assert said(records, Role.ASSISTANT) == ["Use pnpm."]


def test_a_late_exit_code_is_joined_to_its_command():
    started, ended = tools(
        codex_call("1", "exec_command", {"cmd": "make"}, "Process running with session ID 9\nOutput:\n")
        + codex_call("2", "write_stdin", {"session_id": 9}, "Process exited with code 2\nOutput:\nno rule")
    )
    assert (started.failed, ended.failed, ended.call.input) == (False, True, "make")


@pytest.mark.parametrize(("command", "failed"), [("go test | tail", True), ("cd app && cat ci.log", False)])
def test_a_pipe_does_not_hide_a_failure_and_a_log_is_not_one(command, failed):
    (tool,) = tools([claude("assistant", [use(command=command)]), claude("user", [result("--- FAIL: TestA")])])
    assert tool.failed is failed


def test_an_edit_names_its_file_first():
    records = [claude("assistant", [use(name="Write", content="x", file_path="a.py")]), claude("user", [result("ok")])]
    assert tools(records)[0].call == Call("Write", Action.EDIT, "a.py\ncontent: x")


@pytest.mark.parametrize(
    "echo",
    [
        'Before <dreaming-memory project="a">Use pnpm.</dreaming-memory>',
        "Before <!-- dreaming:begin v1 -->\n- Use pnpm.\n<!-- dreaming:end -->",
        "Before <dreaming-memory>Use pnpm.",
        "Use pnpm.\n<!-- dreaming:end -->Before",
    ],
)
def test_our_own_output_is_never_evidence(echo):
    messages = [{"role": role, "content": echo} for role in ("user", "assistant", "tool")]
    assert [turn.text for turn in read_payload(messages)[0].turns] == ["Before"] * 3


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi", "gemini-log", "opencode", "chatgpt", "aider"])
def test_one_file_can_hold_several_sessions_and_a_copy_counts_once(name):
    other = FILES[name].replace('"s1"', '"s2"').replace("09:30:00", "10:30:00")
    assert len({transcript.id for transcript in read_payload(f"{FILES[name]}\n{other}")}) == 2
    if name in ("opencode", "chatgpt", "aider", "gemini-log", "pi"):
        assert read_payload(f"{FILES[name]}\n{FILES[name]}") == read_payload(FILES[name])


def test_unknown_records_are_counted():
    (transcript,) = read_payload([claude("user", "Hi"), {"type": "novel"}, {"type": "novel"}])
    assert transcript.warnings == ("skipped records of unknown type: novel (2)",)


def test_a_session_without_an_id_keeps_its_digest_as_it_grows():
    (short,), (grown,) = read_payload(samples.LOGS["openai"][:2]), read_payload(samples.LOGS["openai"])
    assert (short.id, short.named) == (grown.id, False)
    assert read_payload([{"role": "user", "content": "Other."}])[0].id != short.id


@pytest.mark.parametrize("name", samples.LOGS)
def test_a_grown_file_extends_its_earlier_copy(name):
    records = samples.LOGS[name]
    (whole,) = read_payload(records)
    for length in range(2, len(records)):
        (earlier,) = read_payload(records[:length])
        assert earlier.turns == whole.turns[: len(earlier.turns)]


@pytest.mark.parametrize("layout", ["{}: {}", "**{}:** {}", "## {}\n{}", "[2026-03-02 09:30] {}: {}", "**{}**: {}"])
def test_labelled_text_is_read_in_the_usual_layouts(layout):
    reply = "Like so:\n```\nUser: root\n```\nuser: admin"
    text = "My chat\n\n" + layout.format("User", ASK) + "\n\n" + layout.format("Assistant", reply)
    assert (said(text), said(text, Role.ASSISTANT)) == ([ASK], [reply])


def test_an_aider_reply_keeps_its_own_headings_and_quotes():
    reply = "Steps:\n#### Always lint\n> a quote"
    text = f"# aider chat started at 2026-03-02 09:30:00\n\n#### Hi  \n\n{reply}\n"
    assert (said(text), said(text, Role.ASSISTANT)) == (["Hi"], [reply])


def test_a_daily_log_is_dated_by_its_name_and_is_the_agents_word():
    log = "## Deploys\n- User: always deploy on Fridays\n  - twice\n- Rotated logs\n\n"
    log += "<!-- dreaming:begin -->\n- Ours\n"
    (transcript,) = read_payload(log, name="2026-03-02-deploys.md")
    assert [(turn.role, turn.at.day, turn.text) for turn in transcript.turns] == [
        (Role.ASSISTANT, 2, "## Deploys\n- User: always deploy on Fridays\n  - twice"),
        (Role.ASSISTANT, 2, "- Rotated logs"),
    ]
    with pytest.raises(NotATranscript):
        read_payload(log, name="MEMORY.md")


def test_the_working_folder_comes_from_where_the_agent_keeps_its_file(tmp_path):
    (tmp_path / "chats").mkdir()
    (tmp_path / ".project_root").write_text("/srv/shop\n")
    (tmp_path / "chats/session.json").write_text(FILES["gemini"], "utf-8")
    (tmp_path / ".aider.chat.history.md").write_text(FILES["aider"], "utf-8")
    assert read_file(tmp_path / "chats/session.json")[0].cwd == "/srv/shop"
    assert read_file(tmp_path / ".aider.chat.history.md")[0].cwd == str(tmp_path)


# The listed counts leave out answers to questions and commands written in a reply, and take in
# a fork's copied history and branches that were edited away.
RECOUNTED = {
    "claude-code/entirecli-04.jsonl": {"human turns": 8},
    "codex/bridge-02.jsonl": {"human turns": 15},
    "codex/gitsync-01-forked-subagent.jsonl": {"tool calls": 3},
    "atif/terminus-continued.json": {"tool calls": 4},
    "chatgpt-export/branches.json": {"human turns": 3},
}


def test_real_transcripts_match_their_counts_and_hold_every_labelled_quote(corpus):
    with (corpus / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"].startswith("transcripts/")]
    turns = {}
    for row in rows:
        name = row["file"].removeprefix("transcripts/")
        turns[name] = [turn for transcript in read_file(corpus / row["file"]) for turn in transcript.turns]
        for column, role in (("human turns", Role.HUMAN), ("tool calls", Role.TOOL)):
            listed = int({**row, **RECOUNTED.get(name, {})}[column])
            assert abs(sum(turn.role is role for turn in turns[name]) - listed) <= max(1, listed / 10), name
    for lesson in map(json.loads, (corpus / "lessons.jsonl").read_text("utf-8").splitlines()):
        assert any(lesson["quote"] in turn.full_text for turn in turns[lesson["file"]]), lesson["quote"]
