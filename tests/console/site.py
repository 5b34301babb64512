"""The console on a loopback port, over a project whose inbox a test fills. No jobs run."""

import html
import re
import socket
import threading

import httpx2
import uvicorn

from dreaming.client.local import Local
from dreaming.scope import Scope
from dreaming.store import jobs as queue
from dreaming.store import tokens
from dreaming.vocabulary import Access, JobKind, JobStatus
from dreaming.web.app import create_app
from tests.support.model import lesson
from tests.support.servers import wait_until
from tests.support.sessions import assistant, dream, human, session

ADMIN = "admin-token-for-the-console"
TABS, SPACES = ("Always indent TypeScript with tabs, not spaces.", "Always indent TypeScript with spaces, not tabs.")
RULES = (
    "Always store prices as integer cents.",
    "Always write commit subjects in the imperative.",
    "Always give images an alt text.",
    "Always name database tables in the plural.",
)
MARKUP = (
    "Always keep <img src=x onerror=\"document.title='run'\"> and </textarea><script>document.title='run'</script> "
    "and **stars** and [link](javascript:run) and [bold red]tags[/] and {{ 7*7 }} out of banners."
)


class Scene:
    """Fills a project that holds every change for review."""

    def __init__(self, memory, model):
        self.memory, self.runtime, self._model, self._days = memory, memory.runtime, model, 0

    def propose(self, text, before="I have laid out the page."):
        self._days += 1
        self._model.lessons = [lesson(text, text, turn=2)]
        turns = (
            human("Tidy the shop front."),
            assistant(before),
            human(f"One more thing. {text}"),
            assistant("Noted."),
        )
        return dream(self.memory, session(f"day/{self._days}", *turns, day=self._days)).changes[0]

    def drop(self, text):
        self._model.lessons = [lesson(text, text) | {"remark": "joke"}]
        dream(self.memory, session("joking", human(text)))
        return self.memory.dropped().items

    def learn(self, text):
        return self.memory.decide(self.propose(text).id, "approve").memory_id

    def conflict(self):
        self.learn(TABS)
        return self.propose(SPACES)

    def fail_job(self, error="The model answered 500."):
        self._days += 1
        name, _ = self.memory.receive(session(f"stuck-{self._days}", human("Rename the basket.")))
        with self.runtime.store.write() as db:
            job = queue.add(db, self.memory.project, JobKind.DREAM, name, self.runtime.clock())
            job.status, job.error, job.attempts, job.finished_at = JobStatus.FAILED, error, 5, job.queued_at
        return job.id

    def pending(self):
        return [change.text for change in self.memory.proposals().items]

    def active(self):
        return [entry.text for entry in self.memory.memories().items]

    def acting_as(self, name):
        return Local(self.runtime, self.memory.scope, name)

    def of_user(self, user):
        scene = Scene(Local(self.runtime, Scope(self.memory.project, user), user), self._model)
        scene._days, self._days = self._days, self._days + 1
        return scene

    def project(self, name):
        return Scene(Local(self.runtime, Scope(name), "tester"), self._model)

    def token(self, role, *projects, name=None, **bound):
        with self.runtime.store.write() as db:
            return tokens.issue(db, name or role, Access(role), projects, self.runtime.clock(), **bound)[1]


class Site:
    """One server for many tests: `serve` points it at a test's own runtime."""

    def __init__(self, runtime):
        self.app, self._clients = create_app(runtime), []
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, lifespan="off"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started, what="the console")

    def serve(self, runtime):
        self.app.state.runtime = runtime

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(Visitor(base_url=self.url, headers=headers, timeout=90, trust_env=False))
        return self._clients[-1]

    def signed_in(self, token=ADMIN):
        visitor = self.client()
        assert visitor.post("/sign-in", data={"token": token}).status_code == 303
        return visitor

    def close(self):
        for client in self._clients:
            client.close()
        self._server.should_exit = True
        self._thread.join()


class Visitor(httpx2.Client):
    """A browser without scripts."""

    def csrf(self):
        found = re.search(r'name="csrf" value="(\w+)"', self.get("/settings").text)
        return found[1] if found else ""

    def read(self, path, **query):
        return words(self.get(path, params=query, follow_redirects=True).raise_for_status())

    def submit(self, path, **fields):
        return self.post(path, data={"csrf": self.csrf(), **fields}, follow_redirects=True)


def words(answer):
    """A page's text."""
    inline = re.sub(r"</?(?:ins|del|mark)>", "", answer.text)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())
