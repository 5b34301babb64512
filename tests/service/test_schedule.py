from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from dreaming.jobs.sweep import last_night, sweep
from dreaming.settings import Settings
from dreaming.store.tables.memory import RunRow
from dreaming.store.tables.service import JobRow
from tests.support.servers import wait_until
from tests.support.service import Service


def nights(memory):
    with memory.runtime.store.read() as db:
        return list(db.scalars(select(RunRow.at).filter_by(kind="nightly").order_by(RunRow.id)))


def work(desk):
    sweep(desk.runtime)
    desk.runner.drain()
    return nights(desk.memory)


def test_a_night_runs_once_however_often_it_is_asked_for(desk, database_url):
    desk.memory.remember("Use pnpm.")
    assert work(desk) == [], "the project did not exist last night"
    desk.later(hours=17, minutes=59, seconds=59)
    assert work(desk) == []
    desk.later(seconds=1)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(sweep, [desk.runtime] * 6))
    assert work(desk) == work(desk) == [datetime(2026, 3, 3, 3, tzinfo=UTC)]


def test_missed_nights_are_made_up_by_one_pass(desk, database_url):
    desk.memory.remember("Use pnpm.")
    for _ in range(3):  # Something asks, but no worker runs.
        desk.later(days=1)
        sweep(desk.runtime)
    desk.later(days=5)
    assert len(work(desk)) == len(work(desk)) == 1
    desk.later(days=1)
    assert len(work(desk)) == 2


def test_a_project_keeps_its_own_schedule_and_time_zone(desk):
    desk.memory.configure({"schedule": "30 22 * * *", "timezone": "Asia/Tokyo"})
    desk.later(hours=4, minutes=29)
    assert work(desk) == []
    desk.later(minutes=1)
    assert work(desk) == [datetime(2026, 3, 2, 13, 30, tzinfo=UTC)]


@pytest.mark.parametrize("day", [datetime(2026, 3, 28, 12, tzinfo=UTC), datetime(2026, 10, 24, 12, tzinfo=UTC)])
def test_a_change_of_the_clocks_neither_skips_nor_doubles_a_night(day):
    settings = Settings(schedule="30 2 * * *", timezone="Europe/Berlin")
    moments = [day + timedelta(minutes=minutes) for minutes in range(0, 24 * 60, 5)]
    found = [last_night(settings, now) for now in moments]
    assert len(set(found)) == 2
    assert all(night <= now for night, now in zip(found, moments, strict=True))


def test_a_night_that_cannot_read_its_checkout_fails_visibly(desk, tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    desk.memory.configure({"repo": str(checkout)})
    checkout.rmdir()
    desk.later(days=1)
    assert len(work(desk)) == 1
    with desk.store.read() as db:
        job = db.scalars(select(JobRow)).one()
    assert (job.status, "checkout" in job.error) == ("failed", True)


@pytest.mark.parametrize("under", ["serve", "beat"])
def test_a_running_service_makes_up_a_missed_night(under, desk, tmp_path, request):
    desk.now = datetime.now(UTC) - timedelta(days=800)
    desk.memory.remember("Use pnpm.")
    # With so long a lease, the worker does not stand in for beat.
    settings = {"DREAMING_SCHEDULE": "0 3 1 1 *", "DREAMING_LEASE_SECONDS": 600}
    if under == "beat":
        settings["DREAMING_REDIS_URL"] = request.getfixturevalue("redis").url
    with Service(tmp_path, **settings) as service:
        others = [service.spawn(name) for name in ("beat", "worker") if under == "beat"]
        wait_until(lambda: nights(desk.memory), what="the night")
        assert [process.stop() for process in [*others, service.api]] == [0] * (len(others) + 1)
    assert len(nights(desk.memory)) == 1
