import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import dreaming
from dreaming import Dreaming, Worklog
from dreaming.errors import BadInput, Forbidden, ModelError, NotFound
from tests.support.command import clean_environment
from tests.support.model import Raw

RULE = "Always use pnpm in this repo, never npm."
MESSAGES = [{"role": "user", "content": RULE}, {"role": "assistant", "content": "Understood."}]


@pytest.fixture(params=["local", "server"])
def open_(request, project, tmp_path):
    if request.param == "local":
        return partial(Dreaming, project, home=tmp_path)
    service = request.getfixturevalue("service")
    return partial(Dreaming, project, url=service.url, token=service.token)


def test_the_next_session_starts_with_what_the_last_one_learned(open_):
    with open_(agent="one") as first, open_(agent="two") as second:
        dreamed = first.dream(MESSAGES, session_id="a/1")
        assert (dreamed.status, [change.text for change in dreamed.changes]) == ("dreamed", [RULE])
        assert first.dream(MESSAGES, session_id="a/1").status == "skipped"
        [entry] = second.recall(session_id="b").memories
        assert RULE in second.recall("which package manager?").text
        assert second.feedback(entry.id, "helped", session_id="b").helped == 1
        second.dream(MESSAGES, session_id="b")
        assert [(one.given, one.missed) for one in second.list()] == [(1, 1)]


def test_sessions_with_no_id_and_the_same_opening_stay_apart(open_):
    opening = [{"role": "user", "content": "Fix the build."}]
    ids = {open_().dream([*opening, {"role": "assistant", "content": end}]).id for end in ("Done.", "Stuck.")}
    assert len(ids) == 2


def test_an_agents_word_waits_and_a_persons_does_not(open_):
    assert open_(agent="bot").remember("Deploy on Fridays.").state == "pending"
    assert open_(user="ana").remember("I prefer tabs.", personal=True).state == "applied"
    assert [one.text for one in open_(user="ana", agent="bot").list()] == ["I prefer tabs."]
    assert open_(user="bo", agent="bot").list() == []


def test_work_is_handed_from_one_agent_to_another(open_):
    work = Worklog(goal="Port the export.", next=["Backfill March"])
    saved = open_(agent="one").checkpoint(work)
    assert open_(agent="two").resume() is None
    open_(agent="one").checkpoint(work, session_id=saved.session_id, hand_over=True)
    assert open_(agent="two").resume(saved.session_id).worklog == work


def test_errors_are_the_same_on_both(open_):
    memory = open_(agent="two")
    open_(agent="one").checkpoint(Worklog(goal="Mine."), session_id="s")
    for error, call in [
        (NotFound, lambda: memory.feedback("m0", "helped")),
        (NotFound, lambda: memory.resume("s")),
        (Forbidden, lambda: memory.checkpoint(Worklog(goal="Also mine."), session_id="s")),
        (BadInput, lambda: memory.feedback("m0", "great")),
        (BadInput, lambda: memory.recall(budget=-1)),
        (BadInput, lambda: memory.remember(" ")),
        (BadInput, lambda: memory.dream([])),
        (BadInput, lambda: memory.dream("User: hello")),
        (BadInput, lambda: memory.dream([{"colour": "red"}])),
        (BadInput, lambda: memory.dream(MESSAGES, session_id="")),
    ]:
        with pytest.raises(error):
            call()


def test_a_models_failure_is_raised_and_the_session_kept(model, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.queue.append(Raw(401, body={"error": {"message": "bad key"}}))
    with Dreaming("demo", home=tmp_path) as memory:
        with pytest.raises(ModelError):
            memory.dream(MESSAGES)
        assert memory.dream(MESSAGES).status == "dreamed"


def test_importing_the_package_loads_nothing_else():
    code = "import sys; known = set(sys.modules); import dreaming; print(*set(sys.modules) - known)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["dreaming"]
    assert [getattr(dreaming, name).__name__ for name in dreaming.__all__] == dreaming.__all__


def test_the_example_agent_learns_from_its_first_session():
    example = Path(__file__).parents[2] / "examples" / "agent.py"
    output = subprocess.check_output([sys.executable, example], env=clean_environment(), text=True)
    monday, tuesday = output.split("Session tuesday")
    assert "`npm install`" in monday
    assert "`pnpm install`" in tuesday and "`npm install`" not in tuesday
