"""The console of a real server, on PostgreSQL, with its jobs run by Celery."""

from concurrent.futures import ThreadPoolExecutor

from tests.console.site import RULES, Visitor, words
from tests.support.model import error, lesson
from tests.support.servers import Redis
from tests.support.service import Service

SIDES = ("approve", "reject")


def at_once(visitors, act):
    with ThreadPoolExecutor(len(visitors)) as pool:
        return [words(answer) for answer in pool.map(act, visitors, range(len(visitors)))]


def test_a_failed_job_is_replayed_and_of_racing_decisions_one_wins(tmp_path, postgres, model):
    redis = Redis()
    settings = {"DREAMING_DATABASE_URL": postgres.new_database(), "DREAMING_REDIS_URL": redis.url}
    model.lessons, model.queue = [lesson(RULES[0], RULES[0])], [error(400, "The model is not loaded.")]
    try:
        with Service(tmp_path, DREAMING_POLICY="review", **settings, **model.environment) as service:
            service.spawn("worker")
            job = service.wait(service.send("s1", [{"role": "user", "content": RULES[0]}]))
            visitors = [Visitor(base_url=service.url, timeout=90, trust_env=False) for _ in range(4)]
            for number, visitor in enumerate(visitors):
                visitor.post("/sign-in", data={"token": service.issue("reviewer", name=f"reviewer {number}")})
            assert job["status"] == "failed" and job["error"] in visitors[0].read("/jobs")

            replays = at_once(visitors, lambda one, _: one.submit("/jobs/replay", id=job["id"]))
            assert service.wait(job["id"])["status"] == "done"
            [change] = service.http.get("/v1/proposals", params={"project": "demo"}).json()["items"]
            decisions = at_once(
                visitors, lambda one, place: one.submit("/review", ids=change["id"], decision=SIDES[place % 2])
            )
            step, _ = service.http.get("/v1/history", params={"project": "demo"}).json()["items"]
            undos = at_once(visitors, lambda one, _: one.submit("/undo", id=step["id"]))

            assert sum("Queued 1 job again" in page for page in replays) == 1
            assert sum("no longer pending" in page for page in decisions) == 3
            assert sum("There is nothing to undo" in page for page in undos) == 3
            assert "1 proposal waits" in visitors[0].read("/")
    finally:
        redis.stop()
