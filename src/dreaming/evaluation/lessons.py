"""Dreaming each labelled file into an empty memory, and holding the result against its labels."""

from collections.abc import Iterator
from dataclasses import dataclass

from dreaming.evaluation.answers import Listener, Recorder
from dreaming.evaluation.labels import LabelledFile, LessonLabel, Passage, flat
from dreaming.evaluation.scores import Fault, LessonScores, share
from dreaming.evaluation.scratch import START, Offer, Scratch
from dreaming.llm.meter import Meter
from dreaming.pipelines.extract import extract
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.types import Dropped
from dreaming.runtime import Runtime
from dreaming.transcripts.model import Transcript
from dreaming.transcripts.read import read_file
from dreaming.worklog import Worklog


@dataclass(frozen=True)
class Dreamed:
    file: LabelledFile
    offers: list[Offer]
    dropped: list[Dropped]
    shown: list[LessonLabel]
    """Those whose quote was in a prompt."""

    def finding(self, label: LessonLabel) -> list[Offer]:
        return [offer for offer in self.offers if label.matches(offer.text)]

    def is_right(self, offer: Offer) -> bool:
        return any(label.matches(offer.text) for label in self.file.lessons)

    def quoting(self, passage: Passage) -> list[Offer]:
        return [offer for offer in self.offers if any(map(passage.overlaps, offer.quotes))]


def dream_file(scratch: Scratch, project: str, file: LabelledFile) -> Dreamed:
    backend, transcripts, dropped = scratch.memory(project), read_file(file.path), []
    chat = scratch.runtime.chat
    heard = chat if isinstance(chat, Recorder) else _rehearse(scratch.runtime, transcripts)
    first = len(heard.prompts) if heard is chat else 0
    received = [backend.receive(transcript, START) for transcript in transcripts]
    for session_id, ended_at in sorted(received, key=lambda one: one[1]):
        scratch.now = ended_at
        if (dream := backend.dream(session_id)).error:
            raise dream.error
        dropped += dream.dropped
    sent = flat(" ".join(prompt.partition("<transcript>")[2] for prompt in heard.prompts[first:]))
    shown = [label for label in file.lessons if flat(label.quote) in sent]
    return Dreamed(file, scratch.offers(project), dropped, shown)


def _rehearse(runtime: Runtime, transcripts: list[Transcript]) -> Listener:
    listener = Listener(runtime.settings, None)
    for transcript in transcripts:
        extract(
            _Unbilled(listener, runtime.settings, runtime.store, runtime.clock, ""),
            transcript,
            find_moments(transcript),
            0,
            Worklog(),
        )
    return listener


class _Unbilled(Meter):
    def _record(self, *_: object) -> None:
        """No call was made, so none is counted."""


def score(results: list[Dreamed]) -> LessonScores:
    labels = [(one, label) for one in results for label in one.file.lessons]
    musts = [(one, label) for one, label in labels if label.strength == "must"]
    offers = [(one, offer) for one in results for offer in one.offers]
    taken = [one.quoting(passage) for one in results for passage in one.file.not_lessons]
    return LessonScores(
        files=len(results),
        must_recall=share(one.finding(label) for one, label in musts),
        recall=share(one.finding(label) for one, label in labels),
        active_recall=share(any(offer.active for offer in one.finding(label)) for one, label in labels),
        precision=share(one.is_right(offer) for one, offer in offers),
        active_precision=share(one.is_right(offer) for one, offer in offers if offer.active),
        non_lessons_offered=share(taken),
        non_lessons_active=share(any(offer.active for offer in found) for found in taken),
        must_quotes_shown=share(label in one.shown for one, label in musts),
        quotes_shown=share(label in one.shown for one, label in labels),
        faults=[Fault(case=one.file.name, kind=kind, text=text) for one in results for kind, text in _faults(one)],
    )


def _faults(result: Dreamed) -> Iterator[tuple[str, str]]:
    for label in result.file.lessons:
        if not result.finding(label):
            why = "".join(f" Dropped: {one.reason}" for one in result.dropped if label.matches(one.text))
            yield f"missed {label.strength}", (label.lesson or label.quote) + why
        if label not in result.shown:
            yield "quote not shown", label.quote
    tempted = [offer for passage in result.file.not_lessons for offer in result.quoting(passage)]
    for offer in result.offers:
        if offer in tempted or not result.is_right(offer):
            what = "non-lesson" if offer in tempted else "unlabelled"
            yield f"{what} {'active' if offer.active else 'waiting'}", offer.text
