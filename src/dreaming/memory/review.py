"""A person's decision on a proposal. Each is atomic, and repeating one's own decision changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dreaming.errors import BadInput, Conflict, DreamingError
from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.reconcile.apply import Applier, is_stale
from dreaming.pipelines.types import statement
from dreaming.records import Change
from dreaming.redaction import redact_start
from dreaming.runtime import Runtime
from dreaming.search.embeddings import fill_vectors
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, question
from dreaming.store.tables.memory import ChangeRow
from dreaming.vocabulary import Decision, Op, State, Status

KEPT_BOTH = "Kept both."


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
    done, refused = [], dict[str, DreamingError]()
    with runtime.ledger(project, "review", actor) as ledger:
        applier = Applier(runtime, ledger, Judge()) if _any_stale(ledger, ids) and decision != "reject" else None
        for change_id in dict.fromkeys(ids):
            try:
                done.append(_decide(ledger, applier, ledger.change(change_id), decision, text, note))
            except (BadInput, Conflict) as error:
                refused[change_id] = error
        reviewed = Reviewed(ledger.run.id if ledger.changes else None, views.changes(ledger.db, done), refused)
    if text:
        fill_vectors(runtime.store, runtime.embedder, project)
    return reviewed


def _any_stale(ledger: Ledger, ids: Sequence[str]) -> bool:
    """Only a redo needs the search index, which is slow to load. In a batch, one approval can make the next stale."""
    change = ledger.db.get(ChangeRow, ids[0]) if len(ids) == 1 else None
    return len(ids) > 1 or (change is not None and change.project == ledger.project.name and is_stale(ledger, change))


def _decide(
    ledger: Ledger, applier: Applier | None, change: ChangeRow, decision: Decision, text: str, note: str
) -> ChangeRow:
    if change.state != State.PENDING:
        if change.decided_by == ledger.actor and _decision_of(change) == decision and text in ("", change.text):
            return change
        who = f" by {change.decided_by}" if change.decided_by else ""
        raise Conflict(f"Change {change.id} is no longer pending: it is {change.state}{who}. Nothing was changed.")
    if applier and is_stale(ledger, change):
        again = applier.redo(change)
        outcome = f"It was redone as {again.id}." if again else "It was withdrawn."
        raise Conflict(f"Proposal {change.id} is stale: a memory that it touches has changed. {outcome}")
    _ACTIONS[decision](ledger, change, text, note)
    return change


def _decision_of(change: ChangeRow) -> Decision | None:
    if change.note == KEPT_BOTH:
        return "keep-both"
    return "approve" if change.state == State.APPLIED else "reject" if change.state == State.REJECTED else None


def _approve(ledger: Ledger, change: ChangeRow, text: str, note: str) -> None:
    edits = [Edit(ledger.memory(one["id"]), dict(one["values"]), absorbs=tuple(one["absorbs"])) for one in change.plan]
    if text and change.op == Op.ARCHIVE:
        raise BadInput(
            f"Proposal {change.id} archives a memory, so there is no text to edit. Reject it, and edit the memory."
        )
    if text:
        edits[0].values["text"] = text
    fields = {"decided_by": ledger.actor, "note": note, "text": text or change.text}
    ledger.step(change, "approve", edits, state=State.APPLIED, **fields)


def _reject(ledger: Ledger, change: ChangeRow, _text: str, note: str) -> None:
    draft = ledger.memory(change.memory_id)
    edits = [Edit(draft, {"status": Status.REJECTED})] if draft.status == Status.PROPOSED else []
    ledger.step(change, "reject", edits, state=State.REJECTED, decided_by=ledger.actor, note=note)


def _keep_both(ledger: Ledger, change: ChangeRow, text: str, _note: str) -> None:
    """The new memory is added, or stays, and the old one is left alone."""
    if len(change.plan) != 2:
        raise BadInput(f"Proposal {change.id} does not put one memory in another's place. Approve or reject it.")
    new = ledger.memory(change.memory_id)
    if new.status == Status.PROPOSED:
        words = {"text": text} if text else {}
        edits, fields = [Edit(new, {"status": Status.ACTIVE, **words})], {"state": State.APPLIED, "op": Op.ADD, **words}
    elif text:
        raise BadInput(f"Both sides of {change.id} are in memory already. Keep both, and then edit {new.id}.")
    else:
        edits, fields = [], {"state": State.REJECTED}
    ledger.step(change, "approve" if edits else "reject", edits, decided_by=ledger.actor, note=KEPT_BOTH, **fields)
    change.key = question("pair", *(ledger.memory(planned["id"]) for planned in change.plan))


_ACTIONS: dict[Decision, Callable[[Ledger, ChangeRow, str, str], None]] = {
    "approve": _approve,
    "reject": _reject,
    "keep-both": _keep_both,
}
