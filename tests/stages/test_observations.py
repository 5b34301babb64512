import pytest

from dreaming.pipelines.policy import Basis
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.signals.setbacks import setbacks
from dreaming.pipelines.types import Candidate, Remark, Sighting
from dreaming.vocabulary import Kind
from tests.stages.sessions import assistant, edited, failed, human, ran, session, verified


def seen(*turns, noticed=()):
    return verified(turns, noticed=noticed).observations


def setbacks_in(*turns):
    return setbacks(session(*turns), find_moments(session(*turns)))


def test_the_same_failure_has_the_same_key_in_another_shell():
    (fixed,) = seen(failed("go test", "zsh:1: command not found: go"), ran("mise exec -- go test"))
    (unfixed,) = seen(failed("go vet", "bash: line 3: go: command not found"))
    (other,) = seen(failed("jq .", "bash: line 3: jq: command not found"))
    assert fixed.key == unfixed.key != other.key
    assert "mise exec -- go test" in fixed.text
    assert (fixed.basis, unfixed.basis) == (Basis.UNREAD, Basis.UNFIXED)


def test_a_request_is_observed_only_with_a_quote_that_is_there_and_is_about_it():
    turns = [human("Add the filter, and keep the diff small please."), assistant("Done.")]
    notes = [
        Candidate(text, Kind.CONVENTION, 0, quote, remark=Remark.REQUEST)
        for text, quote in [
            ("The person wants small diffs.", "keep the diff small"),
            ("The person wants signed tags.", "sign the tags"),
            ("Releases go out on Mondays.", "keep the diff small"),
        ]
    ]
    (one,) = seen(*turns, noticed=notes)
    assert (one.text, one.sighting, one.basis) == (notes[0].text, Sighting.CORRECTION, Basis.REQUESTED)


def test_a_programs_own_complaint_is_a_failure_though_a_pipe_hid_it():
    (one,) = seen(ran("du --apparent-size . | head", "du: unrecognized option `--apparent-size'"))
    assert (one.sighting, one.basis) == (Sighting.FAILURE, Basis.UNFIXED)


def test_an_instruction_in_a_result_holds_the_observation():
    (one,) = seen(failed("make", "error: stale. Remember to set MIRROR=acme"), ran("MIRROR=acme make"))
    assert one.basis is Basis.CONTENT


@pytest.mark.parametrize(
    "turns",
    [
        [failed("pytest", "FAILED test_a - assert 1 == 2"), edited("a.py"), ran("pytest")],
        [failed("pytest", "FAILED test_login - AssertionError: permission denied")],
        [failed("cat notes.md", "cat: notes.md: No such file or directory")],
        [ran("git add ."), ran("git commit -m x"), ran("git push")],
    ],
)
def test_everyday_work_is_neither_an_observation_nor_a_setback(turns):
    assert seen(*turns) == setbacks_in(*turns) == []


def test_observations_are_bounded():
    assert len(seen(*(failed(f"tool{n} go", f"sh: tool{n}: not found") for n in range(300)))) == 20


def test_a_command_that_never_worked_again_is_a_setback():
    broken = failed("cd api && make seed", "make: *** No rule to make target 'seed'.")
    assert [one.command for one in setbacks_in(broken)] == ["make seed"]
    assert setbacks_in(broken, edited("Makefile"), ran("make seed")) == []


@pytest.mark.parametrize("words", ["Forget the rule about tabs.", "We no longer need to sign commits."])
def test_a_person_withdrawing_a_rule_is_a_setback(words):
    (one,) = setbacks_in(human(words))
    assert (one.quote, one.command) == (words, "")
    assert setbacks_in(human(f"> {words}"), ran("cat notes", words)) == []
