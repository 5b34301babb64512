"""The targets for evidence, cost, offline extraction and verification, on model-labelled real sessions."""

import csv
import json
import random

import pytest

from dreaming.pipelines.condense import condense
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.signals.speech import sentences
from dreaming.pipelines.types import Candidate
from dreaming.transcripts.model import Role
from dreaming.transcripts.read import read_file
from tests.stages.sessions import offline, verified


@pytest.fixture(scope="module")
def transcripts(corpus):
    rows = csv.DictReader((corpus / "SOURCES.tsv").read_text().splitlines(), delimiter="\t")
    files = [row["file"] for row in rows if row["labelled"] == "yes" and row["file"].startswith("transcripts/")]
    return {file.removeprefix("transcripts/"): read_file(corpus / file)[0] for file in files}


@pytest.fixture(scope="module")
def labels(corpus):
    return [json.loads(line) for line in (corpus / "lessons.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def parts(transcripts):
    return {
        file: condense(one, find_moments(one), part_chars=100_000, max_parts=16).parts
        for file, one in transcripts.items()
    }


@pytest.fixture(scope="module")
def offered(transcripts):
    return [(file, lesson) for file, one in transcripts.items() for lesson in offline(*one.turns)]


def flat(text):
    return " ".join(text.split())


def share(name, outcomes):
    """Run with -s to see the figures."""
    outcomes = [bool(outcome) for outcome in outcomes]
    print(f"\n{name}: {sum(outcomes)} of {len(outcomes)}")
    return sum(outcomes) / len(outcomes)


def test_six_sessions_fit_the_budget(parts):
    six = [part for file in parts if file.startswith("claude-code/gitsync-0") for part in parts[file]]
    print(f"\nsix sessions: {len(six)} parts, {sum(map(len, six))} characters")
    assert len(six) == 6
    assert sum(map(len, six)) <= 60_000
    assert parts["claude-code/edge-warmup.jsonl"] == []


def test_the_evidence_reaches_the_model(parts, labels):
    shown = [(label, flat(label["quote"]) in flat(" ".join(parts[label["file"]]))) for label in labels]
    assert share("must quotes shown", (hit for label, hit in shown if label["strength"] == "must")) >= 0.95
    assert share("quotes shown", (hit for _, hit in shown)) >= 0.9


def test_offline_activates_nothing_that_is_no_lesson(offered, corpus):
    passages = [json.loads(line) for line in (corpus / "not-lessons.jsonl").read_text().splitlines()]
    active = [(file, flat(lesson.quotes[0].quote)) for file, lesson in offered if lesson.basis is Basis.STATED]
    taken = [
        any(
            file == one["file"] and (quote in flat(one["quote"]) or flat(one["quote"]) in quote)
            for file, quote in active
        )
        for one in passages
    ]
    assert share("non-lessons active", taken) == 0


def turn_of(transcript, quote):
    own = (at for at, turn in enumerate(transcript.turns) if turn.role is not Role.INJECTED)
    return next((at for at in own if flat(quote) in flat(transcript.turns[at].full_text)), 0)


def passed(transcript, label, quotes):
    return verified(
        transcript.turns, [Candidate(label["lesson"], label["kind"], at, quote) for at, quote in quotes]
    ).lessons


def test_verification_passes_good_lessons(transcripts, labels):
    pairs = [(transcripts[label["file"]], label) for label in labels]
    kept = (passed(one, label, [(turn_of(one, label["quote"]), label["quote"])]) for one, label in pairs)
    assert share("lessons that pass", kept) >= 0.9


def test_another_sentence_of_the_person_does_not_activate_a_lesson(transcripts, labels):
    """The person's sentences are the hard case, since nearly every other quote is held anyway."""
    outcomes = []
    for label in labels:
        one = transcripts[label["file"]]
        own = turn_of(one, label["quote"])
        spoken = [(at, turn.text) for at, turn in enumerate(one.turns) if turn.role is Role.HUMAN and at != own]
        others = [(at, text[start:end]) for at, text in spoken for start, end in list(sentences(text))[:3]]
        quotes = random.Random(1).sample(others, min(len(others), 3))
        active = sum(lesson.basis is Basis.STATED for lesson in passed(one, label, quotes))
        outcomes += [True] * active + [False] * (len(quotes) - active)
    assert share("active with an unrelated quote", outcomes) <= 0.2
