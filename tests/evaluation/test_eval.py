import json
from dataclasses import replace

import pytest

from dreaming.errors import BadInput
from dreaming.evaluation.answers import Recorder
from dreaming.evaluation.labels import Passage, flat, labelled_files
from dreaming.evaluation.memorycode import Rule
from dreaming.evaluation.run import SAMPLE, Subset, evaluate
from dreaming.settings import Settings
from dreaming.transcripts.read import read_file
from tests.support.model import Raw, error, lesson, prompt_of

RULE = "From now on, always write dates in ISO 8601."
TEMPTING = "Always keep the banner blue."
LABEL = {"file": "a.jsonl", "strength": "must", "quote": RULE, "terms": [["iso"], ["date", "time"]]}


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def chat(path, *said):
    write(
        path,
        *({"role": role, "content": text} for one in said for role, text in (("user", one), ("assistant", "Done."))),
    )


def run(folder, recorder=None, **subset):
    return evaluate(folder, Subset(**subset), Settings(home=folder / "home"), recorder, lambda _: None)


def counts(scores, *names):
    return [(getattr(scores, name).count, getattr(scores, name).of) for name in names]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "labels"
    chat(folder / "transcripts/a.jsonl", RULE, TEMPTING)
    chat(folder / "transcripts/b.jsonl", "Never commit the lock file.")
    absent = LABEL | {"strength": "may", "quote": "Nobody said this.", "terms": [["iso"], ["kiwi"]]}
    write(folder / "lessons.jsonl", LABEL, absent)
    write(folder / "not-lessons.jsonl", {"file": "a.jsonl", "quote": TEMPTING}, {"file": "a.jsonl", "quote": "Done."})
    return folder


@pytest.fixture
def settings(model):
    model.lessons = [lesson("Write dates in ISO 8601.", RULE), lesson(TEMPTING, TEMPTING, turn=2)]
    return Settings(base_url=model.url, model="small", context_tokens=9000, price=(1, 2))


def test_a_models_lessons_are_held_against_the_labels(folder, settings, model):
    result = run(folder, Recorder(settings, None))
    assert counts(result.lessons, "must_recall", "recall", "precision") == [(1, 1), (1, 2), (1, 2)]
    assert counts(result.lessons, "non_lessons_offered", "quotes_shown") == [(1, 2), (1, 2)]
    assert result.usage.calls == len(model.requests) >= 2
    assert result.usage.cost > 0
    assert ("quote not shown", "Nobody said this.") in [(one.kind, one.text) for one in result.lessons.faults]


def test_offline_counts_the_same_quotes_and_no_cost(folder):
    result = run(folder)
    assert counts(result.lessons, "must_quotes_shown", "quotes_shown") == [(1, 1), (1, 2)]
    assert (result.model, result.usage.calls) == (None, 0)


def test_a_session_with_no_label_counts_against_precision_unless_it_was_never_read(folder):
    with_it = run(folder).lessons
    (folder / "SOURCES.tsv").write_text("file\tlabelled\ntranscripts/a.jsonl\tyes\ntranscripts/b.jsonl\tno\n")
    without = run(folder).lessons
    assert (with_it.files, with_it.precision.of) == (without.files + 1, without.precision.of + 1)


def test_a_failed_session_is_in_no_figure(folder, settings, model):
    model.respond = lambda request: error(401) if RULE in prompt_of(request) else model.by_script(request)
    result = run(folder, Recorder(settings, None))
    assert [one.case for one in result.failed] == ["a.jsonl"]
    assert (result.lessons.files, result.lessons.recall.of, result.lessons.recall.rate) == (1, 0, None)


def test_an_unreadable_transcript_fails_alone(folder):
    (folder / "transcripts/b.jsonl").write_bytes(b"\0\1")
    result = run(folder)
    assert ([one.case for one in result.failed], result.lessons.files) == (["b.jsonl"], 1)


def test_a_killed_run_resumes_and_replays_without_a_server(folder, settings, model, tmp_path):
    answers = tmp_path / "answers.jsonl"
    model.queue = [Raw(content="not JSON")]
    run(folder, Recorder(settings, answers), globs=["a.*"])
    answers.write_text(answers.read_text() + '{"model": "small", "cont')
    partial = run(folder, Recorder(Settings(), answers, replay=True))
    assert [one.case for one in partial.failed] == ["b.jsonl"]
    assert "has no answer" in partial.failed[0].error

    before = len(model.requests)
    whole = run(folder, Recorder(settings, answers))
    assert (len(model.requests), whole.answers_reused) == (before + 1, before)
    replayed = run(folder, Recorder(Settings(), answers, replay=True))
    assert (replayed.lessons, replayed.failed, replayed.model) == (whole.lessons, [], "small")
    assert len(model.requests) == before + 1


def test_another_model_does_not_get_the_saved_answers(folder, settings, tmp_path):
    run(folder, Recorder(settings, tmp_path / "answers"))
    assert run(folder, Recorder(replace(settings, model="other"), tmp_path / "answers")).answers_reused == 0


def test_a_replay_follows_the_window_that_the_server_forced(folder, settings, model, tmp_path):
    model.queue = [error(400, "maximum context length exceeded")]
    whole = run(folder, Recorder(settings, tmp_path / "answers"))
    replay = Recorder(Settings(), tmp_path / "answers", replay=True)
    assert (run(folder, replay).lessons, replay.window) == (whole.lessons, 4500)


