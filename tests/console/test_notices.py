import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sqlalchemy import select, update
from standardwebhooks import Webhook

from dreaming.errors import BadInput
from dreaming.jobs.notices import WAITS, send_notices
from dreaming.jobs.sweep import sweep
from dreaming.runtime import utc_now
from dreaming.settings import Settings
from dreaming.store.tables.console import NoticeRow
from dreaming.store.tables.service import JobRow
from tests.console.site import RULES
from tests.support.servers import free_port, wait_until

SECRET = "whsec_" + "bm90aWNl" * 4


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        self.server.ready.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(scene):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.got, server.status, server.ready = [], 200, threading.Event()
    server.ready.set()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    chosen = {"notice_url": f"http://127.0.0.1:{server.server_port}/hook", "notice_secret": SECRET}
    scene.runtime.settings = replace(scene.runtime.settings, **chosen)
    yield server
    server.ready.set()
    server.shutdown()
    server.server_close()


def send(scene, **later):
    scene.runtime.clock = lambda: utc_now() + timedelta(**later)
    send_notices(scene.runtime)


def messages(receiver):
    return [json.loads(body) for body, _ in receiver.got]


def test_a_night_that_leaves_proposals_is_told_once_and_signed(scene, receiver, database_url):
    scene.memory.nightly()
    send(scene)
    assert receiver.got == []
    scene.propose(RULES[0])
    scene.memory.nightly()

    with ThreadPoolExecutor() as pool:
        list(pool.map(send_notices, [scene.runtime] * 4))
    send(scene, hours=12)

    [(body, headers)] = receiver.got
    message = Webhook(SECRET).verify(body, headers)
    assert (message["type"], message["data"]) == ("proposals.waiting", {"project": "demo", "count": 1})
    assert "waiting for review: 1" in message["text"] and "cents" not in body.decode()


def test_failures_are_gathered_into_one_notice_an_hour(scene, receiver, database_url):
    scene.fail_job()
    send(scene)
    scene.fail_job()
    scene.fail_job()
    send(scene, minutes=30)
    assert len(receiver.got) == 1

    send(scene, minutes=61)
    send(scene, hours=5)

    assert [(one["type"], one["data"]["count"]) for one in messages(receiver)] == [
        ("jobs.failed", 1),
        ("jobs.failed", 2),
    ]


def test_a_paused_queue_is_told_once_a_day(scene, receiver):
    scene.fail_job()
    with scene.runtime.store.write() as db:
        db.execute(update(JobRow).values(status="queued", paused_until=utc_now() + timedelta(days=2)))

    for hours in (0, 1, 23, 25):
        send(scene, hours=hours)

    assert [one["type"] for one in messages(receiver)] == ["jobs.paused"] * 2


def test_a_refused_notice_is_sent_again_with_the_same_id_and_at_last_given_up(scene, receiver, caplog):
    receiver.status = 500
    scene.fail_job()

    for hours in (0, 0, *range(7, 70, 7)):
        send(scene, hours=hours)

    assert len(receiver.got) == len(WAITS) + 1
    assert len({headers["webhook-id"] for _, headers in receiver.got}) == 1
    assert "given up" in caplog.text and "/hook" not in caplog.text


def test_a_receiver_that_was_down_gets_the_notice_later(scene, receiver):
    working = scene.runtime.settings
    scene.runtime.settings = replace(working, notice_url=f"http://127.0.0.1:{free_port()}/")
    scene.fail_job()
    send(scene)
    scene.runtime.settings = working

    send(scene, minutes=1)

    assert len(receiver.got) == 1


def test_a_sweep_does_not_wait_for_the_receiver(scene, receiver):
    def due():
        with scene.runtime.store.read() as db:
            return db.scalars(select(NoticeRow.due_at)).all()

    receiver.ready.clear()
    scene.fail_job()

    sweep(scene.runtime)
    wait_until(lambda: receiver.got)
    scene.learn(RULES[0])
    receiver.ready.set()

    wait_until(lambda: due() == [None], what="the delivery")
    assert len(receiver.got) == 1


def test_a_projects_name_mentions_nobody(scene, receiver):
    scene.runtime.settings = replace(scene.runtime.settings, url="https://memory.example/")
    scene.project("<!channel> @here & <@U1>").fail_job()

    send(scene)

    [message] = messages(receiver)
    assert "<" not in message["text"] and "@here" not in message["text"] and message["mrkdwn"] is False
    assert "https://memory.example/jobs?project=%3C" in message["text"]


@pytest.mark.parametrize("variable", ["DREAMING_NOTICE_URL", "DREAMING_NOTICE_SECRET"])
def test_a_setting_that_cannot_work_is_refused_at_the_start(variable):
    with pytest.raises(BadInput, match=variable):
        Settings.load({variable: "whsec_?"})
