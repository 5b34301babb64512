"""A person's decision on a proposal. Each is atomic, and repeating one's own decision changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Conflict, DreamingError
from dreaming.memory.comparison import Comparison, Rival, in_place_of, merged_into
from dreaming.pipelines.policy import Hold
from dreaming.pipelines.reconcile.apply import Applier, is_stale
from dreaming.pipelines.types import statement
from dreaming.records import Change
from dreaming.redaction import redact_start
from dreaming.runtime import Runtime
from dreaming.search.embeddings import fill_vectors
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Decision, Op, State, Status

KEPT_BOTH = "Kept both."
_OWN = ("text", "status", "successor", "user", "agent")
"""What a plan sets on its first memory, other than what that takes over from a rival."""


@dataclass(frozen=True)
class Reviewed:
    run_id: str | None
    """Undoes all of it; None when nothing changed."""
    changes: list[Change]
    refused: dict[str, DreamingError]


def decide(
    runtime: Runtime, project: str, change_id: str, decision: Decision, actor: str, *, text: str = "", note: str = ""
) -> Change:
    """`text` rewords the memory on approval. Raises Conflict if the proposal is stale or somebody else was first."""
    reviewed = decide_many(runtime, project, [change_id], decision, actor, text=text, note=note)
    if reviewed.refused:
        raise reviewed.refused[change_id]
    return reviewed.changes[0]


def decide_many(
    runtime: Runtime,
    project: str,
    ids: Sequence[str],
    decision: Decision,
    actor: str,
    *,
    text: str = "",
    note: str = "",
) -> Reviewed:
    """One run. A proposal that is refused does not stop the others."""
    text, note = statement(text) if text else "", redact_start(note, 2000)
    ids, comparison = list(dict.fromkeys(ids)), Comparison(runtime, project)
    if decision != "reject":
        with runtime.store.read() as db:
            wanted = [one for change_id in ids for one in _to_compare(db, project, change_id, text)]
        comparison.consult(wanted)
    done, refused = [], dict[str, DreamingError]()
    with runtime.ledger(project, "review", actor) as ledger:
        review = _Review(runtime, ledger, comparison, decision, text, note)
        for change_id in ids:
            try:
                done.append(review.decide(ledger.change(change_id)))
            except (BadInput, Conflict) as error:
                refused[change_id] = error
        reviewed = Reviewed(ledger.run.id if ledger.changes else None, views.changes(ledger.db, done), refused)
    if ledger.changes and decision != "reject":
        fill_vectors(runtime.store, runtime.embedder, project)
    return reviewed


def _to_compare(db: Session, project: str, change_id: str, text: str) -> list[tuple[Edit, datetime | None]]:
    change = db.get(ChangeRow, change_id)
    if change is None or (change.project, change.state) != (project, State.PENDING):
        return []
    memory = db.get_one(MemoryRow, change.memory_id)
    edit = Edit(memory, change.plan[0]["values"] | ({"text": text} if text else {}))
    return [(edit, change.created_at if memory.status == Status.PROPOSED and "text" not in edit.values else None)]


class _Review:
    """One decision, carried out on one proposal after another."""

    def __init__(
        self, runtime: Runtime, ledger: Ledger, comparison: Comparison, decision: Decision, text: str, note: str
    ) -> None:
        self._ledger, self._comparison, self._decision = ledger, comparison, decision
        self._words, self._note = {"text": text} if text else {}, note
        if decision != "reject":  # A rejection needs no search index, which is slow to load.
            self._applier = Applier(runtime, ledger, comparison.judge)
            comparison.open(ledger)

    def decide(self, change: ChangeRow) -> ChangeRow:
        if change.state != State.PENDING:
            return self._repeated(change)
        if self._decision == "reject":
            self._reject(change)
        elif is_stale(self._ledger, change):
            again = self._applier.redo(change)
            outcome = f"It was redone as {again.id}." if again else "It was withdrawn."
            raise Conflict(f"Proposal {change.id} is stale: a memory that it touches has changed. {outcome}")
        elif self._decision == "approve":
            self._approve(change)
        else:
            self._keep_both(change)
        return change

    def _repeated(self, change: ChangeRow) -> ChangeRow:
        same_words = self._words.get("text", change.text) == change.text
        if change.decided_by == self._ledger.actor and _decision_of(change) == self._decision and same_words:
            return change
        who = f" by {change.decided_by}" if change.decided_by else ""
        raise Conflict(f"Change {change.id} is no longer pending: it is {change.state}{who}. Nothing was changed.")

    def _reject(self, change: ChangeRow) -> None:
        ledger, draft = self._ledger, self._ledger.memory(change.memory_id)
        edits = [Edit(draft, {"status": Status.REJECTED})] if draft.status == Status.PROPOSED else []
        ledger.step(change, "reject", edits, state=State.REJECTED, decided_by=ledger.actor, note=self._note)

    def _approve(self, change: ChangeRow) -> None:
        if self._words and change.op == Op.ARCHIVE:
            raise BadInput(
                f"Proposal {change.id} archives a memory, so there is no text to edit. Reject it, and edit the memory."
            )
        first, *rest = (
            Edit(self._ledger.memory(one["id"]), one["values"], absorbs=tuple(one["absorbs"])) for one in change.plan
        )
        self._apply(change, replace(first, values=first.values | self._words), rest, note=self._note)

    def _keep_both(self, change: ChangeRow) -> None:
        """The new memory is added, or stays, and the old one is left alone."""
        if len(change.plan) < 2:
            raise BadInput(f"Proposal {change.id} does not put one memory in another's place. Approve or reject it.")
        ledger, planned = self._ledger, change.plan[0]["values"]
        new, old = (ledger.memory(one["id"]) for one in change.plan[:2])
        own = (*_OWN, "trial") if change.signal == "person" else _OWN
        if values := {name: planned[name] for name in own if name in planned and planned[name] != getattr(new, name)}:
            op = Op.ADD if new.status == Status.PROPOSED else Op.RESTORE if "status" in values else Op.EDIT
            self._apply(change, Edit(new, values | self._words), [], note=KEPT_BOTH, op=op)
        elif self._words:
            raise BadInput(f"Both sides of {change.id} are in memory already. Keep both, and then edit {new.id}.")
        else:
            ledger.step(change, "reject", [], state=State.REJECTED, decided_by=ledger.actor, note=KEPT_BOTH)
        change.key = question("pair", new, old)

    def _apply(self, change: ChangeRow, first: Edit, rest: list[Edit], **fields: Any) -> None:
        ledger, shown = self._ledger, [one["id"] for one in change.plan]
        settled = [*shown, *(change.targets if len(shown) > 1 else ())]
        clashes = self._comparison.clashes(ledger, first, settled)
        if clashes.against:
            raise Conflict(self._ask_again(change, first, rest, clashes.against, settled))
        if clashes.same:
            fields["reason"] = f"{change.reason} Memory {clashes.same.id} said it already, and took its evidence."
        edits = [*(merged_into(first, clashes.same) if clashes.same else [first]), *rest]
        fields |= {"decided_by": ledger.actor, "text": self._words.get("text", change.text)}
        ledger.step(change, "approve", edits, state=State.APPLIED, **fields)
        self._comparison.follow_up(ledger, first.memory, clashes)

    def _ask_again(
        self, change: ChangeRow, first: Edit, rest: list[Edit], rivals: list[Rival], settled: list[str]
    ) -> str:
        """Nobody approves a conflict that the card did not show. Returns what to tell the reviewer."""
        ledger, old = self._ledger, rivals[0].memory
        ledger.step(change, "expire", [], state=State.STALE, note=f"It contradicts {old.id}.")
        edits = (*in_place_of(first, [rival.memory for rival in rivals]), *rest)
        targets = tuple(dict.fromkeys([*(rival.memory.id for rival in rivals), *settled[1:]]))
        # What made it wait at first is still a reason for care.
        hold = Hold.CONTRADICTS if change.hold in (Hold.REVIEW, Hold.AGAIN) else change.hold
        again = ledger.submit(Operation(Op.SUPERSEDE, edits, rivals[0].why, change.signal, hold, targets))
        again.risk = max(again.risk, change.risk)
        return f"Proposal {change.id} contradicts memory {old.id}, so it was not applied. Decide on {again.id}."


def _decision_of(change: ChangeRow) -> Decision | None:
    if change.note == KEPT_BOTH:
        return "keep-both"
    return "approve" if change.state == State.APPLIED else "reject" if change.state == State.REJECTED else None
