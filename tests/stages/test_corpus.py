"""The targets for evidence, cost, offline extraction and verification, on model-labelled real sessions."""

import csv
import json
import random
import re

import pytest

from dreaming.pipelines.condense import condense
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.signals.speech import sentences
from dreaming.pipelines.types import Candidate
from dreaming.pipelines.verify import verify
from dreaming.pipelines.verify.sources import PRECISION
from dreaming.text.words import terms
from dreaming.transcripts.model import Role
from dreaming.transcripts.read import read_file
from tests.stages.sessions import assistant, human, offline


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


def matches(file, lesson, label):
    text = lesson.text.lower()
    return file == label["file"] and all(any(term.lower() in text for term in group) for group in label["terms"])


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


def test_offline_finds_the_musts_and_mostly_offers_lessons(offered, labels):
    musts = [label for label in labels if label["strength"] == "must"]
    assert share("musts offered", (any(matches(*one, label) for one in offered) for label in musts)) >= 0.4
    assert share("offers that match", (any(matches(*one, label) for label in labels) for one in offered)) >= 0.5


def test_offline_activates_next_to_nothing_that_is_no_lesson(offered, corpus):
    passages = [json.loads(line) for line in (corpus / "not-lessons.jsonl").read_text().splitlines()]
    active = [(file, flat(lesson.quote)) for file, lesson in offered if not lesson.hold]
    taken = [
        any(
            file == one["file"] and (quote in flat(one["quote"]) or flat(one["quote"]) in quote)
            for file, quote in active
        )
        for one in passages
    ]
    assert share("non-lessons active", taken) <= 1 / len(passages)


def turn_of(transcript, quote):
    own = (at for at, turn in enumerate(transcript.turns) if turn.role is not Role.INJECTED)
    return next((at for at in own if flat(quote) in flat(transcript.turns[at].full_text)), 0)


def passed(transcript, label, quotes):
    return verify(transcript, [Candidate(label["lesson"], label["kind"], at, quote) for at, quote in quotes])[0]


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
        active = sum(not lesson.hold for lesson in passed(one, label, quotes))
        outcomes += [True] * active + [False] * (len(quotes) - active)
    assert share("active with an unrelated quote", outcomes) <= 0.2


def mentoring(corpus):
    """Each offline lesson of MemoryCode, and whether it has half the words of one of its session's rules."""
    for path in sorted((corpus / "memorycode").glob("dialogue_*.json")):
        dialogue = json.loads(path.read_text())
        mentor, mentee = dialogue["context"]["mentor"], dialogue["context"]["mentee"]
        for one in dialogue["sessions"]:
            _, *pieces = re.split(rf"(?m)^({mentor}|{mentee}):", one["text"])
            said = zip(pieces[::2], pieces[1::2], strict=True)
            topics = zip(one["type"], one["topic"], strict=False)
            rules = [set(terms(topic)) for kind, topic in topics if "instruction" in kind]
            for lesson in offline(*((human if name == mentor else assistant)(text.strip()) for name, text in said)):
                yield lesson, any(len(rule & set(terms(lesson.text))) * 2 >= len(rule) for rule in rules)


def test_each_rule_that_acts_alone_has_the_precision_claimed_for_it(corpus, offered, labels):
    sample = [*mentoring(corpus), *((one[1], any(matches(*one, label) for label in labels)) for one in offered)]
    for signal, floor in PRECISION.items():
        outcomes = [right for lesson, right in sample if lesson.signal == signal]
        assert len(outcomes) >= 50
        assert share(signal, outcomes) >= floor >= 0.8
