"""A learned stop is armed by how its commands have fared, and by nothing that the model says."""

import pytest

from dreaming.transcripts.draft import REFUSED
from tests.support.model import lesson, on
from tests.support.sessions import dream, human, injected, session, shell

FIX, ERROR = "This sed has no -z, so use `gsed -z`.", "sed: illegal option -- z"
FAILS, HIDDEN = shell("sed -z p a", ERROR, failed=True), shell("sed -z p a | wc", ERROR)
OTHERWISE, WORKS = shell("sed -z p b", "sed: b: No such file", failed=True), shell("PATH=gnu sed -z p a", "ok")


def learn(memory, model, *earlier):
    for day, turns in enumerate(earlier):
        dream(memory, session(f"old{day}", human("Look."), *turns, day=day))
    model.lessons = [lesson(FIX, ERROR, 1, "pitfall", triggers=on(error="illegal option -- z", command="sed -z"))]
    dream(memory, session("s", human("Join the lines."), FAILS, shell("gsed -z p a", "ok"), day=len(earlier)))
    model.lessons = []


def stops(memory, name="next"):
    return memory.remind("command", "cd x && sed -z p c", session_id=name).stop


@pytest.mark.parametrize(
    ("earlier", "armed"),
    [
        ([], True),
        ([[FAILS, WORKS, WORKS, WORKS]], True),
        ([[HIDDEN], [HIDDEN]], True),
        ([[WORKS, FAILS, FAILS, FAILS]], False),
        ([[OTHERWISE], [OTHERWISE]], False),
    ],
)
def test_it_is_armed_if_most_sessions_first_such_command_met_its_error(memory, model, earlier, armed):
    learn(memory, model, *earlier)
    assert stops(memory) is armed


@pytest.mark.parametrize(("refused", "stays"), [("sed -z p a", True), ("PATH=gnu sed -z p a", False)])
def test_a_stop_stays_while_it_is_heeded_and_goes_when_the_same_call_works(memory, model, refused, stays):
    learn(memory, model)
    for day in (1, 2):
        assert stops(memory, f"s{day}")
        dream(memory, session(f"s{day}", human("Again."), injected(f"$ {refused}\n{REFUSED}"), WORKS, day=day))
    memory.nightly()
    assert stops(memory) is stays
