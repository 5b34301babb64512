"""Projects, and the settings that one may override."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from dreaming import settings as parse
from dreaming.errors import BadInput
from dreaming.records import ProjectSettings, ProjectSummary
from dreaming.settings import Settings
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.tables.memory import AliasRow, MemoryRow, ProjectRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import Status


def _budget(text: str) -> int:
    with suppress(ValueError):
        # A browser's number field may send 1e6. The upper bound is what the column holds.
        if (tokens := float(text)).is_integer() and 0 <= tokens <= 2_000_000_000:
            return int(tokens)
    raise ValueError("it must be a whole number from 0 to 2000000000")


def _schedule(text: str) -> str:
    if len(text.split()) != 5:  # The parser would read a sixth as seconds.
        raise ValueError("write five cron fields, such as '0 3 * * *'")
    return parse.cron(text)


OVERRIDES: dict[str, Any] = {
    "policy": parse.policy,
    "daily_tokens": _budget,
    "schedule": _schedule,
    "timezone": parse.time_zone,
}
_NAMED = select(ProjectRow.name).filter_by(name=bindparam("name"))
_MERGED_INTO = select(AliasRow.project).filter_by(name=bindparam("name"))
_ROW = select(ProjectRow).filter_by(name=bindparam("name")).execution_options(populate_existing=True)
_CHOSEN = select(*(ProjectRow.__table__.c[field] for field in OVERRIDES)).filter_by(name=bindparam("name"))
_EPOCH = select(ProjectRow.epoch).filter_by(name=bindparam("name"))


def epoch_of(db: Session, name: str) -> str | None:
    """A mark that every purge changes. None when there is no such project."""
    epoch: str | None = db.connection().scalar(_EPOCH, {"name": name})
    return epoch


def names(db: Session) -> list[str]:
    return list(db.scalars(select(ProjectRow.name).order_by(ProjectRow.name)))


def current_name(db: Session, name: str) -> str:
    """The name itself, or that of the project into which it was merged."""
    return db.connection().scalar(_MERGED_INTO, {"name": name}) or name


def summaries(db: Session, within: Sequence[str] = ()) -> list[ProjectSummary]:
    """Of the projects `within`; none means all."""
    active = select(MemoryRow.project, func.count()).where(MemoryRow.status == Status.ACTIVE)
    memories = dict(db.execute(active.group_by(MemoryRow.project)).all())
    sessions = dict(db.execute(select(SessionRow.project, func.count()).group_by(SessionRow.project)).all())
    aliases = db.scalars(select(AliasRow).order_by(AliasRow.name)).all()
    return [
        ProjectSummary(
            name=name,
            memories=memories.get(name, 0),
            sessions=sessions.get(name, 0),
            aliases=[one.name for one in aliases if one.project == name],
        )
        for name in names(db)
        if not within or name in within
    ]


def ensure(db: Session, name: str) -> None:
    if db.connection().scalar(_NAMED, {"name": name}) is None:
        claim(db, name)


def claim(db: Session, name: str) -> ProjectRow:
    """Become the project's only writer until the transaction ends, at a new revision."""
    lock(db, f"project:{name}")
    project = db.scalar(_ROW, {"name": name})
    if project is None:
        project = ProjectRow(name=name, revision=0, epoch=new_id("p"))
        db.add(project)
    project.revision += 1
    db.flush()
    return project


def settings_of(db: Session, name: str, settings: Settings) -> Settings:
    """The settings with the project's own choices laid over them."""
    return overridden(settings, db.execute(_CHOSEN, {"name": name}).first())


def overridden(settings: Settings, project: object) -> Settings:
    """`project` is a project's row, or None."""
    chosen = {field: getattr(project, field, None) for field in OVERRIDES}
    return replace(settings, **{field: value for field, value in chosen.items() if value is not None})


def in_force(db: Session, name: str, settings: Settings) -> ProjectSettings:
    chosen = settings_of(db, name, settings)
    repo = db.scalar(select(ProjectRow.repo).filter_by(name=name))
    return ProjectSettings(project=name, repo=repo, **{field: getattr(chosen, field) for field in OVERRIDES})


def configure(project: ProjectRow, choices: dict[str, str]) -> None:
    """Set overrides from text; an empty text goes back to the setting."""
    for field, text in choices.items():
        try:
            read = _checkout if field == "repo" else OVERRIDES[field]
            setattr(project, field, read(text.strip()) if text.strip() else None)
        except ValueError as error:
            raise BadInput(f"The {field} {text!r} cannot be used: {error}.") from error


def _checkout(text: str) -> str:
    if not Path(text).is_dir():
        raise ValueError("it is not a folder on the machine that holds the store")
    return str(Path(text).resolve())
