"""Remembering what a person or an agent says outright."""

import logging

from dreaming.errors import BadInput, ModelError
from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.reconcile import reconcile
from dreaming.pipelines.reconcile.claims import Claim, digest, embedded
from dreaming.pipelines.reconcile.decide import Decider
from dreaming.pipelines.types import Dropped, statement
from dreaming.records import Change
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.embeddings import fill_vectors
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote
from dreaming.store.tables.memory import ChangeRow
from dreaming.vocabulary import Kind, Op, Origin

log = logging.getLogger(__name__)


def remember(
    runtime: Runtime,
    scope: Scope,
    text: str,
    actor: str,
    *,
    by_agent: bool = False,
    pin: bool = False,
    kind: Kind | None = None,
    personal: bool = False,
    private: bool = False,
) -> Change:
    """What an agent says waits for a person, and is turned away if it is known or rejected."""
    if (personal and not scope.user) or (private and not scope.agent):
        raise BadInput("A personal memory needs a user, and a private one needs an agent.")
    text, now = statement(text), runtime.clock()
    origin, source = (Origin.ASSISTANT, "agent") if by_agent else (Origin.HUMAN, "remember")
    quote = Quote(session_id=source, quote=text, origin=origin, at=now, user=scope.user, event=digest(source + text))
    claim = Claim(
        text=text,
        kind=kind or (Kind.PREFERENCE if personal else Kind.CONVENTION),
        origin=origin,
        signal=source,
        at=now,
        scope=Scope(scope.project, scope.user if personal else None, scope.agent if private else None),
        quotes=(quote,),
        hold="It rests only on an agent's word." if by_agent else "",
        explicit=not by_agent,
        pinned=pin and not by_agent,
    )
    [claim] = embedded(runtime.embedder, [claim])
    fill_vectors(runtime.store, runtime.embedder, scope.project)
    judge = _consulted(runtime, claim)
    with runtime.ledger(scope.project, "remember", actor) as ledger:
        outcome = Decider(runtime, ledger, judge).place(claim)
        change = _turned_away(ledger, claim, outcome) if isinstance(outcome, Dropped) else outcome
        return views.changes(ledger.db, [change])[0]


def _turned_away(ledger: Ledger, claim: Claim, why: Dropped) -> ChangeRow:
    edits = (Edit(ledger.memory(why.memory_id), {"text": claim.text}),)
    return ledger.refuse(Operation(Op.ADD, edits, why.reason, claim.signal, "", (why.memory_id,), claim.quotes))


def _consulted(runtime: Runtime, claim: Claim) -> Judge:
    """A person's words are not lost to a model's failure: the doubts go to review instead."""
    project = claim.scope.project
    try:
        return reconcile(runtime, runtime.meter(project, saving=False), project, [claim])
    except ModelError as error:
        log.warning("%s Similar memories were not judged, so any doubt goes to review.", error)
        return Judge()
