import json
from contextlib import closing

from dreaming.evaluation.answers import Recorder
from dreaming.evaluation.backtest import Replay
from dreaming.evaluation.scratch import Scratch
from dreaming.settings import Settings
from tests.support.model import error

RULE = [("user", "From now on, always write dates in ISO 8601."), ("assistant", "I will.")]
BROKEN = ("cargo build", "Exit code 1\nThe PROJ_DIR environment variable is not set")
FIXED = [("user", "Build it."), BROKEN, ("PROJ_DIR=/opt/proj cargo build", "Finished")]


def messages(turns):
    for number, (who, text) in enumerate(turns):
        if who in ("user", "assistant"):
            yield {"role": who, "content": text}
        else:
            call = {"id": str(number), "function": {"name": "bash", "arguments": json.dumps({"command": who})}}
            yield {"role": "assistant", "tool_calls": [call]}
            yield {"role": "tool", "tool_call_id": str(number), "content": text}


def save(folder, name, day, turns, until=None, cwd="/made-up/maps"):
    """The turns are a minute apart on that day of March; with `until`, the session goes on to a later day."""
    said = list(messages(turns))
    for minute, message in enumerate(said if day else ()):
        message["timestamp"] = f"2026-03-{day:02}T09:{minute:02}:00Z"
    if until:
        said.append({"role": "assistant", "content": "Done.", "timestamp": f"2026-03-{until:02}T18:00:00Z"})
    (folder / f"{name}.json").write_text(json.dumps({"session_id": name, "cwd": cwd, "messages": said}))


def replay(folder, chat=None):
    with closing(Scratch(Settings(), chat)) as scratch:
        return Replay(scratch, None, lambda _: None).run([folder])


def known(result):
    return [(one.evidence.session_id, one.known and one.known.evidence.session_id) for one in result.troubles]


def test_a_later_correction_is_known_from_the_earlier_whatever_the_order_of_files(tmp_path):
    save(tmp_path, "a-later", 9, RULE)
    save(tmp_path, "b-earlier", 2, RULE)
    result = replay(tmp_path)
    assert known(result) == [("b-earlier", None), ("a-later", "b-earlier")]
    lesson = result.troubles[1].known
    assert (lesson.state, lesson.evidence.at.day, result.nights) == ("active", 2, 1)


def test_a_failure_is_known_as_it_stood_then_and_another_failure_is_not(tmp_path):
    save(tmp_path, "first", 2, FIXED)
    save(tmp_path, "again", 3, FIXED)
    save(tmp_path, "other", 4, [("user", "Build it."), ("cargo build", "Exit code 1\nno space left on device")])
    save(tmp_path, "third", 5, [("user", "Build it."), BROKEN])
    result = replay(tmp_path)
    assert known(result) == [("first", None), ("again", None), ("other", None), ("third", "first")]
    assert [one.repeated for one in result.troubles] == [False, True, False, True]


def test_a_repeat_is_forewarned_only_if_the_agent_was_told_before_it(tmp_path):
    """A reminder on the error comes with the failure. Once two sessions have shown it, the fix is in the brief."""
    for day in range(2, 6):
        save(tmp_path, f"fix{day}", day, FIXED)
    save(tmp_path, "rule", 7, RULE)
    save(tmp_path, "rule-again", 8, RULE)
    result = replay(tmp_path)
    assert [one.forewarned for one in result.troubles] == [False, False, True, True, False, True]
    assert (result.forewarned, result.repeats) == (3, 4)


def test_a_fork_and_a_copy_do_not_count(tmp_path):
    save(tmp_path, "parent", 2, RULE)
    save(tmp_path, "fork", 2, RULE, until=6)
    save(tmp_path, "untimed", None, FIXED)
    save(tmp_path, "untimed-copy", None, FIXED)
    result = replay(tmp_path)
    assert (result.sessions, [one.repeated for one in result.troubles]) == (4, [False, False])


def test_a_session_teaches_only_once_it_has_ended(tmp_path):
    save(tmp_path, "long", 2, RULE, until=4)
    save(tmp_path, "beside", 3, RULE, until=5)
    assert [(one.repeated, one.known) for one in replay(tmp_path).troubles] == [(False, None), (True, None)]


def test_neither_the_opposite_rule_nor_another_project_counts_as_known(tmp_path):
    save(tmp_path, "first", 2, [("user", "Always use pnpm, never npm."), RULE[1]])
    save(tmp_path, "elsewhere", 3, [("user", "Always use pnpm, never npm."), RULE[1]], cwd="/made-up/shop")
    save(tmp_path, "reversed", 4, [("user", "Always use npm, never pnpm."), RULE[1]])
    assert [one.known for one in replay(tmp_path).troubles] == [None] * 3


def test_a_session_that_the_model_failed_on_is_reported(tmp_path, model):
    save(tmp_path, "first", 2, RULE)
    model.queue = [error(401)]
    [failed] = replay(tmp_path, Recorder(Settings(base_url=model.url), None)).failed
    assert (failed.case, "401" in failed.error) == ("first", True)


def test_the_command_shows_the_earlier_lesson_and_goes_on_past_a_bad_file(cli):
    save(cli.cwd, "first", 2, RULE)
    save(cli.cwd, "again", 9, RULE)
    shown = cli("backtest", ".", "gone.jsonl", exit=1).stdout
    assert "Known since 2026-03-02, active: " in shown
    assert "gone.jsonl" in shown
    assert not cli.home.exists()
    assert "gone.jsonl" in cli("backtest", "gone.jsonl", exit=2).stderr
