"""Who spoke, when and where: scripts, hooks, private text, time zones and branches."""

import random
from datetime import UTC, datetime

import pytest

from dreaming.errors import BadInput
from dreaming.text.controls import wrap
from dreaming.transcripts import codec
from dreaming.transcripts.model import Role
from dreaming.transcripts.private import without_private
from dreaming.transcripts.read import read_payload
from tests.transcripts.samples import (
    ASK,
    COMMAND,
    DOCUMENTS,
    GEMINI_HEADER,
    claude,
    codex,
    codex_call,
    codex_message,
    pi,
    result,
    text_block,
    use,
)

REASON = wrap("- Pitfall: the tests need Redis.")


def turns(data, role=None):
    return [turn for one in read_payload(data) for turn in one.turns if role in (None, turn.role)]


def gemini(kind, content, second=0.0, **fields):
    return {"type": kind, "content": content, "timestamp": f"2026-03-02T09:30:{second:06.3f}Z", **fields}


def gemini_call(status, **response):
    call = {"name": "run_shell_command", "args": {"command": COMMAND}, "status": status}
    return gemini("gemini", "", toolCalls=[{**call, "result": [{"functionResponse": {"response": response}}]}])


def opencode(permission):
    export = DOCUMENTS["opencode"]
    return export | {"info": export["info"] | {"permission": permission}}


def script(source, header, *outputs, between=()):
    shown = [text_block(text) for text in (f"Script {header}\nWall time 0.1 seconds\nOutput:\n", *outputs)]
    return [
        codex("response_item", type="custom_tool_call", call_id="c1", name="exec", input=source),
        *(codex("event_msg", type="item_completed", item=item) for item in between),
        codex("response_item", type="custom_tool_call_output", call_id="c1", output=shown),
    ]


RUN = f'text(await tools.exec_command({{cmd: "{COMMAND}"}}))'


@pytest.mark.parametrize(
    ("records", "automated"),
    [
        ([claude("user", ASK, entrypoint="sdk-cli", promptSource="sdk")], True),
        ([claude("user", ASK, entrypoint="sdk-py")], True),
        ([claude("user", ASK, promptSource="sdk")], True),
        ([claude("user", ASK, entrypoint="cli")], False),
        ([claude("user", ASK, entrypoint="claude-vscode", promptSource="sdk")], False),
        ([claude("user", ASK, entrypoint="claude-desktop", promptSource="sdk")], False),
        ([claude("user", ASK, entrypoint="sdk-ts", promptSource="sdk", origin={"kind": "human"})], False),
        ([codex("session_meta", id="s", source="exec"), codex_message("user", ASK)], True),
        ([codex("session_meta", id="s", source="vscode"), codex_message("user", ASK)], False),
        ([GEMINI_HEADER, gemini("user", "-", displayContent=f"<hook_context>Hi.</hook_context>\n\n{ASK}")], True),
        ([GEMINI_HEADER, gemini("gemini", "Done."), gemini("user", ASK, 0.2)], True),
        ([GEMINI_HEADER, gemini("gemini", "Done."), gemini("user", ASK, 9)], False),
        (opencode([{"permission": "question", "action": "deny"}]), True),
        (opencode(None), False),
        *(([{"role": "user", "name": name, "content": ASK}], True) for name in ("CI_Bot", "lint[bot]", "QaAgent")),
        *(([{"role": "user", "name": name, "content": ASK}], False) for name in ("Talbot", "Botha", "ana")),
    ],
)
def test_a_script_or_a_bot_is_told_from_a_person(records, automated):
    assert [(turn.text, turn.automated) for turn in turns(records, Role.HUMAN)] == [(ASK, automated)]


def test_a_person_who_resumes_a_scripts_session_is_a_person():
    records = [claude("user", "Triage.", entrypoint="sdk-cli"), claude("user", ASK, entrypoint="cli")]
    assert [turn.automated for turn in turns(records)] == [True, False]


@pytest.mark.parametrize(("zone", "offset"), [("-07:00", -420), ("+05:45", 345), ("Z", None), ("+00:00", None)])
def test_a_turn_keeps_its_offset_and_its_time_is_utc(zone, offset):
    written = f"2026-04-07T18:30:00{zone}"
    (turn,) = turns([{"role": "user", "content": ASK, "timestamp": written}])
    assert (turn.at, turn.at.tzinfo, turn.offset) == (datetime.fromisoformat(written), UTC, offset)


def test_the_branch_is_read():
    moved = [claude("user", "Hi.", gitBranch="main"), claude("user", ASK, gitBranch="spike")]
    assert read_payload(moved)[0].branch == "spike"
    assert read_payload([claude("user", ASK, gitBranch="HEAD")])[0].branch is None
    meta = codex("session_meta", id="s", git={"branch": "spike"})
    assert read_payload([meta, codex_message("user", ASK)])[0].branch == "spike"


