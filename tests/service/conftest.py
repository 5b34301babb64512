import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from bench.cluster import RULES, teaching
from dreaming.jobs.runner import Runner
from dreaming.scope import Scope
from dreaming.sessions.intake import accept
from dreaming.store import jobs as queue
from dreaming.transcripts.read import read_payload
from tests.support.model import ScriptedModel, lesson
from tests.support.servers import Redis
from tests.support.service import Service

SHARED_SECRET = "whsec_" + "c2hhcmVkIHNlY3JldCBvZiB0aGUgdGVzdHM="


def teach(model):
    model.lessons, model.relation = [lesson(rule, rule, 2) for rule in RULES], "distinct"
    return model


class Desk:
    """The queue of one store in this process, on a clock that only the test moves."""

    def __init__(self, memory):
        self.memory, self.runtime, self.store = memory, memory.runtime, memory.runtime.store
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.runtime.clock = lambda: self.now
        self.runner = Runner(self.runtime)

    def send(self, name, messages=None, project="demo"):
        transcripts = read_payload(messages or teaching(RULES[0], name))
        return accept(self.runtime, Scope(project), name, transcripts, None)[name]

    def job(self, job_id):
        with self.store.read() as db:
            return queue.find(db, job_id)

    def later(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def open_desk(open_memory, request):
    desks = []

    def open_(**settings):
        if "model" in request.fixturenames:
            teach(request.getfixturevalue("model"))
        desks.append(Desk(open_memory(**settings)))
        return desks[-1]

    yield open_
    for desk in desks:
        desk.runner.stop(grace=0)


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """One embedded server for the tests that leave it running. Each uses a `project` of its own."""
    with closing(teach(ScriptedModel())) as model:
        settings = {"DREAMING_WEBHOOK_SECRET": SHARED_SECRET, **model.environment}
        with Service(tmp_path_factory.mktemp("service"), **settings) as running:
            running.model = model
            yield running


@pytest.fixture
def project():
    return f"project-{uuid.uuid4().hex[:8]}"
