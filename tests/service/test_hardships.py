"""The service on a bad day: a job that kills its process, a full disk, a wrong clock, and odd surroundings."""

import re
import resource
import shutil
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import make_url

from bench.cluster import RULES, teaching
from dreaming.errors import BadInput
from dreaming.jobs import leases
from dreaming.jobs.sweep import expire_leases, sweep
from dreaming.ops.doctor import check_database, check_redis
from dreaming.ops.status import status
from dreaming.settings import Settings
from dreaming.store.database import Store
from dreaming.web.signatures import key_of
from tests.service.test_schedule import work
from tests.support.model import prompt_of
from tests.support.servers import free_port, listening, program, wait_until
from tests.support.service import WEBHOOK, Service


def test_a_job_that_kills_its_process_fails_alone(desk, database_url):
    """A worker takes all that it can. If the deadly job is among them, all their leases run out."""
    deadly, healthy = desk.send("s", project="a"), [desk.send("s", project=name) for name in "bcd"]
    for _ in range(20):
        taken = []
        with desk.store.write() as db:
            while not any(one.alone for one in taken) and (lease := leases.claim(db, desk.now, 60, busy=bool(taken))):
                taken.append(lease)
            for lease in [] if deadly in [one.job_id for one in taken] else taken:
                leases.hold(db, lease, status="done")
        desk.later(seconds=61)
        expire_leases(desk.runtime)
    assert [desk.job(one).status for one in (deadly, *healthy)] == ["failed", "done", "done", "done"]


def test_a_suspect_neither_joins_a_running_job_nor_is_joined(desk, model, database_url):
    suspect, running = desk.send("suspect"), desk.send("running", project="other")
    with desk.store.write() as db:
        leases.hold(db, leases.claim(db, desk.now, 60, suspect), attempts=2)
    desk.later(seconds=61)
    started_beside = []

    def respond(request):
        expire_leases(desk.runtime)
        desk.send(f"later-{len(model.requests)}", project="third")
        with ThreadPoolExecutor(1) as another_thread:
            started_beside.append(another_thread.submit(desk.runner.run_one).result())
        return model.by_script(request)

    model.respond = respond
    assert desk.runner.run_one(running) and desk.runner.run_one()
    assert started_beside == [False, False]
    assert ("ticket suspect" in prompt_of(model.requests[1]), desk.job(suspect).status) == (True, "done")


def test_a_clock_that_was_a_year_ahead_for_a_moment_stops_neither_nights_nor_jobs(desk, database_url):
    desk.memory.remember("Use pnpm.")
    desk.later(days=365)
    assert len(work(desk)) == 1
    job_id = desk.send("s")
    desk.later(days=-365)
    assert "Check the clocks" in " ".join(status(desk.runtime)[0].warnings)
    desk.later(days=1)
    assert len(work(desk)) == len(work(desk)) == 2
    assert (desk.job(job_id).status, status(desk.runtime)[0].warnings) == ("done", [])


def test_nights_that_are_no_longer_scheduled_are_a_warning(desk, database_url):
    desk.memory.remember("Use pnpm.")
    desk.later(days=3)
    assert status(desk.runtime)[0].warnings == [], "no service has ever run here"
    work(desk)
    desk.later(days=2)
    assert "No nightly pass has been scheduled since 2026-03-05" in status(desk.runtime)[0].warnings[0]
    sweep(desk.runtime)
    assert status(desk.runtime)[0].warnings == []


def test_a_full_disk_shows_in_readyz_and_status_until_there_is_room(tmp_path):
    with Service(tmp_path) as service:
        service.dream("first", teaching(RULES[0], 1))
        pid, unlimited = service.api.popen.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, unlimited))
        sent = {"project": "demo", "session_id": "s", "transcript": teaching(RULES[1], 2)}
        assert service.http.post(WEBHOOK, json=sent).status_code == 503
        assert service.http.post(WEBHOOK, json=sent | {"transcript": "x" * 5_000_000}).status_code == 503
        assert service.http.get("/readyz").status_code == 503
        assert "cannot be stored" in service.http.get("/v1/status").json()["items"][0]["warnings"][0]
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert service.http.get("/readyz").status_code == 200
        assert service.http.post(WEBHOOK, json=sent).status_code == 202


