"""Two people share a project, and neither reaches what is the other's own."""

import re
from dataclasses import dataclass

from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dreaming.client.local import Local
from dreaming.runtime import utc_now
from dreaming.scope import Scope
from dreaming.store import sessions, tokens
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript, Turn
from dreaming.web.app import create_app
from dreaming.worklog import Worklog
from tests.project.surface import inputs, routes
from tests.support.service import WEBHOOK


def client(memory, role, user=None, **headers):
    with memory.runtime.store.write() as db:
        _, token = tokens.issue(db, "laptop", role, (), utc_now(), user)
    return TestClient(create_app(memory.runtime), headers={"Authorization": f"Bearer {token}", **headers})


def send(http, session_id, said, **more):
    body = {"project": "demo", "session_id": session_id, "transcript": [{"role": "user", "content": said}], **more}
    return http.post(WEBHOOK, json=body).raise_for_status().json()


@dataclass
class Belongings:
    """One of each thing that a person can own. Each holds the word `secret`, and nothing else does."""

    local: Local
    secret: str
    ids: list[str]

    @classmethod
    def of(cls, memory, user, secret):
        local = Local(memory.runtime, Scope("demo", user), user)
        kept = local.remember(f"Address me as {secret}.", personal=True)
        waiting = Local(memory.runtime, local.scope, "bot", is_agent=True).remember(f"I own {secret}.", personal=True)
        job = send(client(memory, "agent", user), f"{user}-s", f"Mend the {secret} export.")["job_id"]
        run = local.dream(f"{user}-s").run_id
        local.checkpoint(Worklog(goal=f"Port {secret}."), session_id=f"{user}-c", hand_over=True)
        return cls(
            local, secret, [kept.memory_id, kept.id, kept.run_id, waiting.id, run, job, f"{user}-s", f"{user}-c"]
        )

    def state(self):
        own = [one for one in self.local.memories(everything=True).items if one.user == self.local.scope.user]
        return own, self.local.change(self.ids[3]), self.local.session(self.ids[-2]), self.local.resume(self.ids[-1])


def attempts(owner):
    """Every route in the schema, with each of the owner's ids wherever an id fits, with their name and without."""
    for name, operation in routes():
        method, path = name.split()
        if path == "/v1/projects/merge":
            continue
        takes = inputs(operation)
        has_id = "{" in path or {"session_id", "memory_id", "ids", "about", "start"} & set(takes)
        for one in owner.ids if has_id else [""]:
            values = dict.fromkeys(("session_id", "memory_id", "about", "start"), one) | {
                **{"project": "demo", "ids": [one], "decision": "reject", "verdict": "wrong", "event": "prompt"},
                **{"text": "Changed.", "query": "how to address me, the export", "worklog": {"goal": "Mine."}},
                **{
                    "transcript": [{"role": "user", "content": "Mine."}],
                    "told": [],
                    "triggers": [{"on": "topic", "text": "export"}],
                    "all": method == "GET",
                },
            }
            sent = {field: values.get(field) for field, required in takes.items() if required or field in values}
            if path == "/v1/purge":
                yield method, path, {"project": "demo", "memory_id": sent.pop("memory_id")}
            for user in (None, owner.local.scope.user) if "user" in takes else (None,):
                named = {"user": user} if user else {}
                yield method, re.sub(r"{.*?}", one, path.replace("{mark}", "forget")), sent | named


def test_no_route_gives_or_changes_what_is_anothers(database_url, memory):
    people = [Belongings.of(memory, "ana", "Quetzal"), Belongings.of(memory, "bo", "Narwhal")]
    for role, caller, owner in (("agent", *people), ("admin", *people[::-1])):
        http, before, answered = client(memory, role, caller.local.scope.user), owner.state(), 0
        for method, path, sent in attempts(owner):
            answer = http.request(method, path, **{"params" if method == "GET" else "json": sent})
            assert owner.secret not in answer.text, (method, path, sent)
            assert answer.status_code >= 400 or not sent.get("user"), (method, path, sent)
            answered += answer.is_success
        assert owner.state() == before
        assert answered > 30
        assert caller.secret in http.get(f"/v1/memories/{caller.ids[0]}").text


def test_the_console_shows_a_bound_reviewer_nothing_of_anothers(memory):
    ana = Belongings.of(memory, "ana", "Quetzal")
    memory_id, change, _, proposal, run, _, session, _ = ana.ids
    pages = ["/", "/memory", "/sessions", "/runs", f"/memory/{memory_id}", f"/changes/{change}"]
    pages += [f"/changes/{proposal}", f"/runs/{run}", f"/session?id={session}", f"/transcript?session={session}"]

    def showing(user):
        http = client(memory, "reviewer", user)
        return [page for page in pages if ana.secret in http.get(page).text]

    assert showing("bo") == []
    assert showing("ana") == showing(None) == [page for page in pages if page != f"/runs/{run}"]


def test_the_tokens_user_is_the_speaker_the_asker_and_the_actor(memory):
    ana = client(memory, "reviewer", "ana", **{"Dreaming-Default-User": "root"})
    body = {"project": "demo", "text": "Answer me in German.", "personal": True, "user": "root"}
    assert ana.post("/v1/memories", json=body).json()["evidence"][0]["user"] == "ana"
    assert [step.actor for step in memory.history().items] == ["ana"]
    assert "German" in ana.post("/v1/recall", json={"project": "demo"}).text
    assert "German" not in client(memory, "agent", "bo").post("/v1/recall", json={"project": "demo"}).text
    assert "German" in client(memory, "agent").post("/v1/recall", json={"project": "demo", "user": "ana"}).text
    assert client(memory, "admin", "bo").post("/v1/purge", json={"project": "demo", "all": True}).status_code == 403


def test_two_users_who_send_the_same_id_keep_their_own_sessions(database_url, memory):
    admin = client(memory, "admin")
    said = {"ana": "Mend the export.", "bo": "Rename the queue.", None: "Tune the cache."}
    for _ in range(2):
        stored = {user: send(admin, "1", text, user=user)["session_id"] for user, text in said.items()}
    assert stored["ana"] == "1" and sorted(stored.values()) == sorted(memory.undreamed())
    for session_id in stored.values():
        memory.dream(session_id)
    for user in ("ana", "bo"):
        http = client(memory, "agent", user)
        for path in ("/v1/sessions/1", "/v1/resume"):
            assert http.get(path, params={"project": "demo", "session_id": "1"}).json()["worklog"]["goal"] == said[user]
    assert memory.purge(user="bo").sessions == 1
    assert memory.session("1").worklog["goal"] in (said["ana"], said[None])


def test_a_session_from_before_there_was_a_user_is_not_stored_again(memory):
    admin = client(memory, "admin")
    assert send(admin, "1", "Mend the export.") == send(admin, "1", "Mend the export.", user="ana")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["ana", "bo", "cy"]), st.integers(0, 4), st.integers(1, 3)), max_size=8))
def test_a_stored_session_holds_the_turns_of_one_user(memory, sent):
    """Also when one of them sends the id under which another's session was stored."""
    ids = ["1", "2"]
    with memory.runtime.store.write() as db:
        for user, choice, length in sent:
            turns = tuple(Turn(Role.HUMAN, f"{user} {number}") for number in range(length))
            transcript = Transcript(ids[choice % len(ids)], "messages", turns, named=True)
            ids.append(sessions.receive(db, Scope("demo", user), transcript, utc_now()).id)
        for row in db.query(SessionRow):
            assert {turn.text.split()[0] for turn in sessions.transcript_of(row).turns} == {row.user}
        db.query(SessionRow).delete()
