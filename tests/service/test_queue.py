import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bench.cluster import RULES, teaching
from dreaming.errors import Conflict, LeaseLost
from dreaming.jobs import leases
from dreaming.jobs.retries import MOST_ATTEMPTS
from dreaming.jobs.sweep import expire_leases
from dreaming.pipelines.dream import dream
from dreaming.sessions.results import result_of
from dreaming.store import jobs as queue
from tests.support.model import Raw, answer, error, lesson, prompt_of
from tests.support.servers import wait_until
from tests.support.sessions import texts


def claim(desk):
    with desk.store.write() as db:
        return leases.claim(db, desk.now, 60)


def result(desk, name):
    with desk.store.read() as db:
        return result_of(db, "demo", name)


def drain_on_threads(desk, count):
    with ThreadPoolExecutor(count) as pool:
        for thread in [pool.submit(desk.runner.drain) for _ in range(count)]:
            thread.result()


def test_race_deliveries_at_the_same_moment_leave_one_job_and_one_entry(desk, model, database_url):
    with ThreadPoolExecutor(8) as pool:
        (job_id,) = set(pool.map(lambda _: desk.send("same"), range(8)))
    drain_on_threads(desk, 4)
    assert desk.send("same") == job_id
    assert (desk.job(job_id).status, desk.job(job_id).attempts, len(model.requests)) == ("done", 1, 1)
    assert [len(entry.evidence) for entry in desk.memory.memories().items] == [1]


def test_twenty_sessions_that_teach_one_lesson_at_once_leave_one_entry(desk, model, database_url):
    together = threading.Barrier(20, timeout=90)

    def respond(request):
        if len(model.requests) <= 20:
            together.wait()
        return model.by_script(request)

    model.respond = respond
    for number in range(20):
        desk.send(f"s{number}")
    drain_on_threads(desk, 20)
    assert [(one.support, len(one.evidence)) for one in desk.memory.memories().items] == [(20, 20)]
    assert not desk.memory.proposals().items


def test_a_session_that_grows_while_its_job_runs_is_dreamed_to_its_end(desk, model, database_url):
    longer = teaching(RULES[0], "s") + teaching(RULES[3], "next")
    model.lessons = [lesson(RULES[0], RULES[0], 2), lesson(RULES[3], RULES[3], 6)]

    def respond(request):
        assert desk.send("s", longer) == job_id
        return model.by_script(request)

    job_id, model.respond = desk.send("s"), respond
    desk.runner.drain()
    assert texts(desk.memory) == [RULES[0], RULES[3]]
    assert desk.job(job_id).status == "done"


def test_a_worker_whose_lease_has_gone_cannot_commit_and_its_answer_is_not_bought_again(desk, model, database_url):
    job_id, silent = desk.send("s"), claim(desk)
    desk.later(seconds=61)
    expire_leases(desk.runtime)
    with pytest.raises(LeaseLost):
        dream(desk.runtime, "demo", "s", lambda db: leases.hold(db, silent))
    assert (texts(desk.memory), len(model.requests)) == ([], 1)
    desk.runner.drain()
    assert (texts(desk.memory), len(model.requests), desk.job(job_id).attempts) == ([RULES[0]], 1, 2)


def test_a_running_job_renews_its_lease(open_desk, model, database_url):
    desk = open_desk(lease_seconds=0.5)
    job_id = desk.send("s")

    def respond(request):
        desk.later(minutes=5)
        wait_until(lambda: desk.job(job_id).due_at > desk.now, what="a renewal")
        expire_leases(desk.runtime)
        return model.by_script(request)

    model.respond = respond
    desk.runner.drain()
    assert (desk.job(job_id).status, desk.job(job_id).attempts) == ("done", 1)


def test_a_process_that_stalled_does_not_take_back_its_own_job(open_desk, model):
    desk = open_desk(lease_seconds=3600)

    def respond(request):
        if len(model.requests) == 1:
            desk.later(hours=2)
            desk.runner.sweep()
        return model.by_script(request)

    job_id, model.respond = desk.send("s"), respond
    desk.runner.drain()
    assert (desk.job(job_id).status, desk.job(job_id).attempts) == ("done", 1)


def test_a_job_that_kills_every_worker_ends_as_failed(desk, database_url):
    job_id = desk.send("s")
    for _ in range(MOST_ATTEMPTS):
        assert claim(desk)
        desk.later(seconds=61)
        expire_leases(desk.runtime)
    assert claim(desk) is None
    assert desk.job(job_id).status == "failed"
    assert "fell silent" in desk.job(job_id).error


def test_runaway_cost_a_failing_job_backs_off_stops_and_can_be_replayed(desk, model):
    model.respond = lambda _: error(503, retry_after="0.001")
    job_id, waits = desk.send("s"), []
    while desk.runner.run_one() and (job := desk.job(job_id)).status == "queued":
        assert not desk.runner.run_one()
        waits.append(job.due_at - desk.now)
        desk.now = job.due_at
    assert waits == sorted(set(waits))
    assert (job.status, job.attempts, len(model.requests)) == ("failed", MOST_ATTEMPTS, 3 * MOST_ATTEMPTS)
    assert (result(desk, "s").status, "503" in result(desk, "s").error) == ("failed", True)

    desk.later(days=1)
    assert desk.send("s") == job_id
    assert not desk.runner.run_one(), "a repeated delivery must not buy new attempts"

    model.respond = model.by_script
    with desk.store.write() as db:
        assert [one.id for one in queue.failed(db, ["demo"]).items] == [job_id]
        assert not queue.failed(db, ["other"]).items
        queue.replay(db, job_id, desk.now)
    desk.runner.drain()
    assert texts(desk.memory) == [RULES[0]]
    with desk.store.write() as db, pytest.raises(Conflict):
        queue.replay(db, job_id, desk.now)


