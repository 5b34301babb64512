"""Our own output, fed back, adds no entry and no support."""

import json
from dataclasses import replace

import pytest

from dreaming import Worklog
from dreaming.transcripts.read import read_payload
from tests.support.model import lesson
from tests.support.sessions import dream

RULES = ["Always use pnpm in this repo, never npm.", "Never edit the generated client by hand."]


def echoing(text, number):
    call = {"id": "1", "type": "function", "function": {"name": "recall", "arguments": "{}"}}
    lines = [line for line in text.splitlines() if line.startswith("- Convention")]
    return [
        {"role": "system", "content": text},
        {"role": "user", "content": f"<hook_context>{text}</hook_context>\nHave a look at ticket {number}."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps({"result": text})},
        {"role": "assistant", "content": f"I recall this:\n{text}"},
        {"role": "user", "content": f"Here is what it printed:\n{text}"},
        {"role": "user", "content": "\n".join(lines) or "Go on."},
        {"role": "user", "content": f"m1mapnfk6j035mcw  {RULES[0]}  (convention, hot, support 1)"},
        {"role": "assistant", "content": " ".join(RULES)},
    ]


def state(memory):
    entries = memory.memories(everything=True).items
    return [(one.text, one.support, len(one.evidence), one.missed) for one in entries], memory.proposals().items


@pytest.mark.parametrize("with_model", [False, True])
def test_twenty_rounds_of_echo_change_nothing(request, open_memory, with_model):
    if with_model:
        # A model that offers each rule from every turn, whoever spoke it.
        offered = [lesson(rule, rule, turn) for rule in RULES for turn in range(9)]
        request.getfixturevalue("model").lessons = offered
    memory = open_memory()
    for rule in RULES:
        memory.remember(rule)
    memory.checkpoint(Worklog(goal="Tidy the build.", constraints=["Always run the linter before a commit."]))
    before = state(memory)
    for number in range(20):
        text = memory.recall("pnpm" if number % 2 else "", session_id=f"s{number}").text
        assert RULES[0] in text
        [transcript] = read_payload(echoing(text + memory.resume().text, number))
        assert dream(memory, replace(transcript, id=f"s{number}", named=True)).status == "dreamed"
    memory.nightly()
    assert state(memory) == before
