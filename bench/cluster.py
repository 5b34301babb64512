"""A whole service on loopback, with a scripted model, for the benchmarks that need real processes."""

import os
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import func, select

from dreaming.settings import Settings
from dreaming.store.database import Store
from dreaming.store.tables.service import JobRow
from tests.support.model import ScriptedModel, lesson
from tests.support.servers import Postgres, Redis
from tests.support.service import Service

RULES = [
    "Always use pnpm to install packages in this repository.",
    "Always write commit subjects in the imperative mood.",
    "Never log a customer's email address.",
    "Always store timestamps in UTC.",
    "Always put database migrations in their own pull request.",
    "Never call the payment provider from a unit test.",
    "Always give buttons an accessible label.",
    "Always keep money in integer cents.",
    "Never edit the generated protobuf files by hand.",
    "Always tag releases from the main branch.",
]


def teaching(rule, number):
    """A small session in which a person states the rule."""
    return [
        {"role": "user", "content": f"Please look at ticket {number}."},
        {"role": "assistant", "content": f"I have read ticket {number} and made the change."},
        {"role": "user", "content": rule},
        {"role": "assistant", "content": "Understood."},
    ]


def cpu_seconds(*pids):
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


class Cluster(ExitStack):
    def __init__(self, *, celery, postgres, **variables):
        super().__init__()
        with ExitStack() as started:
            folder = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="dreaming-bench-")))
            self.model = started.enter_context(closing(ScriptedModel()))
            self.model.lessons, self.model.relation = [lesson(rule, rule, 2) for rule in RULES], "distinct"
            self.postgres = self.redis = None
            if postgres:
                self.postgres = started.enter_context(closing(Postgres()))
                variables["DREAMING_DATABASE_URL"] = self.postgres.new_database()
            if celery:
                self.redis = Redis()
                started.callback(self.redis.stop)
                variables["DREAMING_REDIS_URL"] = self.redis.url
            self.service = started.enter_context(Service(folder, **self.model.environment, **variables))
            self.store = started.enter_context(closing(Store.open(Settings.load(self.service.environment))))
            self.push(started.pop_all())

    def jobs(self):
        """How many have each status."""
        with self.store.read() as db:
            return dict(db.execute(select(JobRow.status, func.count()).group_by(JobRow.status)).all())

    def is_idle(self):
        return not self.jobs().keys() & {"queued", "running"}
