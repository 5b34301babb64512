"""Prometheus metrics. They come from the database, so any API process speaks for all the workers."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from dreaming.records import ProjectStatus
from dreaming.vocabulary import JobStatus

Reading = Callable[[ProjectStatus], float | None]
_GAUGES: dict[str, tuple[str, Reading]] = {
    "paused": ("1 while a budget, a quota or a Retry-After holds the work.", lambda one: bool(one.paused)),
    "warnings": ("How many warnings `dreaming status` gives.", lambda one: len(one.warnings)),
    "pending_proposals": ("Proposals that wait for a person.", lambda one: one.pending),
    "last_dream_timestamp_seconds": ("When a dream last committed.", lambda one: _epoch(one.last_dream_at)),
    "last_night_timestamp_seconds": ("When a night last committed.", lambda one: _epoch(one.last_night_at)),
    "daily_budget_tokens": ("The budget for each UTC day.", lambda one: one.daily_tokens),
    "today_tokens": ("Tokens used today.", lambda one: one.today.prompt_tokens + one.today.completion_tokens),
}
_COUNTERS: dict[str, tuple[str, Reading]] = {
    "model_calls": ("Paid requests to the model.", lambda one: one.total.calls),
    "prompt_tokens": ("Tokens sent to the model.", lambda one: one.total.prompt_tokens),
    "completion_tokens": ("Tokens that the model wrote.", lambda one: one.total.completion_tokens),
    "cost_dollars": ("What the calls cost, where the price is known.", lambda one: one.total.cost),
}


_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def metrics_text(projects: Sequence[ProjectStatus], now: datetime) -> str:
    """Written directly: prometheus_client takes several times as long over each sample as finding it did."""
    return "".join(_lines({f'project="{one.project.translate(_ESCAPES)}"': one for one in projects}, now))


def _lines(projects: dict[str, ProjectStatus], now: datetime) -> Iterator[str]:
    yield "# HELP dreaming_jobs Jobs that are not done.\n# TYPE dreaming_jobs gauge\n"
    for state in map(str, (JobStatus.QUEUED, JobStatus.RUNNING, JobStatus.FAILED)):
        for label, one in projects.items():
            yield f'dreaming_jobs{{{label},status="{state}"}} {float(getattr(one, state))}\n'
    age: tuple[str, Reading] = (
        "The oldest unfinished job's age.",
        lambda one: (now - (one.oldest_at or now)).total_seconds(),
    )
    for kind, suffix, table in (("gauge", "", {"oldest_job_seconds": age} | _GAUGES), ("counter", "_total", _COUNTERS)):
        for name, (about, read) in table.items():
            metric = f"dreaming_{name}{suffix}"
            yield f"# HELP {metric} {about}\n# TYPE {metric} {kind}\n"
            for label, one in projects.items():
                if (value := read(one)) is not None:
                    yield f"{metric}{{{label}}} {float(value)}\n"


def _epoch(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