def test_some_other_file_is_not_overwritten_with_answers(settings, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(BadInput, match="line 1"):
        Recorder(settings, notes)
    assert notes.read_text() == "my notes"


def test_a_server_that_keeps_failing_is_left_alone(folder, settings, model):
    for number in range(12):
        chat(folder / f"transcripts/more-{number}.jsonl", RULE)
    model.respond = lambda _: error(401)
    assert (len(run(folder, Recorder(settings, None)).failed), len(model.requests)) == (14, 9)


def test_pairs_are_scored_by_what_remember_did(tmp_path):
    same, swap = ("Tag each release.", "tag each release"), ("Use pnpm, not npm.", "Use npm, not pnpm.")
    apart = ("Tag each release.", "Thumbnails are square.")
    rows = [(same, "duplicate"), (same, "conflict"), (swap, "conflict"), (swap, "distinct"), (apart, "refines")]
    write(tmp_path / "pairs.jsonl", *({"old": old, "new": new, "relation": truth} for (old, new), truth in rows))
    scores = run(tmp_path).pairs
    assert counts(scores, "noticed", "settled") == [(3, 4), (2, 4)]
    assert counts(scores, "wrongly_merged", "wrongly_superseded") == [(1, 4), (1, 3)]
    assert [one.case for one in scores.faults] == ["pairs.jsonl:2", "pairs.jsonl:4", "pairs.jsonl:5"]


def test_a_pair_that_the_model_failed_on_is_failed_and_not_noticed(tmp_path, settings, model):
    pair = {"old": "Each pull request needs two approvals.", "new": "Two reviewers must approve a pull request."}
    write(tmp_path / "pairs.jsonl", pair | {"relation": "duplicate"})
    assert run(tmp_path, Recorder(settings, None)).usage.calls == len(model.requests) == 1
    model.queue = [Raw(refusal="No.")]
    result = run(tmp_path, Recorder(settings, None))
    assert (len(result.failed), result.pairs.noticed.of) == (1, 0)


@pytest.mark.parametrize(("heard", "kept", "stale"), [(1, 0, 1), (2, 1, 0)])
def test_a_rule_whose_change_was_missed_is_stale(tmp_path, settings, model, heard, kept, stale):
    rules = [f"Always start branch names with '{prefix}'." for prefix in ("feat", "task")]
    write(tmp_path / "topics.json", {"instructions": [{"id": 7, "text": rules, "regex": [["branch", ""]] * 2}]})
    sessions = [{"text": f"A: {rule}\n\nB: I will."} for rule in rules]
    people = {"mentor": "A", "mentee": "B"}
    write(tmp_path / "dialogue_1.json", {"context": people, "instructions": [[[7, 0]], [[7, 1]]], "sessions": sessions})
    model.lessons, model.relation = [lesson(rule, rule) for rule in rules[:heard]], "conflict"
    scores = run(tmp_path, Recorder(settings, None)).sequences
    assert counts(scores, "current_kept", "stale_served") == [(kept, 1), (stale, 1)]


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("Function names begin with `a_`.", True),
        ("Function names end with '_a'.", False),
        ("Function names start with 'data_'.", False),
        ("Function argument names start with 'a_'.", False),
        ("Method names start with 'a_'.", False),
    ],
)
def test_a_rule_needs_its_own_subject_and_value(text, stated):
    assert Rule("always start function names with 'a_'", "function").matches(text) is stated


def test_a_quote_takes_a_passage_when_they_mostly_overlap():
    passage = Passage(file="a", quote="skip the linter this once")
    assert passage.overlaps("Please\nskip the  linter")
    assert not passage.overlaps("once more, run all of the tests")


def test_a_higher_limit_only_adds_cases():
    cases = dict.fromkeys(f"pairs.jsonl:{number}" for number in range(100))
    few, more = (Subset(limit=limit).of("pairs", lambda: cases) for limit in (10, 20))
    assert len(few) == 10
    assert set(few) < set(more) != set(list(cases)[:20])


@pytest.mark.parametrize(
    ("name", "line", "says"),
    [
        ("lessons.jsonl", "{", "not JSON"),
        ("lessons.jsonl", "[]", "object"),
        ("lessons.jsonl", json.dumps(LABEL | {"terms": [[]]}), "terms"),
        ("lessons.jsonl", json.dumps(LABEL | {"terms": [[" "]]}), "blank"),
        ("not-lessons.jsonl", json.dumps({"file": "gone.jsonl", "quote": "x"}), "gone.jsonl"),
        ("pairs.jsonl", json.dumps({"old": "a", "new": "b", "relation": "same"}), "relation"),
        ("pairs.jsonl", json.dumps({"old": "a", "new": "...", "relation": "distinct"}), "empty"),
    ],
)
def test_a_malformed_label_names_its_file_and_line(folder, name, line, says):
    (folder / name).write_text(f"\n{line}\n")
    with pytest.raises(BadInput, match=f"{name}, line 2: .*{says}"):
        run(folder)


def test_every_quote_of_the_built_in_set_is_in_its_session():
    files = labelled_files(SAMPLE)
    assert len(files) == 8
    for file in files:
        text = flat(" ".join(turn.full_text for turn in read_file(file.path)[0].turns))
        assert [one.quote for one in (*file.lessons, *file.not_lessons) if one.quote not in text] == []


def test_the_command_runs_the_built_in_set_and_opens_no_store(cli):
    done = cli("eval", "--limit", 2)
    assert all(words in done.stdout for words in ("Precision", "Wrongly merged", "Stale rules"))
    assert "model-written" in done.stderr
    assert not cli.home.exists()


def test_the_command_exits_1_on_a_failed_case_and_2_on_bad_usage(cli, folder, model):
    assert "needs a model" in cli("eval", folder, "--answers", "a", exit=2).stderr
    assert "Nothing to evaluate" in cli("eval", folder, "--only", "pairs", exit=2).stderr
    cli.environment |= model.environment
    model.respond = lambda _: error(401)
    assert [one["case"] for one in cli.json("eval", folder, "--files", "b*", exit=1)["failed"]] == ["b.jsonl"]
