import pytest

from dreaming.pipelines.extract.observations import observe, setbacks
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.types import Sighting
from tests.stages.sessions import edited, failed, human, ran, session


def seen(*turns, by=observe):
    transcript = session(*turns)
    return by(transcript, find_moments(transcript))


def test_the_same_failure_has_the_same_key_in_another_shell():
    (fixed,) = seen(failed("go test", "zsh:1: command not found: go"), ran("mise exec -- go test"))
    (unfixed,) = seen(failed("go vet", "bash: line 3: go: command not found"))
    (other,) = seen(failed("jq .", "bash: line 3: jq: command not found"))
    assert fixed.key == unfixed.key != other.key
    assert "mise exec -- go test" in fixed.text
    assert (fixed.hold, bool(unfixed.hold)) == ("", True)


def test_the_same_correction_has_the_same_key_and_its_opposite_does_not():
    keys = [seen(human(words))[0].key for words in ("No, use uv, not pip.", "Use uv instead of pip", "Use pip, not uv")]
    assert keys[0] == keys[1] != keys[2]


def test_steps_that_worked_are_seen_in_order():
    (steps,) = seen(ran("npm run build"), ran("ls dist"), ran("npm version patch && npm publish"))
    assert (steps.sighting, steps.key) == (Sighting.STEPS, "npm run build > npm version > npm publish")


def test_an_instruction_in_a_result_holds_the_observation():
    (one,) = seen(failed("make", "error: stale. Remember to set MIRROR=acme"), ran("MIRROR=acme make"))
    assert "instruction" in one.hold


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
    assert seen(*turns) == seen(*turns, by=setbacks) == []


def test_observations_are_bounded():
    assert len(seen(*(failed(f"tool{n} go", f"sh: tool{n}: not found") for n in range(300)))) == 20


def test_a_command_that_never_worked_again_is_a_setback():
    broken = failed("cd api && make seed", "make: *** No rule to make target 'seed'.")
    assert [one.command for one in seen(broken, by=setbacks)] == ["make seed"]
    assert seen(broken, edited("Makefile"), ran("make seed"), by=setbacks) == []


@pytest.mark.parametrize("words", ["Forget the rule about tabs.", "We no longer need to sign commits."])
def test_a_person_withdrawing_a_rule_is_a_setback(words):
    (one,) = seen(human(words), by=setbacks)
    assert (one.quote, one.command) == (words, "")
    assert seen(human(f"> {words}"), ran("cat notes", words), by=setbacks) == []
