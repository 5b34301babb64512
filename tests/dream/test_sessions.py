import pytest
from sqlalchemy import select

from dreaming import prompts
from dreaming.errors import BadInput
from dreaming.store.tables.memory import RunRow
from dreaming.text.tokens import estimate_tokens
from dreaming.transcripts.read import read_payload
from tests.support.model import answer, lesson, on, pairs_in, prompt_of
from tests.support.sessions import assistant, dream, human, session, shell, texts

FIRST, SECOND = "Always write dates in ISO format.", "Never edit the vendor folder by hand."
SHORT = session("s", human(FIRST), assistant("Understood."))
LONG = session("s", human(FIRST), assistant("Understood."), human(SECOND))


def test_a_repeat_costs_nothing_and_a_grown_session_goes_on(memory, model, database_url):
    model.lessons = [lesson(FIRST, FIRST), lesson(SECOND, SECOND, 2)]
    statuses = [dream(memory, copy).status for copy in (SHORT, SHORT, LONG, SHORT, LONG)]
    assert statuses == ["dreamed", "skipped", "dreamed", "skipped", "skipped"]
    assert [(one.text, len(one.evidence)) for one in memory.memories().items] == [(FIRST, 1), (SECOND, 1)]
    _, later = (one for one in model.requests if not pairs_in(one))
    assert FIRST not in prompt_of(later)


def test_message_lists_are_one_session_only_when_one_begins_the_other(memory, database_url):
    def received(*said):
        [transcript] = read_payload([{"role": "user", "content": text} for text in said])
        return memory.receive(transcript)[0]

    assert received("Hello", "one") == received("Hello", "one", "two") != received("Hello", "other")


def test_what_a_later_part_reverses_does_not_survive(open_memory, model):
    memory = open_memory(context_tokens=2048)
    filler = [human(f"Now rename widget {n}, because the old name {n} confuses the support team.") for n in range(80)]
    last = "Forget what I said about dates."

    def respond(request):
        prompt = prompt_of(request).partition("<transcript>")[2]
        return answer(*[lesson(FIRST, FIRST)] * (FIRST in prompt), withdrawn=[1] * (last in prompt))

    model.respond = respond
    dreamed = dream(memory, session("s", human(FIRST), *filler, human(last)))
    assert len(model.requests) > 1
    assert all(estimate_tokens(prompt_of(one)) + one["max_tokens"] <= 2048 for one in model.requests)
    assert (texts(memory), [one.text for one in dreamed.dropped]) == ([], [FIRST])


def test_huge_input_takes_a_bounded_number_of_calls_and_says_what_was_left_out(open_memory, model):
    memory = open_memory(context_tokens=4096, job_tokens=20_000)
    turns = [human(f"Never call endpoint {n} from the browser, because it leaks region {n}.") for n in range(3000)]
    dreamed = dream(memory, session("s", *turns))
    assert (dreamed.status, len(model.requests)) == ("dreamed", 3)
    assert any("left out" in note.lower() for note in dreamed.notes)


def test_a_run_records_the_model_and_the_users_own_prompt(open_memory, model, tmp_path):
    (tmp_path / "extract.md").write_text("Our own words, for $$5.")
    memory = open_memory(prompts=tmp_path, model="small")
    dream(memory, SHORT)
    with memory.runtime.store.read() as db:
        run = db.scalars(select(RunRow)).one()
    assert model.requests[0]["messages"][0]["content"] == "Our own words, for $5."
    assert (run.model, run.prompt_version) == ("small", prompts.version(tmp_path))
    assert run.prompt_version != prompts.version(None)


def test_a_prompt_with_an_unknown_placeholder_is_named(tmp_path):
    (tmp_path / "judge.md").write_text("Judge $these.")
    with pytest.raises(BadInput, match=r"judge\.md.*these"):
        prompts.render("judge", tmp_path)


def test_a_fix_is_warm_until_a_second_session_shows_it(memory, model):
    failure = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    turns = (
        human("Run the tests."),
        shell("pnpm test", failure, failed=True),
        shell("PGPORT=5433 pnpm test", "18 passed"),
    )
    model.lessons = [
        lesson("If `pnpm test` fails with ECONNREFUSED, run `PGPORT=5433 pnpm test`.", failure, 1, "pitfall")
    ]
    tiers = []
    for day in range(3):
        dream(memory, session(f"s{day}", *turns, day=day))
        tiers += [entry.tier for entry in memory.memories().items]
    assert tiers == ["warm", "hot", "hot"]


def test_a_persons_word_confirms_what_only_the_assistant_had_said(memory, model):
    model.queue = [answer(lesson(FIRST, FIRST, 1, triggers=on(topic="dates"))), answer(lesson(FIRST, FIRST))]
    dream(memory, session("s", human("Tidy the logs."), assistant(FIRST)))
    assert [one.trial for one in memory.memories().items] == [True]
    dream(memory, session("t", human(FIRST), day=1))
    assert [(one.text, one.trial, one.origin) for one in memory.memories().items] == [(FIRST, False, "human")]


def test_advice_that_a_session_saw_fail_is_proposed_for_archiving(memory):
    advice = memory.remember("Start the stack with `make up`.")
    memory.remember("Never run `make up` on the build server.")
    failure = shell("make up", "make: *** No rule to make target 'up'.  Stop.", failed=True)
    dream(memory, session("s", human("Start the stack."), failure, day=9000))
    archives = [one for one in memory.proposals().items if one.op == "archive"]
    assert [(one.targets, one.evidence[0].session_id) for one in archives] == [([advice.memory_id], "s")]
    assert advice.text in texts(memory)


def test_a_failure_that_is_not_the_commands_fault_says_nothing_against_it(memory):
    memory.remember("Start the stack with `make up`.")
    failure = shell("make up", "dial tcp: lookup registry.example.invalid: no such host", failed=True)
    dream(memory, session("s", human("Start the stack."), failure, day=9000))
    assert memory.proposals().items == []


def test_a_rule_that_the_person_withdrew_is_proposed_for_archiving(memory):
    rule = memory.remember("Add a changelog entry to every pull request.")
    memory.remember("Squash every pull request when merging.")
    dream(memory, session("s", human("Forget the rule about changelog entries."), day=9000))
    assert [one.targets for one in memory.proposals().items if one.op == "archive"] == [[rule.memory_id]]
