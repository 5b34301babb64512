"""Reading the store as one user: what is another user's own is not there."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, event, exists, or_
from sqlalchemy.orm import ORMExecuteState, Session, with_loader_criteria

from dreaming.store.database import Store
from dreaming.store.tables.loop import CheckpointRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RevisionRow, RunRow, StepRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import DroppedRow, SessionRow

# Aliases of the bare tables, so that the filters neither filter each other nor join the query that they are put in.
_memories, _changes, _steps = (row.__table__.alias() for row in (MemoryRow, ChangeRow, StepRow))
_sessions, _runs = (row.__table__.alias() for row in (SessionRow, RunRow))


@contextmanager
def read_as(store: Store, user: str | None) -> Iterator[Session]:
    """A session that finds no personal memory, session or checkpoint of another user, nor the log of one.

    With no user, nothing is hidden. Never fill a cache that others share from such a session.
    """
    with store.read() as db:
        if user is not None:
            options = [with_loader_criteria(row, shown) for row, shown in _filters(user).items()]

            @event.listens_for(db, "do_orm_execute")
            def _filter(state: ORMExecuteState) -> None:
                if state.is_select and not state.is_column_load:
                    state.statement = state.statement.options(*options)

        yield db


def _filters(user: str) -> dict[type, ColumnElement[bool]]:
    def memory(memory_id: object) -> list[ColumnElement[bool]]:
        return [_memories.c.id == memory_id, _memories.c.user != user]

    def change(change_id: object) -> list[ColumnElement[bool]]:
        return [_changes.c.id == change_id, *memory(_changes.c.memory_id)]

    def session(project: object, session_id: object) -> list[ColumnElement[bool]]:
        return [_sessions.c.project == project, _sessions.c.id == session_id, _sessions.c.user != user]

    return {
        **{row: or_(row.user.is_(None), row.user == user) for row in (MemoryRow, SessionRow, CheckpointRow)},
        **{row: ~exists().where(*memory(row.memory_id)) for row in (ChangeRow, RevisionRow)},
        JobRow: ~exists().where(*session(JobRow.project, JobRow.session_id)),
        RunRow: ~exists().where(*session(RunRow.project, RunRow.session_id))
        & or_(RunRow.kind == "nightly", ~exists().where(_steps.c.run_id == RunRow.id, *change(_steps.c.change_id))),
        StepRow: ~exists().where(*change(StepRow.change_id)),
        DroppedRow: ~exists().where(_runs.c.id == DroppedRow.run_id, *session(_runs.c.project, _runs.c.session_id)),
    }
