"""A turn counts once, whichever file brings it."""

from itertools import permutations

import pytest

from dreaming.store import sessions
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role
from dreaming.transcripts.read import read_payload
from tests.transcripts.samples import AT, claude, codex, codex_message, pi, qwen

LATER = "2026-03-09T09:30:00Z"


def file_of(agent, name, parent, *prompts):
    """Codex stamps the turns that it copies with the time of the fork."""
    forked = {"forkedFrom": {"sessionId": parent}} if parent else {}
    entries = [pi(text, None, "user", text) for text in prompts]
    return {
        "claude-code": [claude("user", text, sessionId=name, **forked) for text in prompts],
        "qwen-code": [qwen("user", {"text": text}, sessionId=name, **forked) for text in prompts],
        "droid": [{"type": "session_start", "id": name, "parent": parent}, *entries],
        "pi": [
            {"type": "session", "id": name, "cwd": "/", "parentSession": parent and f"/a_b/09-30Z_{parent}.jsonl"},
            *entries,
        ],
        "codex": [
            codex("session_meta", id=name, forked_from_id=parent),
            *([codex("session_meta", id=parent)] if parent else []),
            codex_message("developer", f"This is {name}."),
            *(codex_message("user", text, LATER if parent else AT) for text in prompts),
        ],
    }[agent]


def heard(memory, files):
    ids = {memory.receive(read_payload(file)[0])[0] for file in files}
    with memory.runtime.store.read() as db:
        stored = [sessions.transcript_of(db.get(SessionRow, (memory.project, one))) for one in ids]
    return sorted(turn.text for one in stored for turn in one.turns if turn.role is Role.HUMAN)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "droid", "pi", "qwen-code"])
def test_every_turn_of_a_family_counts_once_in_any_order(memory, agent):
    orders = [order for size in (1, 2, 3) for order in permutations(("parent", "left", "right"), size)]
    for number, order in enumerate(orders):
        files = [
            file_of(agent, f"{name}{number}", None if name == "parent" else f"parent{number}", "A", "B", name, "Go")
            for name in order
        ]
        assert heard(memory, files * 2) == sorted(["A", "B", *order, *["Go"] * len(order)]), order


def test_a_parent_that_grows_does_not_repeat_what_its_fork_brought(memory):
    files = [
        file_of("pi", "p", None, "A"),
        file_of("pi", "f", "p", "A", "B", "C"),
        file_of("pi", "p", None, "A", "B", "D"),
    ]
    assert heard(memory, files) == ["A", "B", "C", "D"]


def test_sessions_that_only_open_alike_are_no_family(memory):
    assert heard(memory, [file_of("pi", name, None, "A") for name in "pq"]) == ["A", "A"]