def test_new_turns_start_a_failed_job_again(desk, model):
    model.queue = [error(401)]
    job_id = desk.send("s")
    desk.runner.drain()
    assert (desk.job(job_id).status, desk.job(job_id).attempts) == ("failed", 1)
    desk.later(seconds=1)
    desk.send("s", teaching(RULES[0], "s") + teaching(RULES[1], "next"))
    desk.runner.drain()
    assert desk.job(job_id).status == "done"


def test_runaway_cost_a_job_past_its_cap_fails_without_a_call(open_desk, model):
    desk = open_desk(job_tokens=100)
    job_id = desk.send("s")
    desk.runner.drain()
    assert (desk.job(job_id).status, len(model.requests)) == ("failed", 0)
    assert "DREAMING_JOB_TOKENS" in desk.job(job_id).error


def test_runaway_cost_a_spent_budget_pauses_one_project_and_drops_nothing(open_desk, model, database_url):
    desk = open_desk(daily_tokens=1)
    first, second, third = (desk.send(name) for name in "abc")
    elsewhere = desk.send("d", project="other")
    for _ in range(2 * MOST_ATTEMPTS):
        desk.runner.drain()
        desk.later(minutes=2)
    jobs = [desk.job(one) for one in (first, second, third)]
    assert sorted((job.status, job.attempts) for job in jobs) == [("done", 1), ("queued", 0), ("queued", 0)]
    assert (desk.job(elsewhere).status, len(model.requests)) == ("done", 2)

    desk.later(days=1)
    desk.runner.drain()
    with desk.store.read() as db:
        health = queue.health(db, "demo", desk.now)
    assert (health.queued, "DREAMING_DAILY_TOKENS" in health.paused) == (1, True)

    desk.memory.configure({"daily_tokens": "1000000"})
    desk.later(minutes=2)
    desk.runner.drain()
    assert [entry.support for entry in desk.memory.memories().items] == [3]


@pytest.mark.parametrize(
    ("refusal", "attempts"),
    [(error(429, kind="insufficient_quota", retry_after=900), 0), (error(429, retry_after=900), 1)],
)
def test_an_exhausted_quota_or_a_retry_after_holds_the_whole_project(desk, model, refusal, attempts):
    model.queue = [refusal]
    jobs = [desk.send(name) for name in "ab"]
    desk.runner.drain()
    desk.later(seconds=899)
    desk.runner.drain()
    assert (len(model.requests), sum(desk.job(one).attempts for one in jobs)) == (1, attempts)
    desk.later(seconds=1)
    desk.runner.drain()
    assert [desk.job(one).status for one in jobs] == ["done", "done"]


@pytest.mark.parametrize("finishing", [True, False], ids=["one slot", "many slots"])
def test_a_backfill_does_not_starve_other_projects(desk, database_url, finishing):
    for number in range(10):
        desk.send(f"s{number}", project="backfill")
    desk.later(seconds=1)
    for name in "ab":
        desk.send(name, project="small")
    order = []
    for _ in range(4):
        order.append((lease := claim(desk)).project)
        desk.later(seconds=1)
        if finishing:
            with desk.store.write() as db:
                leases.hold(db, lease, status="done")
    assert order.count("small") == 2


def test_stopping_gives_back_a_job_that_takes_too_long_at_no_cost(desk, model):
    def respond(request):
        desk.runner.stop(grace=0)
        return model.by_script(request)

    job_id, model.respond = desk.send("s"), respond
    desk.runner.drain()
    assert (desk.job(job_id).status, desk.job(job_id).attempts, texts(desk.memory)) == ("queued", 0, [])


def test_a_session_that_is_purged_while_it_is_dreamed_stays_gone(desk, model, database_url):
    def respond(request):
        desk.memory.purge(session_id="s")
        return model.by_script(request)

    desk.send("s")
    model.respond = respond
    desk.runner.drain()
    assert texts(desk.memory, everything=True) == []


def test_scope_leak_no_prompt_holds_another_projects_words(desk, model):
    desk.send("same-id", teaching(RULES[0], 1), project="other")
    desk.runner.drain()
    model.requests.clear()
    rival = "Always use yarn to install packages in this repository."
    model.lessons = [lesson(rival, rival, 2)]
    desk.send("same-id", teaching(rival, 2))
    desk.runner.drain()
    assert texts(desk.memory) == [rival]
    assert not [request for request in model.requests if RULES[0] in prompt_of(request)]


def test_a_sessions_result_has_its_drops_and_the_cost_of_every_attempt(desk, model):
    invented = lesson("Always deploy on Fridays.", "deploy on Fridays", 2)
    model.queue = [Raw(content="not JSON"), answer(lesson(RULES[0], RULES[0], 2), invented)]
    job_id = desk.send("s")
    assert result(desk, "s").status == "waiting"
    desk.later(seconds=5)
    desk.runner.drain()
    found = result(desk, "s")
    assert (found.status, found.job_id, found.usage.calls) == ("dreamed", job_id, 2)
    assert found.usage.cost > 0
    assert [one.text for one in [*found.changes, *found.dropped]] == [RULES[0], invented["text"]]
    assert desk.job(job_id).finished_at - desk.job(job_id).queued_at == timedelta(seconds=5)
