"""Tokens, which are stored only as hashes, and the callers that they stand for."""

import base64
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from dreaming.errors import Forbidden, NotFound
from dreaming.scope import check_name
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.lookup import SHORTEST
from dreaming.store.tables.service import TokenRow
from dreaming.vocabulary import Access

_BEARER = select(TokenRow.name, TokenRow.role, TokenRow.projects, TokenRow.user).filter_by(
    digest=bindparam("digest"), revoked_at=None, secret=None
)


@dataclass(frozen=True)
class Caller:
    name: str
    role: Access
    projects: tuple[str, ...] = ()
    """Empty means every project."""
    user: str | None = None
    """The person to whom the token is bound."""
    assumed_user: str | None = None
    """Whom the client took its user to be, when nobody had told it."""

    @property
    def actor(self) -> str:
        """The name that the history shows."""
        return self.user or self.name

    def speaker(self, named: str | None) -> str | None:
        """The user of a request that names `named`."""
        if self.user and named not in (None, self.user, self.assumed_user):
            raise Forbidden(f"Your token is bound to the user {self.user!r}, so it cannot name {named!r}.")
        return self.user or named

    def sees(self, project: str) -> bool:
        return not self.projects or project in self.projects

    def require(self, role: Access, project: str | None = None) -> None:
        if list(Access).index(self.role) < list(Access).index(role):
            raise Forbidden(f"This needs a token with the role {role}, and yours has the role {self.role}.")
        if project is not None and not self.sees(project):
            raise Forbidden("Your token is not for that project.")


def issue(
    db: Session, name: str, role: Access, projects: Sequence[str], now: datetime, user: str | None = None
) -> tuple[TokenRow, str]:
    """The row, and the token itself, which cannot be had again."""
    token = "drm_" + secrets.token_urlsafe(32)
    row = TokenRow(
        id=new_id("t"), name=check_name("token's name", name), digest=digest(token), role=role, created_at=now
    )
    row.projects = [check_name("project", project) for project in projects]
    row.user = None if user is None else check_name("user", user)
    db.add(row)
    return row, token


def issue_secret(
    db: Session, name: str, projects: Sequence[str], now: datetime, user: str | None = None
) -> tuple[TokenRow, str]:
    """A Standard Webhooks secret, which is good only for sending sessions."""
    row, _ = issue(db, name, Access.AGENT, projects, now, user)
    row.secret = secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    return row, secret


def issue_first(db: Session, now: datetime) -> str | None:
    """An admin token, if the store has never had one."""
    lock(db, "tokens")
    if db.scalar(select(TokenRow.id).filter_by(role=Access.ADMIN).limit(1)):
        return None
    return issue(db, "admin", Access.ADMIN, (), now)[1]


def listed(db: Session, project: str | None) -> list[TokenRow]:
    """All of them, or those that are good for `project`."""
    rows = db.scalars(select(TokenRow).order_by(TokenRow.id))
    return [row for row in rows if project is None or not row.projects or project in row.projects]


def public(row: TokenRow) -> dict[str, Any]:
    """What may be shown of a token."""
    shown = ("id", "name", "role", "user", "projects", "created_at", "revoked_at")
    return {name: getattr(row, name) for name in shown} | {"webhook": row.secret is not None}


def revoke(db: Session, token_id: str, now: datetime) -> TokenRow:
    """By its id, or by a start of it that fits no other."""
    check_name("id", token_id)
    found = db.scalars(select(TokenRow).where(TokenRow.id.startswith(token_id, autoescape=True))).all()
    if len(found) != 1 or len(token_id) < SHORTEST:
        raise NotFound("There is no token with that id, or its start fits several. See `dreaming token list`.")
    [row] = found
    row.revoked_at = row.revoked_at or now
    return row


def signers(db: Session, shared_secret: str) -> dict[str, Caller]:
    """Each webhook secret in force, with whom it stands for."""
    rows = db.scalars(select(TokenRow).filter_by(revoked_at=None).where(TokenRow.secret.is_not(None)))
    found = {str(row.secret): Caller(row.name, Access.AGENT, tuple(row.projects), row.user) for row in rows}
    return found | ({shared_secret: Caller("webhook", Access.AGENT)} if shared_secret else {})


def caller_of(db: Session, token_digest: str, admin_token: str) -> Caller | None:
    if admin_token and secrets.compare_digest(token_digest, digest(admin_token)):
        return Caller("admin", Access.ADMIN)
    row = db.connection().execute(_BEARER, {"digest": token_digest}).first()
    return Caller(row.name, Access(row.role), tuple(row.projects), row.user) if row else None


def digest(token: str) -> str:
    """A token is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
