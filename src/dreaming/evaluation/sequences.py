"""Dreaming a dialogue's sessions into one memory, and seeing which rules it serves at the end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from dreaming.evaluation.memorycode import Dialogue, Rule
from dreaming.evaluation.scores import Fault, SequenceScores, share
from dreaming.evaluation.scratch import START, Offer, Scratch
from dreaming.transcripts.read import read_payload


@dataclass(frozen=True)
class Followed:
    dialogue: Dialogue
    offers: list[Offer]
    questioned: set[str]
    """The memories that a waiting proposal would retire."""

    def stating(self, rule: Rule) -> list[Offer]:
        return [offer for offer in self.offers if rule.matches(offer.text)]

    def stale(self) -> Iterator[tuple[Rule, list[str]]]:
        """For each replaced rule, its successor and the active memories that state it but not the successor."""
        for current, replaced in self.dialogue.rules.items():
            for rule in replaced:
                served = [offer.text for offer in self.stating(rule) if offer.active]
                yield current, [text for text in served if not current.matches(text)]


def follow(scratch: Scratch, project: str, dialogue: Dialogue) -> Followed:
    backend = scratch.memory(project)
    for day, messages in enumerate(dialogue.sessions):
        scratch.now = START + timedelta(days=day)
        for transcript in read_payload(messages, dialogue.name):
            session_id, _ = backend.receive(replace(transcript, id=f"session-{day}", named=True))
            if error := backend.dream(session_id).error:
                raise error
    doubted = [change.replaces for change in backend.proposals().items if change.replaces]
    return Followed(dialogue, scratch.offers(project), {backend.memory(one).text for one in doubted})


def score(results: list[Followed]) -> SequenceScores:
    current = [one.stating(rule) for one in results for rule in one.dialogue.rules]
    stale = [(one, texts) for one in results for _, texts in one.stale()]
    return SequenceScores(
        dialogues=len(results),
        sessions=sum(len(one.dialogue.sessions) for one in results),
        current_kept=share(any(offer.active for offer in offers) for offers in current),
        current_offered=share(current),
        stale_served=share(texts for _, texts in stale),
        stale_served_unasked=share(set(texts) - one.questioned for one, texts in stale),
        faults=[Fault(case=one.dialogue.name, kind=kind, text=text) for one in results for kind, text in _faults(one)],
    )


def _faults(result: Followed) -> Iterator[tuple[str, str]]:
    for rule in result.dialogue.rules:
        if not (offers := result.stating(rule)):
            yield "current missed", rule.text
        elif not any(offer.active for offer in offers):
            yield "current waiting", offers[0].text
    for current, texts in result.stale():
        for text in texts:
            kind = "stale questioned" if text in result.questioned else "stale served"
            yield kind, f"{text} (now: {current.text})"
