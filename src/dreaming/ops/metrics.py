"""Prometheus metrics. They come from the database, so any API process speaks for all the workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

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


@dataclass(frozen=True)
class ProjectMetrics:
    projects: Sequence[ProjectStatus]
    now: datetime

    def collect(self) -> Iterator[Metric]:
        yield self._jobs()
        yield self._family(GaugeMetricFamily, "oldest_job_seconds", "The oldest unfinished job's age.", self._age)
        for kind, table in ((GaugeMetricFamily, _GAUGES), (CounterMetricFamily, _COUNTERS)):
            for name, (about, read) in table.items():
                yield self._family(kind, name, about, read)

    def _jobs(self) -> Metric:
        family = GaugeMetricFamily("dreaming_jobs", "Jobs that are not done.", labels=["project", "status"])
        for one in self.projects:
            for status in (JobStatus.QUEUED, JobStatus.RUNNING, JobStatus.FAILED):
                family.add_metric([one.project, status], getattr(one, status))
        return family

    def _family(
        self, kind: type[GaugeMetricFamily | CounterMetricFamily], name: str, about: str, read: Reading
    ) -> Metric:
        family = kind(f"dreaming_{name}", about, labels=["project"])
        for one in self.projects:
            if (value := read(one)) is not None:
                family.add_metric([one.project], float(value))
        return family

    def _age(self, project: ProjectStatus) -> float:
        return (self.now - (project.oldest_at or self.now)).total_seconds()


def _epoch(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