def test_doctor_and_status_try_a_write(postgres, open_desk):
    settings = Settings(database_url=postgres.new_database())
    desk = open_desk(database_url=settings.database_url)
    desk.memory.remember("Use pnpm.")
    assert check_database(settings).ok
    with desk.store.write() as db:
        name = desk.store.engine.url.database
        db.connection().exec_driver_sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    desk.store.engine.dispose()
    check = check_database(settings)
    assert (check.ok, "read-only" in check.detail) == (False, True)
    assert "cannot be stored" in status(desk.runtime)[0].warnings[0]


def test_sessions_are_stored_and_dreamed_behind_pgbouncer(open_desk, postgres, request):
    folder, port = Path(tempfile.mkdtemp(prefix="dreaming-pgbouncer-")), free_port()
    request.addfinalizer(lambda: shutil.rmtree(folder))
    folder.chmod(0o755)
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=dreaming\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\nserver_round_robin = 1\n"
    )
    command = [program("pgbouncer"), folder / "pgbouncer.ini"]
    bouncer = subprocess.Popen(command, stderr=subprocess.DEVNULL, **postgres.run_as)
    request.addfinalizer(lambda: (bouncer.kill(), bouncer.wait()))
    wait_until(lambda: listening(port), what="PgBouncer")
    desk = open_desk(database_url=str(make_url(postgres.new_database()).set(port=port)))
    with ThreadPoolExecutor(4) as senders:
        jobs = list(senders.map(desk.send, map(str, range(40))))
    assert desk.runner.run_one(jobs[0]) and desk.job(jobs[0]).status == "done"


def test_nothing_needs_the_returning_clause_which_sqlite_lacks_before_3_35():
    source = Path(leases.__file__).parents[1]
    files = [file for folder in (source, source / "pipelines", source / "worker") for file in folder.rglob("*.py")]
    assert len(files) > 100
    assert [file.name for file in files if ".returning(" in file.read_text()] == []


def test_a_new_store_opens_no_file_that_is_open_already_as_windows_demands(tmp_path, monkeypatch):
    connect, opened = sqlite3.connect, []

    def connect_as_on_windows(file, *arguments, **options):
        if not opened:
            held = [one.resolve() for one in Path("/proc/self/fd").iterdir()]
            opened.append(Path(file).resolve() in held)
        return connect(file, *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_as_on_windows)
    Store.open(Settings(home=tmp_path)).close()
    assert (opened, (tmp_path / "dreaming.db").stat().st_mode & 0o777) == ([False], 0o600)
    assert not [one for one in tmp_path.iterdir() if one.is_dir()]


@pytest.mark.parametrize("spelling", ["CERT_REQUIRED", "required"])
def test_redis_over_tls_checks_the_certificate_however_that_is_spelled(tmp_path, spelling, request):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    made = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *made.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    options = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no".split()
    command = [program("redis-server"), *options, "--tls-key-file", key, "--tls-cert-file", certificate]
    server = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    request.addfinalizer(lambda: (server.kill(), server.wait()))
    wait_until(lambda: listening(port), what="Redis")
    url = f"rediss://127.0.0.1:{port}/0?ssl_cert_reqs={spelling}"
    assert check_redis(Settings(redis_url=f"{url}&ssl_ca_certs={certificate}")).ok
    assert "certificate verify failed" in check_redis(Settings(redis_url=url)).detail


def test_a_date_or_a_name_that_a_database_cannot_hold_is_bad_input(memory, database_url):
    memory.remember("Use pnpm.")
    for moment in (datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)):
        with pytest.raises(BadInput, match="1970 to 8999"):
            memory.nightly(as_of=moment)
    for year in (1970, 8999):
        assert memory.nightly(as_of=datetime(year, 1, 1, tzinfo=UTC)).error is None
    for named in ({"session_id": "a\0"}, {"user": "a\0"}, {"session_id": "\ud800"}, {"user": "\ud800"}):
        with pytest.raises(BadInput, match="printable"):
            memory.purge(**named)


def test_a_webhook_secret_that_could_be_guessed_is_refused():
    assert len(key_of("whsec_" + "YWJj" * 8)) == 24
    with pytest.raises(BadInput, match="at least 24"):
        key_of("whsec_YWJj")


def test_the_image_keeps_its_data_folder_in_a_volume():
    text = (Path(__file__).parents[2] / "Dockerfile").read_text()
    assert re.search(r"DREAMING_HOME=(\S+)", text)[1] in re.search(r"(?m)^VOLUME (.*)", text)[1].split()
