"""A person's replay of failed jobs, which goes in the log under their name."""

from dreaming.errors import NotFound
from dreaming.runtime import Runtime
from dreaming.store import jobs as queue


def replay(runtime: Runtime, project: str, actor: str, job_id: str | None = None) -> int:
    """One job, or with no id every failed or paused one. Returns how many."""
    with runtime.ledger(project, "replay", actor) as ledger:
        if job_id is None:
            count = queue.replay_all(ledger.db, [project], ledger.now)
        elif queue.find(ledger.db, job_id).project == project:
            queue.replay(ledger.db, job_id, ledger.now)
            count = 1
        else:
            raise NotFound(f"Project {project} has no job {job_id!r}.")
        if count:
            ledger.run.notes = [f"Replayed job {job_id}." if job_id else f"Replayed all stuck jobs: {count}."]
        return count
