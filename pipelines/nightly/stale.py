"""Memories that name a file, script, target or dependency that the repository once had and has lost."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select

from dreaming.pipelines.reconcile.apply import Applier
from dreaming.repo.facts import RepoFacts
from dreaming.repo.manifests import dependency
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.text.negation import recommends
from dreaming.vocabulary import Op, Status

_TASKS = {
    "script": re.compile(r"\b(?:(?:npm|pnpm|yarn|bun|composer) run(?:-script)?|pnpm|yarn|npm) ([\w:.-]*\w)"),
    "make": re.compile(r"\bmake(?: -\w+| \w+=\S+)* ([\w./-]*\w)"),
    "just": re.compile(r"\bjust ([\w-]*\w)"),
}
_WORD = re.compile(r"@?\w(?:[\w./-]*\w)?")
_CLOCK_SLACK = timedelta(seconds=2)


@dataclass(frozen=True)
class Loss:
    words: str
    """As the memory spells it."""
    at: datetime
    moved_to: str = ""
    sure: bool = True
    """False when the word may be only a word, and not the thing that is gone."""


class Losses:
    def __init__(self, facts: RepoFacts) -> None:
        self._facts = facts
        self._present = {form for name in facts.present for form, _ in _forms(name)}
        self._gone = {form: (name, whole) for name in facts.gone for form, whole in _forms(name)}

    def named_by(self, text: str, anchors: list[str]) -> Loss | None:
        for words, name, sure in _mentions(text, anchors):
            if name in self._gone and name not in self._present:
                lost, whole = self._gone[name]
                if not name.startswith("dependency:") or recommends(text, words):
                    return Loss(words, self._facts.gone[lost], self._moved(lost, whole), sure)
        return None

    def _moved(self, lost: str, whole: str) -> str:
        """Where a file is now; for a folder, where its file went with the rest of its path unchanged."""
        old = lost.removeprefix("path:")
        new, rest = self._facts.renamed.get(old, ""), old.removeprefix(whole)
        return new.removesuffix(rest) if new.endswith(rest) else ""


def check_repository(ledger: Ledger, applier: Applier, facts: RepoFacts) -> None:
    if not facts.gone:
        return
    losses = Losses(facts)
    active = select(MemoryRow.id, MemoryRow.text, MemoryRow.anchors).filter_by(project=ledger.project.name)
    for row in ledger.db.execute(active.filter_by(status=Status.ACTIVE).order_by(MemoryRow.id)).all():
        if loss := losses.named_by(row.text, row.anchors.splitlines()):
            memory = ledger.memory(row.id)
            if not ledger.asked(key := question("stale", memory)):
                _flag(ledger, applier, memory, loss, key)


def _flag(ledger: Ledger, applier: Applier, memory: MemoryRow, loss: Loss, key: str) -> None:
    if loss.moved_to:
        text = re.sub(rf"(?<![\w.-]){re.escape(loss.words)}(?![\w-])", lambda _: loss.moved_to, memory.text)
        operation = edit_of(Op.EDIT, memory, f"{loss.words} is now {loss.moved_to}.", "repository", text=text)
        ledger.submit(replace(operation, hold="A person confirms that the advice moved with the file.", key=key))
        return
    reason = f"It names {loss.words}, which left the repository on {loss.at:%Y-%m-%d}."
    if loss.at + _CLOCK_SLACK < memory.event_at:
        hold = "It was stated after that, so it may still be meant."
    elif not loss.sure or not recommends(memory.text, loss.words):
        hold = "It may hold even so."
    else:
        hold = applier.trust.archiving(memory) or applier.losing()
    operation = edit_of(Op.ARCHIVE, memory, reason, "repository", status=Status.ARCHIVED)
    ledger.submit(replace(operation, hold=hold, key=key, loss=True))


def _forms(name: str) -> Iterator[tuple[str, str]]:
    """The ways to write a name, each with the whole path that it means: a file and its folders, from any depth."""
    if not name.startswith("path:"):
        yield name, ""
        return
    parts = name.removeprefix("path:").split("/")
    for end in range(1, len(parts) + 1):
        for start in range(end):
            yield "path:" + "/".join(parts[start:end]), "/".join(parts[:end])


def _mentions(text: str, anchors: list[str]) -> Iterator[tuple[str, str, bool]]:
    """The words, the name that they may stand for, and whether they surely do."""
    for anchor in anchors:
        for word in anchor.split():
            if "/" in word or "." in word or word == anchor:
                path = word.strip("\"'").removeprefix("./").rstrip("/")
                yield path, f"path:{path}", True
    for kind, pattern in _TASKS.items():
        for match in pattern.finditer(text):
            yield match[0], f"{kind}:{match[1]}", any(match[0] in anchor for anchor in anchors)
    for word in _WORD.findall(text):
        yield word, dependency(word), f"`{word}`" in text
