"""Real `dreaming serve`, `worker` and `beat` processes.

    with Service(tmp_path, **model.environment) as service:
        service.dream("s1", [{"role": "user", "content": "Always use pnpm."}])
        service.http.get("/v1/memories", params={"project": "demo"})

It is on the same store as the `memory` and `cli` fixtures, unless DREAMING_DATABASE_URL is given.
"""

import subprocess
import sys
import uuid

import httpx2

from dreaming.runtime import Runtime, utc_now
from dreaming.settings import Settings
from dreaming.store import tokens
from dreaming.vocabulary import Access
from tests.support.command import COMMAND, clean_environment
from tests.support.servers import free_port, wait_until

ADMIN_TOKEN = "admin-token-for-tests-only"
CELERY = [sys.executable, "-m", "celery", "-A", "dreaming.worker.app"]
WEBHOOK = "/v1/webhooks/session-end"


class Process:
    def __init__(self, folder, environment, *arguments):
        """`arguments` are those of `dreaming`, or start with "celery" for the stock command."""
        program, rest = (CELERY, arguments[1:]) if arguments[0] == "celery" else (COMMAND, arguments)
        self._command, self._environment = [*program, *map(str, rest)], environment
        self._log = folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        self.start()

    def start(self):
        with self._log.open("a") as log:
            self.popen = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log, cwd=self._log.parent
            )

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, condition, what):
        def met():
            assert self.popen.poll() is None, self.log
            return condition()

        return wait_until(met, what=what)

    def stop(self):
        """Gracefully. Returns the exit code."""
        self.popen.terminate()
        return self.popen.wait(90)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Service:
    """`url`, `token` (an admin's) and `http`, a client that sends it. `variables` go into the environment."""

    def __init__(self, folder, *arguments, **variables):
        self.folder, self.port, self.token = folder, free_port(), ADMIN_TOKEN
        self.url = f"http://127.0.0.1:{self.port}"
        defaults = {"DREAMING_HOME": folder / "home", "DREAMING_ADMIN_TOKEN": self.token}
        self.environment = clean_environment(**defaults | variables)
        self._processes, self._clients = [], []
        self.http = self.client(self.token)
        self.api = self.spawn("serve", "--port", self.port, *arguments)
        try:
            self.wait_until_up()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def wait_until_up(self):
        self.api.wait_for(self._answers, "the service")

    def spawn(self, *arguments):
        """Another `dreaming` process with the same settings, which ends with the service."""
        self._processes.append(Process(self.folder, self.environment, *arguments))
        return self._processes[-1]

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(httpx2.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False))
        return self._clients[-1]

    def issue(self, role, *projects, user=None, name=None):
        """A new token."""
        store = Runtime.open(Settings.load(self.environment)).store
        with store.write() as db:
            _, token = tokens.issue(db, name or f"test {role}", Access(role), projects, utc_now(), user)
        store.close()
        return token

    def send(self, session_id, transcript, project="demo", **fields):
        """Returns the job's id."""
        body = {"project": project, "session_id": session_id, "transcript": transcript, **fields}
        answer = self.http.post(WEBHOOK, json=body)
        assert answer.status_code == 202, answer.text
        return answer.json()["job_id"]

    def job(self, job_id):
        return self.http.get(f"/v1/jobs/{job_id}").raise_for_status().json()

    def wait(self, job_id):
        """The job, once it is done or has failed."""
        wait_until(lambda: self.job(job_id)["status"] in ("done", "failed"), what=f"job {job_id}")
        return self.job(job_id)

    def dream(self, session_id, transcript, project="demo", **fields):
        job = self.wait(self.send(session_id, transcript, project, **fields))
        assert job["status"] == "done", job
        return job

    def close(self):
        for client in self._clients:
            client.close()
        for process in self._processes:
            process.kill()

    def _answers(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx2.TransportError:
            return False
