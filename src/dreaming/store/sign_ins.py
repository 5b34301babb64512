"""Exchanging a token for a console cookie, with a limit on wrong guesses."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from dreaming.errors import Throttled
from dreaming.store import tokens
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.tables.console import FailedSignInRow, SignInRow
from dreaming.vocabulary import Access

LIFETIME = timedelta(days=7)
GUESSES = 10
WINDOW = timedelta(minutes=5)


def begin(db: Session, token: str, admin_token: str, address: str, now: datetime) -> str | None:
    """The cookie's value, or None for a wrong token, which counts against `address` once this commits."""
    lock(db, "sign-in")
    db.execute(delete(FailedSignInRow).where(FailedSignInRow.at <= now - WINDOW))
    if db.scalars(select(func.count(FailedSignInRow.id)).filter_by(address=address)).one() >= GUESSES:
        raise Throttled(f"Too many failed sign-ins. Wait {WINDOW.seconds // 60} minutes, then try again.")
    caller = tokens.caller_of(db, tokens.digest(token), admin_token)
    if caller is None:
        db.add(FailedSignInRow(id=new_id("f"), address=address, at=now))
        return None
    caller.require(Access.REVIEWER)
    cookie = secrets.token_urlsafe(32)
    db.execute(delete(SignInRow).where(SignInRow.expires_at <= now))
    db.add(SignInRow(digest=tokens.digest(cookie), token_digest=tokens.digest(token), expires_at=now + LIFETIME))
    return cookie


def caller_of(db: Session, cookie: str, admin_token: str, now: datetime) -> tokens.Caller | None:
    row = db.get(SignInRow, tokens.digest(cookie))
    return tokens.caller_of(db, row.token_digest, admin_token) if row and row.expires_at > now else None


def end(db: Session, cookie: str) -> None:
    db.execute(delete(SignInRow).filter_by(digest=tokens.digest(cookie)))