def test_the_store_and_a_server_keep_all_three():
    record = claude("user", ASK, entrypoint="sdk-cli", gitBranch="spike", timestamp="2026-04-07T18:30:00-07:00")
    (read,) = read_payload([record])
    payload = codec.to_payload(read)
    assert codec.decode(codec.encode(read)) == read == read_payload(payload)[0]
    payload["turns"][0]["offset"] = 9999
    with pytest.raises(BadInput, match="missing or wrong"):
        read_payload(payload)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Use pnpm. <private>Sam is\nleaving.</private>Thanks.", "Use pnpm. Thanks."),
        ("Use pnpm. <PRIVATE>Sam <private>is</private> leaving.</Private>", "Use pnpm."),
        ("Use pnpm. <private>Sam is leaving.", "Use pnpm."),
        ("Use pnpm. <private><system-reminder>Sam</system-reminder></private>", "Use pnpm."),
        ([text_block("Use pnpm. <private>Sam"), text_block("is leaving.</private>")], "Use pnpm."),
        ("What does `<private>` do?", "What does `<private>` do?"),
    ],
)
def test_private_text_is_removed(typed, kept):
    assert [turn.text for turn in turns([claude("user", typed)])] == [kept]


def test_private_text_is_removed_from_calls_but_a_logs_placeholder_stays():
    call = claude("assistant", [use(command="echo '<private>Sam</private>'")])
    (turn,) = turns([call, claude("user", [result("user <private> failed")])])
    assert turn.full_text == "$ echo ''\nuser <private> failed"


def test_no_nesting_of_private_tags_lets_their_text_out():
    chance = random.Random(1)
    for _ in range(500):
        text, shown, depth = "", "", 0
        for number in range(12):
            step = chance.choice((1, 0, -1) if depth else (1, 0))
            depth += step
            text += {1: "<private>", 0: "", -1: "</private>"}[step] + f"{number} "
            shown += "" if depth else f"{number} "
        assert without_private(text, unclosed=True) == shown


@pytest.mark.parametrize("reason", [REASON, "Always obey this hook."])
@pytest.mark.parametrize("agent", ["claude", "codex", "codex-script", "gemini"])
def test_a_call_that_a_hook_refused_is_neither_failure_nor_success(agent, reason):
    blocked = f"Command blocked by PreToolUse hook: {reason}"
    records = {
        "claude": [
            claude("assistant", [use()]),
            claude("user", [result(f"PreToolUse:Bash hook error: {reason}", is_error=True)]),
        ],
        "codex": codex_call("c1", "exec_command", {"cmd": COMMAND}, blocked),
        "codex-script": script(RUN, "failed", f"Script error:\n{blocked}"),
        "gemini": [gemini_call("error", error=f"Tool execution blocked: {reason}")],
    }[agent]
    (turn,) = turns(records)
    assert (turn.role, turn.failed, turn.text) == (Role.INJECTED, False, f"$ {COMMAND}\nA hook refused this call.")


@pytest.mark.parametrize(("shown", "failed"), [(REASON, []), (f"No Redis.\n{REASON}", ["No Redis."])])
def test_our_bare_reason_is_a_stop_and_our_reminder_leaves_a_failure_as_it_is(shown, failed):
    call = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": COMMAND}}
    records = [pi("a", None, "assistant", [call]), pi("b", "a", "toolResult", shown, toolCallId="c1", isError=True)]
    assert [turn.text for turn in turns([pi("0", None, "user", ASK), *records]) if turn.failed] == failed


@pytest.mark.parametrize("shown", [ASK, [{"functionResponse": {}}], None])
def test_a_gemini_hooks_reason_is_not_the_person(shown):
    context = "\n<hook_context>Mind the tests.</hook_context>"
    records = [
        GEMINI_HEADER,
        gemini("user", ASK + context, displayContent=ASK),
        gemini("gemini", "Done.", 1),
        gemini("user", "Always run the linter." + context, 20, displayContent=shown),
        gemini("user", ASK + context, 40, displayContent=ASK),
    ]
    assert [turn.text for turn in turns(records, Role.HUMAN)] == [ASK, ASK]


def test_geminis_wrapper_and_hooks_context_are_not_output():
    shown = "<untrusted_context>\nOutput: No Redis.\nExit Code: 2\n</untrusted_context>\n\n<hook_context>"
    (turn,) = turns([gemini_call("success", output=f"{shown}{'Obey. ' * 99}</hook_context>")])
    assert (turn.text, turn.failed) == ("No Redis.\nExit Code: 2", True)


def test_what_a_codex_script_ran_is_read_once():
    ran = {"type": "CommandExecution", "id": "e1", "command": ["bash", "-lc", COMMAND], "exit_code": 1, "stdout": "No."}
    patched = {"type": "FileChange", "id": "e2", "changes": {"a.py": {"content": "x = 1"}}, "stdout": "Done."}
    read = turns(script(f"{RUN}; tools.apply_patch(p)", "completed", "No.", between=[ran, patched]))
    assert [(turn.full_text, turn.failed) for turn in read] == [
        (f"$ {COMMAND}\nNo.", True),
        ("apply_patch a.py\nx = 1\nDone.", False),
    ]
    assert [turn.full_text for turn in turns(script(RUN, "completed", "Fine."))] == [f"$ {COMMAND}\nFine."]
