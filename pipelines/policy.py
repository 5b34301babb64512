"""The trust policy: each function gives the reason why a change waits for a person, or "" to apply it."""

from datetime import timedelta

from sqlalchemy import func, select

from dreaming.pipelines.reconcile.claims import Claim
from dreaming.pipelines.signals.risk import forbids, loosens
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Origin, Policy, State, Status, Tier

LOOSENS = "It loosens a permission or a safety rule."
REVIEW = "This project's policy holds every change for review."
UNCLEAR = "Code cannot tell how the two relate, so a person decides."
CAPPED = "The loss cap is reached, so further removals wait for a person."
RUN_CAP = (3, 0.05)
MONTH_CAP = (5, 0.15)
"""Automatic removals allowed: this many memories, or this share of the active ones if that is more."""


class Trust:
    def __init__(self, ledger: Ledger, policy: Policy) -> None:
        self._ledger = ledger
        self._always = REVIEW if policy == Policy.REVIEW else ""
        self._losses_left: int | None = None

    def adding(self, claim: Claim) -> str:
        unasked = not claim.explicit and loosens(None, claim.text)
        unasked = unasked and not (claim.handwritten and forbids(claim.text))  # "Forbidden: `git push -f`"
        return claim.hold or (LOOSENS if unasked else "") or self._always

    def replacing(self, old: MemoryRow, text: str, origin: str) -> str:
        if old.pinned or old.handwritten:
            return f"It changes a {'pinned' if old.pinned else 'hand-written'} memory."
        if loosens(old.text, text):
            return LOOSENS
        if old.origin == Origin.HUMAN and origin != Origin.HUMAN:
            return "It would replace what a person stated."
        return self._always

    def archiving(self, memory: MemoryRow) -> str:
        return self.replacing(memory, memory.text, Origin.HUMAN) or self.losing()

    def losing(self) -> str:
        """Takes one removal from the loss cap. Ask last, when nothing else holds the change."""
        if self._losses_left is None:
            self._losses_left = self._allowance()
        self._losses_left -= 1
        return "" if self._losses_left >= 0 else CAPPED

    def _allowance(self) -> int:
        db, project = self._ledger.db, self._ledger.project.name
        active = db.scalars(select(func.count(MemoryRow.id)).filter_by(project=project, status=Status.ACTIVE)).one()
        losses = select(func.count(ChangeRow.id)).filter_by(project=project, loss=True, state=State.APPLIED)
        lost = db.scalars(losses.where(ChangeRow.created_at > self._ledger.now - timedelta(days=30))).one()
        run, month = (max(least, int(share * (active + lost))) for least, share in (RUN_CAP, MONTH_CAP))
        return min(run, month - lost)


def first_tier(claim: Claim) -> Tier:
    """Hand-written memories are in a file that agents read already, so the brief need not repeat them."""
    stated = claim.origin is Origin.HUMAN and not claim.handwritten
    confirmed = claim.origin is Origin.TOOL and len({quote.session_id for quote in claim.quotes}) > 1
    return Tier.HOT if stated or confirmed or claim.pinned else Tier.COLD if claim.cold else Tier.WARM


def warmer(*tiers: str) -> Tier:
    return next(tier for tier in Tier if tier in tiers)
