"""Entries in a chosen state, without the session that would have led to it."""

from dreaming.client.local import Local
from dreaming.llm.embed import pack
from dreaming.scope import Scope
from dreaming.store.operations import edit_of
from dreaming.vocabulary import Op


def plant(memory, text, *, status="active", **columns):
    """Returns its id."""
    vectors = memory.runtime.embedder.embed([text])
    defaults = {"kind": "convention", "tier": "hot", "origin": "human", "signal": "model"}
    with memory.runtime.ledger(memory.project, "edit", "tester") as ledger:
        values = defaults | {"event_at": ledger.now} | columns
        entry = ledger.draft(text, None if vectors is None else pack(vectors[0]), **values)
        ledger.submit(edit_of(Op.ADD, entry, "Planted.", "person", status=status))
        return entry.id


def seen_by(memory, user=None, agent=None, project=None, **options):
    """The same store, as somebody else."""
    return Local(memory.runtime, Scope(project or memory.project, user, agent), "tester", **options)


def served(memory, query="", **options):
    return [entry.text for entry in memory.recall(query, **options).memories]
