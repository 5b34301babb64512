"""Remembering what a person or an agent says outright."""

import logging
import re

from dreaming.errors import BadInput, ModelError
from dreaming.pipelines.claims import Claim, digest, embedded
from dreaming.pipelines.decide import Decider
from dreaming.pipelines.judge import Judge
from dreaming.pipelines.lessons import Dropped
from dreaming.pipelines.meter import Meter, release_answers
from dreaming.pipelines.reconcile import reconcile
from dreaming.pipelines.vectors import fill_vectors
from dreaming.records import Change
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote
from dreaming.store.tables.memory import ChangeRow
from dreaming.text.secrets import clean, redact
from dreaming.vocabulary import Kind, Op, Origin

log = logging.getLogger(__name__)
TEXT_LIMIT = 2000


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
        raise BadInput("A personal entry needs a user (set DREAMING_USER), and a private one needs an agent.")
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
    fill_vectors(runtime, scope.project)
    judge = _consulted(runtime, claim)
    with runtime.ledger(scope.project, "remember", actor) as ledger:
        outcome = Decider(runtime, ledger, judge).place(claim)
        release_answers(ledger.db, scope.project, None)
        change = _turned_away(ledger, claim, outcome) if isinstance(outcome, Dropped) else outcome
        return views.changes(ledger.db, [change])[0]


def _turned_away(ledger: Ledger, claim: Claim, why: Dropped) -> ChangeRow:
    edits = (Edit(ledger.entry(why.memory_id), {"text": claim.text}),)
    return ledger.refuse(Operation(Op.ADD, edits, why.reason, claim.signal, "", (why.memory_id,), claim.quotes))


def statement(text: str) -> str:
    """Typed text, made fit to be an entry."""
    if len(text := clean(text).strip()) > TEXT_LIMIT:
        raise BadInput(f"An entry holds at most {TEXT_LIMIT} characters, and this text has {len(text)}. Split it.")
    text = redact(text)
    if not re.search(r"\w", re.sub(r"\[REDACTED[^\]]*\]", "", text)):
        raise BadInput("The text is empty, or only a secret. Write the lesson as a sentence.")
    return text


def _consulted(runtime: Runtime, claim: Claim) -> Judge:
    """A person's words are not lost to a model's failure: the doubts go to review instead."""
    project = claim.scope.project
    try:
        return reconcile(runtime, Meter(runtime, runtime.chat, project) if runtime.chat else None, project, [claim])
    except ModelError as error:
        log.warning("%s Similar entries were not judged, so any doubt goes to review.", error)
        return Judge()
