"""The whole dream on real transcripts."""

import json

from dreaming.transcripts.read import files_under, read_file
from tests.support.model import answer, lesson, pairs_in, prompt_of
from tests.support.sessions import dream


def test_every_real_transcript_is_dreamed_offline(memory, corpus):
    dreams = [dream(memory, one) for file in files_under(corpus / "transcripts") for one in read_file(file)]
    assert len(dreams) >= 60
    assert {one.status for one in dreams} <= {"dreamed", "skipped"}
    assert all(change.evidence for one in dreams for change in one.changes)


def test_six_real_sessions_stay_within_their_cost(memory, model, corpus):
    """The script answers with each session's labelled lessons, so that calls to reconcile them are counted too."""
    labels = [json.loads(line) for line in (corpus / "lessons.jsonl").read_text().splitlines()]
    spent = []
    for file in sorted((corpus / "transcripts" / "claude-code").glob("gitsync-0*.jsonl")):
        found = [lesson(one["lesson"], one["quote"]) for one in labels if one["file"] == f"claude-code/{file.name}"]
        model.respond = lambda request, found=found: {"verdicts": []} if pairs_in(request) else answer(*found)
        spent += [dream(memory, one).usage for one in read_file(file)]
    sent = sum(len(prompt_of(one)) + len(json.dumps(one["response_format"])) for one in model.requests)
    assert len(spent) == 6
    assert sum(one.calls for one in spent) == len(model.requests) <= 2 * len(spent)
    print(f"{sent} prompt characters in {len(model.requests)} calls")
    assert sent <= 80_000


def test_unrelated_lessons_of_a_real_team_replace_nothing_offline(memory, corpus):
    offered = map(json.loads, (corpus / "history" / "candidates.jsonl").read_text().splitlines())
    lessons = [one["text"] for one in offered if not (one.get("same") or one.get("replaces"))]
    changes = [memory.remember(text) for text in lessons]
    assert len(lessons) > 100
    assert [one.text for one in (*changes, *memory.proposals().items) if one.op == "supersede"] == []
