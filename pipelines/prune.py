"""After a session: proposing to archive the memories that it saw fail, or that the person withdrew."""

import re

from sqlalchemy import or_, select

from dreaming.pipelines.policy import Hold
from dreaming.pipelines.signals.setbacks import Setback
from dreaming.pipelines.verify.quotes import cite
from dreaming.scope import Scope
from dreaming.search.catalog import labelled
from dreaming.search.index import Index
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.anchors import anchors
from dreaming.text.negation import recommends
from dreaming.text.words import terms
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Op, Origin, Status

_ABOUT_RULES = frozenset(
    terms("forget drop ignore scrap disregard remove rule said told earlier longer anymore need unnecessary")
)


def prune(ledger: Ledger, index: Index, transcript: Transcript, session: SessionRow, setbacks: list[Setback]) -> None:
    scope = Scope(session.project, session.user, session.agent)
    for setback in setbacks:
        origin = Origin.TOOL if setback.command else Origin.HUMAN
        quote = cite(transcript, session, setback.turn, setback.quote, origin)
        found = _advising(ledger, setback) if setback.command else _withdrawn(ledger, index, scope, setback.text)
        reason = "A session followed its advice, and that failed." if setback.command else "The person withdrew it."
        for memory in found:
            key = question("prune", memory)
            current = memory.status == Status.ACTIVE and scope.sees(memory.user, memory.agent)
            current = current and not any(memory.id in change.targets for change in ledger.changes.values())
            # A memory that was confirmed at or after the setback, as by this very session, is not disproved by it.
            if (
                current
                and memory.event_at <= quote.at
                and memory.revision < ledger.project.revision
                and not ledger.asked(key)
            ):
                edits = (Edit(memory, {"status": Status.ARCHIVED}),)
                ledger.submit(
                    Operation(Op.ARCHIVE, edits, reason, "prune", Hold.ONE_SESSION, (memory.id,), (quote,), key)
                )


def _advising(ledger: Ledger, setback: Setback) -> list[MemoryRow]:
    """The memories that recommend a command which the failed command line ran, and which the error finds fault with.

    Not a pitfall: it names the commands that fail, and is judged by what comes of its reminders.
    """
    failed, error = setback.command, setback.quote
    naming = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE)
    programs = {word for word in failed.split()[:12] if word.replace("-", "").isalnum() and word[0] != "-"}
    if not programs:
        return []
    candidates = ledger.db.scalars(naming.where(or_(*(MemoryRow.anchors.contains(word) for word in programs))))
    return [
        memory
        for memory in candidates
        if any(_runs(failed, advice) and _blames(error, advice) for advice in _advice(memory.text))
        and not any(one["on"] == "error" for one in memory.triggers)
    ]


def _blames(error: str, command: str) -> bool:
    """Whether the error names a word of the command. A locked file or a missing network says nothing against it."""
    words = set(re.findall(r"[\w:./-]*\w", error.partition(": ")[2] or error))
    return not words.isdisjoint(word.removeprefix("./") for word in command.split()) or command.split()[0] in words


def _advice(text: str) -> list[str]:
    return [command for command in anchors(text).commands if recommends(text, command)]


def _runs(line: str, command: str) -> bool:
    return bool(re.search(rf"(?:^|[;&|(]\s*){re.escape(command.removesuffix(' ...'))}(?![\w:-])", line))


def _withdrawn(ledger: Ledger, index: Index, scope: Scope, words: str) -> list[MemoryRow]:
    """The one memory that has most of what the withdrawal names, if it is a person's rule."""
    named = set(terms(words)) - _ABOUT_RULES
    accept = labelled(lambda label: label.status == Status.ACTIVE and scope.sees(label.user, label.agent))
    shares = {hit.id: len(named & set(terms(hit.text))) for hit in index.shortlist(words, None, accept, 5)}
    best = max(shares, key=shares.__getitem__, default=None)
    found = [ledger.memory(best)] if best and shares[best] * 4 >= max(3 * len(named), 1) else []
    return [memory for memory in found if memory.origin == Origin.HUMAN]
