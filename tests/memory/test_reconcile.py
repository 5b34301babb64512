import pytest

from dreaming.store.tables.memory import MemoryRow
from tests.support.command import Command
from tests.support.model import error, lesson, pairs_in
from tests.support.sessions import dream, human, session, texts

TABS, SPACES = "Indent with tabs, not spaces.", "Indent with spaces, not tabs."


def say(memory, model, name, text, day=0):
    model.lessons = [lesson(text, text)]
    return dream(memory, session(name, human(text), day=day))


def test_a_repeat_reinforces_and_a_refinement_keeps_the_evidence(memory, model, database_url):
    say(memory, model, "a", "Always run the payment tests serially.")
    assert memory.remember("always run the payment tests serially").op == "reinforce"
    longer = "Always run the payment tests serially, because they share one account."
    assert [one.op for one in say(memory, model, "b", longer, day=1).changes] == ["refine"]
    assert [(one.text, one.support) for one in memory.memories().items] == [(longer, 3)]


@pytest.mark.parametrize("relation", ["duplicate", "refines"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The weekly review is in room 101.", "The weekly review is in room 102."),
        ("Dana approves the invoices.", "Priya approves the invoices."),
        ("Logs are written to /var/log/app.", "Logs are written to /srv/log/app."),
        ("会议室在三楼。", "会议室在五楼。"),
        ("发布前先备份数据库。", "午饭后要给客户回电话。"),
    ],
)
def test_wrong_merge_is_vetoed_whatever_the_model_says(memory, model, relation, old, new):
    model.relation = relation
    memory.remember(old)
    memory.remember(new)
    memory.nightly()
    assert texts(memory) == [old, new]


def test_the_model_settles_a_paraphrase_in_one_call(memory, model):
    model.relation = "duplicate"
    first = memory.remember("Write commit subjects in the imperative mood.")
    second = memory.remember("The subject line of a commit should be an imperative.")
    assert (second.op, second.targets) == ("reinforce", [first.memory_id])
    assert [len(pairs_in(one)) for one in model.requests] == [1]


def test_a_failing_judge_loses_no_words_and_says_so(memory, model, caplog):
    memory.remember("The cache holds 200 entries.")
    model.queue = [error(401)]
    assert memory.remember("The cache holds 500 entries.").state == "applied"
    assert "not judged" in caplog.text


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_conflict_kept_the_newer_statement_wins_whichever_arrives_first(memory, model, order):
    for day in order:
        say(memory, model, f"s{day}", "Always " + (TABS, SPACES)[day].lower(), day)
    statuses = {one.text: one.status for one in memory.memories(everything=True).items}
    assert statuses == {"Always " + TABS.lower(): "superseded", "Always " + SPACES.lower(): "active"}


def test_an_old_session_that_contradicts_a_pinned_entry_is_put_to_a_person(memory, model):
    pinned = memory.remember("Always " + TABS.lower(), pin=True)
    [change] = say(memory, model, "s", "Always " + SPACES.lower()).changes
    assert (change.op, change.state, texts(memory)) == ("supersede", "pending", [pinned.text])


def test_a_person_can_change_their_mind_back(memory):
    for text in (TABS, SPACES, TABS):
        memory.remember(text)
    assert texts(memory) == [TABS]


def test_in_doubt_both_stay_and_a_person_is_asked_once(memory):
    old = memory.remember("The cache holds 200 entries.")
    new = memory.remember("The cache holds 500 entries.")
    memory.nightly()
    [asked] = memory.proposals().items
    assert (new.targets, asked.op, len(texts(memory))) == ([old.memory_id], "supersede", 2)
    memory.decide(asked.id, "approve")
    assert texts(memory) == [new.text]


def test_a_pinned_entry_and_a_safety_rule_wait_for_a_person(memory):
    kept = [memory.remember(TABS, pin=True).text, memory.remember("Never force-push to main.").text]
    assert [memory.remember(text).state for text in (SPACES, "You may force-push to main.")] == ["pending"] * 2
    assert texts(memory) == kept


@pytest.mark.parametrize("how", ["rejected", "forgotten"])
def test_rejected_back_again_holds_against_rewording_but_not_against_remember(open_memory, model, how):
    memory = open_memory(policy="review" if how == "rejected" else "auto")
    first = memory.remember("Always squash commits when merging a pull request.")
    memory.decide(first.id, "reject") if how == "rejected" else memory.mark(first.memory_id, "forget")
    memory = open_memory()
    again = say(memory, model, "s", "When a pull request is merged, its commits must always be squashed.")
    assert (again.changes, [one.memory_id for one in again.dropped]) == ([], [first.memory_id])
    assert memory.remember(first.text).state == "applied"


def test_one_users_preference_does_not_overturn_anothers(open_memory):
    open_memory(user="ana").remember(TABS, personal=True)
    change = open_memory(user="ben").remember(SPACES, personal=True)
    assert (change.op, change.targets) == ("add", [])


def test_without_the_embedding_model_text_matching_carries_on_and_vectors_come_later(memory, tmp_path):
    cli = Command(tmp_path)
    cli.environment |= {"FASTEMBED_CACHE_PATH": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    assert "embedding model" in cli("remember", TABS).stderr
    assert cli.json("remember", TABS.lower())["op"] == "reinforce"

    def vectors():
        with memory.runtime.store.read() as db:
            return [entry.vector is not None for entry in db.query(MemoryRow)]

    assert vectors() == [False]
    memory.nightly()
    assert vectors() == [True]
