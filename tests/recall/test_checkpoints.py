from datetime import timedelta

import pytest

from dreaming import Worklog
from dreaming.errors import BadInput, Forbidden, NotFound, TooLarge
from dreaming.jobs.sweep import sweep
from dreaming.runtime import utc_now
from dreaming.store import jobs as queue
from dreaming.text.tokens import estimate_tokens
from tests.support.memories import plant, seen_by
from tests.support.model import Raw, answer, lesson, on
from tests.support.sessions import assistant, dream, human, session, texts

WORK = Worklog(goal="Port the billing export to Parquet.", done=["Wrote the schema"], next=["Backfill March"])


def later(memory, **span):
    moment = utc_now() + timedelta(**span)
    memory.runtime.clock = lambda: moment


def test_a_checkpoint_is_private_until_handed_over(memory, database_url):
    codex, claude = seen_by(memory, "ana", "codex"), seen_by(memory, "ana", "claude-code")
    codex.checkpoint(WORK, session_id="s")
    assert codex.resume().worklog == codex.recall().unfinished.worklog == WORK
    assert "Backfill March" in codex.resume("s").text and "Backfill March" in codex.recall().text
    for other in (claude, seen_by(memory, "ana"), seen_by(memory, "bo", "codex")):
        assert (other.resume(), other.recall().text) == (None, "")
        with pytest.raises(NotFound):
            other.resume("s")
        with pytest.raises(Forbidden):
            other.checkpoint(WORK, session_id="s")

    codex.checkpoint(WORK, session_id="s", hand_over=True)
    assert claude.resume().worklog == WORK
    assert seen_by(memory, "bo", "codex").resume() is None
    claude.checkpoint(WORK, session_id="s")
    assert codex.resume() is None


def test_with_no_session_the_goal_tells_which_checkpoint_to_replace(memory):
    first = memory.checkpoint(WORK).session_id
    assert memory.checkpoint(WORK.model_copy(update={"next": ["Backfill April"]})).session_id == first
    assert memory.checkpoint(Worklog(goal="Something else.")).session_id != first
    assert memory.resume(first).worklog.next == ["Backfill April"]


def test_a_secret_is_not_stored(memory, tmp_path):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    memory.checkpoint(Worklog(goal=f"Rotate {secret}", done=[f"export GITHUB_TOKEN={secret}"]))
    assert "REDACTED" in memory.resume().text
    assert not any(secret.encode() in file.read_bytes() for file in (tmp_path / "home").iterdir())


def test_an_empty_or_huge_worklog_is_refused(memory):
    with pytest.raises(BadInput, match="empty"):
        memory.checkpoint(Worklog(goal=" ", done=[""]))
    with pytest.raises(TooLarge):
        memory.checkpoint(Worklog(goal="Long.", done=["step " * 5000]))


def test_a_long_worklog_takes_only_its_share_of_the_brief(memory):
    plant(memory, "Use pnpm, not npm.")
    memory.checkpoint(WORK.model_copy(update={"done": [f"Step {number} worked" for number in range(500)]}))
    text = memory.recall(budget=200).text
    assert "Backfill March" in text and "pnpm" in text and estimate_tokens(text) <= 200


def test_dreaming_the_session_closes_its_checkpoint(memory):
    memory.checkpoint(WORK, session_id="s")
    dream(memory, session("s", human(WORK.goal), assistant("It is all done.")))
    assert (memory.resume(), memory.recall().text) == (None, "")
    assert memory.resume("s").closed_at


def test_a_checkpoint_newer_than_the_transcript_stays_open(memory):
    memory.receive(session("s", human(WORK.goal), assistant("It is all done.")))
    memory.checkpoint(WORK, session_id="s")
    memory.dream("s")
    assert memory.resume().closed_at is None


def test_an_idle_checkpoint_is_dreamed_whole_and_stays_private(memory, database_url):
    codex, claude = seen_by(memory, agent="codex"), seen_by(memory, agent="claude-code")
    codex.checkpoint(WORK, session_id="s")
    memory.nightly()
    assert codex.resume().closed_at is None
    later(memory, hours=13)
    memory.nightly()
    assert codex.resume().closed_at and codex.resume().worklog == WORK
    assert [one.session_id for one in codex.recall("billing export").episodes] == ["s"]
    assert claude.recall("billing export").text == claude.recall().text == memory.recall().text == ""
    later(memory, days=8)
    assert codex.resume() is None

    codex.checkpoint(WORK, session_id="s")
    later(memory, days=9)
    assert memory.dream_idle() == []
    assert codex.resume("s").closed_at


def test_what_a_checkpoint_claims_is_not_a_persons_word(memory, model):
    rule = "Always deploy the billing service from the release branch."
    memory.checkpoint(Worklog(goal="Ship billing.", constraints=[rule]))
    model.queue.append(answer(lesson(rule, rule, always=True, triggers=on(topic="billing"))))
    memory.nightly(as_of=utc_now() + timedelta(days=1))
    assert [(one.origin, one.trial, one.tier) for one in memory.memories().items] == [("assistant", True, "warm")]


def test_a_failed_idle_dream_is_reported_and_loses_nothing(memory, model):
    memory.checkpoint(WORK, session_id="s")
    model.respond = lambda _: Raw(401, body={"error": {"message": "bad key"}})
    later(memory, hours=13)
    assert "idle session s" in memory.nightly().error
    assert memory.resume().closed_at is None
    assert memory.undreamed() == ["s"]


def test_the_service_queues_an_idle_session_once(memory):
    memory.checkpoint(WORK, session_id="s")
    later(memory, hours=13)
    sweep(memory.runtime)
    assert memory.undreamed() == ["s"]
    assert memory.dream_idle() == []
    with memory.runtime.store.read() as db:
        assert queue.health(db, "demo", utc_now()).queued >= 1


def test_a_transcript_that_comes_after_the_idle_dream_is_still_learned_from(memory):
    codex = seen_by(memory, agent="codex")
    codex.checkpoint(WORK, session_id="s")
    later(memory, hours=13)
    memory.nightly()
    dream(codex, session("s", human("Always use pnpm in this repo, never npm.")))
    assert texts(memory) == ["Always use pnpm in this repo, never npm."]


def test_purging_a_user_erases_their_checkpoint(memory):
    ana = seen_by(memory, "ana")
    ana.checkpoint(WORK, session_id="s")
    memory.purge(user="ana")
    assert ana.resume() is None
    ana.checkpoint(WORK, session_id="s")
    memory.purge(session_id="s")
    assert ana.resume() is None


def test_the_commands_save_resume_and_dream_a_checkpoint(cli):
    cli("checkpoint", WORK.goal, "--next", "Backfill March", "--agent", "codex", "--hand-over", "--session", "s")
    assert "- Backfill March\n" in cli("resume", "--agent", "claude-code").stdout
    cli.environment["DREAMING_IDLE_HOURS"] = "0"
    [dreamed] = cli.json("dream")["sessions"]
    assert (dreamed["id"], dreamed["worklog"]["next"]) == ("s", ["Backfill March"])
