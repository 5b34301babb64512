"""The real Claude Code as Dreaming's model."""

import json

from dreaming.pipelines.extract.answers import Answer
from tests.support.model import answer, lesson

RULE = "Always mention @release-team in a changelog entry."


def scripted(box, *steps):
    box.environment["DREAMING_MODEL"] = "claude-code:haiku"
    (box.folder / "steps.json").write_text(json.dumps(steps))
    (requests := box.folder / "requests.jsonl").write_text("")
    return lambda: [json.loads(line) for line in requests.read_text().splitlines()]


def test_it_dreams_with_no_tool_hook_or_saved_session_and_sends_no_file(box):
    (private := box.folder / "diary.txt").write_text("The heron flies at dawn.")
    (box.home / ".claude").mkdir()
    (box.home / ".claude/CLAUDE.md").write_text("The heron is my favourite bird.")
    hook = [{"hooks": [{"type": "command", "command": f"touch {box.folder}/hooked"}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"), hook)
    (box.home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    said = [RULE, f'Look at @{private} and @"{private}" and @/etc/hostname too.']
    (box.repo / "s.json").write_text(json.dumps([{"role": "user", "content": text} for text in said]))
    as_seen = RULE.replace("@", "\\@")
    whole = Answer.model_validate(answer(lesson(as_seen, as_seen))).model_dump(mode="json")
    requests = scripted(box, ["StructuredOutput", whole])

    box.dreaming("dream", "s.json")

    sent = json.dumps(requests())
    assert "@/etc/hostname" in sent
    assert "diary.txt" in sent
    assert "heron" not in sent
    assert "file_path" not in sent  # How the program introduces a file that it attaches.
    assert {tool["name"] for request in requests() for tool in request["tools"]} == {"StructuredOutput"}
    assert "haiku" in requests()[0]["model"]
    assert not (box.folder / "hooked").exists()
    assert list(box.home.glob(".claude/projects/**/*.jsonl")) == []
    assert RULE in box.dreaming("list")


def test_left_to_itself_the_program_would_send_the_file(box):
    """This is what makes the test above able to fail."""
    (private := box.folder / "diary.txt").write_text("The heron flies at dawn.")
    requests = scripted(box)
    schema = '{"type": "object", "properties": {}}'
    (box.folder / "steps.json").write_text(json.dumps([["StructuredOutput", {}]]))
    box.call("claude", "--safe-mode", "--tools", "", "--json-schema", schema, "-p", f"Look at @{private}")
    assert "heron" in json.dumps(requests())
    assert "file_path" in json.dumps(requests())
