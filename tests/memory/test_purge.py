import pytest
from sqlalchemy import select

from dreaming.errors import NotFound
from dreaming.store.tables import TABLES
from tests.support.model import lesson
from tests.support.sessions import dream, human, session, texts

SHARED = "Always run the payment tests serially."
PRIVATE = "Always run the payment tests serially, because Zanzibar shares one account."
OWN = "Never deploy the Zanzibar service on Fridays."
pytestmark = pytest.mark.usefixtures("database_url")


def rows(memory):
    with memory.runtime.store.read() as db:
        return str([db.execute(select(table)).all() for table in TABLES])


@pytest.fixture
def memory(open_memory, model):
    model.lessons = [
        lesson(SHARED, SHARED),
        lesson(PRIVATE, PRIVATE),
        lesson(OWN, OWN),
        lesson("Zanzibar needs `make 42`.", OWN),
    ]
    dream(open_memory(user="ben"), session("kept", human(SHARED)))
    dream(open_memory(user="anastasia"), session("doomed", human(PRIVATE), human(OWN), day=1))
    memory = open_memory()
    assert texts(memory) == [PRIVATE, OWN]
    return memory


@pytest.mark.parametrize("what", [{"session_id": "doomed"}, {"user": "anastasia"}])
def test_purge_erases_every_trace_and_brings_back_what_was_replaced(memory, tmp_path, what):
    memory.remember("Tag releases from main.")
    purged = memory.purge(**what)
    assert (purged.sessions, purged.entries, [one.op for one in purged.changes]) == (1, 2, ["restore"])
    assert texts(memory) == [SHARED, "Tag releases from main."]
    assert not [word for word in ("Zanzibar", "doomed", "anastasia") if word in rows(memory)]
    assert not any(b"Zanzibar" in file.read_bytes() for file in tmp_path.glob("store.db*"))
    assert memory.remember(OWN).targets == []


def test_an_entry_with_other_evidence_stays_with_less_support(memory):
    dream(memory, session("third", human(OWN), day=2))
    memory.purge(session_id="doomed")
    [entry] = [one for one in memory.memories().items if one.text == OWN]
    assert (entry.support, [one.session_id for one in entry.evidence]) == (1, ["third"])


def test_purging_a_project_leaves_the_others(memory, open_memory):
    other = open_memory("other")
    other.remember("Tag releases from main.")
    memory.purge()
    assert "demo" not in rows(memory)
    assert texts(other) == ["Tag releases from main."]


def test_purging_what_is_not_there_says_so(memory):
    with pytest.raises(NotFound, match="nobody"):
        memory.purge(user="nobody")
