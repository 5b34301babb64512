"""One trouble that was learned in several wordings ends as one memory."""

import pytest

from tests.support.memories import seen_by
from tests.support.model import lesson, on
from tests.support.sessions import dream, human, session, shell, texts

ERROR = "ssl: certificate verify failed"
PIP = "pip fails behind the proxy, so add `--cert ca.pem`."
CONDA = "conda fails behind the proxy, so add `--cert my.pem`."
BOTH = "pip and conda fail behind the proxy, so add `--cert`."


def meet(memory, model, day, text, command, fix, error=ERROR):
    triggers = on(error=error, topic=command)
    model.lessons = [lesson(text, error, 1, "pitfall", whom="person", triggers=triggers)]
    turns = human("Install it."), shell(f"{command} install x", error, True), shell(f"{command} install x {fix}", "ok")
    return dream(memory, session(f"s{day}", *turns, day=day)).changes[0].memory_id


def night(memory, model, text=BOTH):
    model.relation, model.groups = "distinct", [{"about": "proxy", "text": text, "kind": "pitfall"}]
    return memory.nightly()


def test_they_become_one_with_all_the_evidence_and_triggers_and_that_can_be_undone(memory, model, database_url):
    meet(seen_by(memory, "ana"), model, 0, PIP, "pip", "--cert ca.pem")
    meet(seen_by(memory, "ben"), model, 1, CONDA, "conda", "--cert my.pem")
    run = night(memory, model)
    [one] = memory.memories().items
    assert (one.text, one.user, one.support, one.tier) == (BOTH, None, 2, "hot")
    assert {trigger.text for trigger in one.triggers} == {ERROR, "pip", "conda"}
    memory.undo(run.run_id)
    assert sorted(texts(memory)) == [CONDA, PIP]


@pytest.mark.parametrize(
    ("text", "fix", "error"),
    [
        ("At the proxy pip cannot verify the certificate, so add `--retries 9`.", "--retries 9", ERROR),
        ("The proxy has no space left, so add `--prefix big`.", "--prefix big", "error: no space left on device"),
    ],
)
def test_another_number_or_another_trouble_stays(memory, model, text, fix, error):
    first = "pip fails to verify behind the proxy, so add `--retries 3`."
    meet(memory, model, 0, first, "pip", "--retries 3")
    model.relation = "distinct"
    meet(memory, model, 1, text, "pip", fix, error)
    night(memory, model, "")
    assert sorted(texts(memory)) == sorted([first, text])


def test_what_a_person_worded_stays(memory, model):
    theirs = "conda needs `--cert my.pem` behind our proxy."
    meet(memory, model, 0, PIP, "pip", "--cert ca.pem")
    memory.edit(meet(memory, model, 1, CONDA, "conda", "--cert my.pem"), theirs)
    night(memory, model)
    assert theirs in texts(memory)
