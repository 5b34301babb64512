"""Patterns across sessions: what one session only hinted at, and an independent one showed again."""

from collections import defaultdict

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from dreaming.pipelines.reconcile.claims import Claim, embedded
from dreaming.pipelines.types import Sighting
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store.operations import Quote
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow
from dreaming.vocabulary import Kind, Origin, Status

BATCH = 5000
QUOTES = 20
_KINDS = {Sighting.FAILURE: Kind.PITFALL, Sighting.CORRECTION: Kind.CONVENTION, Sighting.STEPS: Kind.PROCEDURE}


def find_patterns(runtime: Runtime, project: str) -> tuple[list[Claim], list[str]]:
    """The claims, and the ids of the new observations that were looked at."""
    with runtime.store.read() as db:
        ours = select(ObservationRow).filter_by(project=project)
        news = db.scalars(ours.filter_by(examined=False).limit(BATCH)).all()
        groups = defaultdict(list)
        for row in db.scalars(
            ours.where(ObservationRow.key.in_({row.key for row in news})).order_by(ObservationRow.id)
        ):
            groups[row.sighting, row.key].append(row)
        claims = [claim for rows in groups.values() if (claim := _claim(db, rows))]
    return embedded(runtime.embedder, claims), [row.id for row in news]


def _claim(db: Session, rows: list[ObservationRow]) -> Claim | None:
    quotes = _independent([Quote.model_validate(row.quote) for row in rows])[-QUOTES:]
    if len(quotes) < 2:
        return None
    best = max(rows, key=lambda row: (not row.hold, row.quote["at"]))
    sighting, known = Sighting(best.sighting), _memory_citing(db, best.project, quotes)
    if known and sighting is not Sighting.STEPS and known.origin == quotes[0].origin:
        # That memory's own wording was checked when it was made; a pattern must not lift a hold that it got then.
        waits = known.status != Status.ACTIVE and known.text != best.text
        text, user, hold = known.text, known.user, best.hold or ("It waits already." if waits else "")
    else:
        text, user, hold = best.text, None, best.hold
    return Claim(
        text=text,
        kind=_KINDS[sighting],
        origin=Origin.HUMAN if sighting is Sighting.CORRECTION else Origin.TOOL,
        signal=f"pattern:{sighting}",
        at=max(quote.at for quote in quotes),
        scope=Scope(best.project, user),
        quotes=tuple(quotes),
        reason=f"Seen in {len(quotes)} independent sessions.",
        hold="A procedure is always a person's to approve." if sighting is Sighting.STEPS else hold,
    )


def _independent(quotes: list[Quote]) -> list[Quote]:
    """One for each session, and none that is a fork's or a resumed session's copy of another."""
    events: set[str] = set()
    by_session: dict[str, Quote] = {}
    for quote in quotes:
        if quote.event not in events:
            by_session.setdefault(quote.session_id, quote)
        events.add(quote.event)
    return list(by_session.values())


def _memory_citing(db: Session, project: str, quotes: list[Quote]) -> MemoryRow | None:
    """The memory that a dream made of one of these very turns, in whatever words."""
    cited = tuple_(EvidenceRow.session_id, EvidenceRow.turn).in_([(quote.session_id, quote.turn) for quote in quotes])
    citing = select(MemoryRow).join(EvidenceRow).where(EvidenceRow.project == project, EvidenceRow.live, cited)
    return db.scalar(citing.where(MemoryRow.status != Status.VOID).order_by(MemoryRow.status != Status.ACTIVE).limit(1))
