import json

from dreaming.cli.walk import Walk
from tests.console.site import ADMIN, MARKUP, RULES, SPACES, TABS


def test_the_walk_takes_each_kind_of_answer(scene, cli):
    for rule in RULES:
        scene.propose(rule)
    scene.conflict()
    answers = ["b", "a", "u", "r", "Not ours.", "b", "e", "", "e", "Describe images.", "s", "approve"]

    done = cli("review", input="\n".join(answers))

    assert f"- {TABS}" in done.stdout and f"+ {SPACES}" in done.stdout and "[5/5]" in done.stdout
    assert set(scene.active()) == {TABS, SPACES, "Describe images.", RULES[0]}
    assert scene.pending() == [RULES[1]]
    assert "Decided on 4 of 5" in done.stderr


def test_the_walk_works_against_a_team_server_and_stops_when_input_ends(scene, site, cli, tmp_path):
    scene.propose(RULES[0])
    scene.conflict()
    cli.environment |= {"DREAMING_URL": site.url, "DREAMING_TOKEN": ADMIN, "DREAMING_HOME": str(tmp_path / "own")}

    assert f"- {TABS}" in cli("review", input="a\n").stdout
    assert (scene.active(), scene.pending()) == ([SPACES], [RULES[0]])


def test_the_list_shows_what_would_be_replaced_and_obeys_no_markup(scene, cli):
    scene.conflict()
    scene.propose(MARKUP)
    agent = scene.project("demo").memory
    agent.is_agent = True
    agent.remember("Ovens \x1b[2J are hot.")

    listing = cli("review", "list").stdout

    assert f"- {TABS}" in listing and "2026-03-03" in listing and f'"{SPACES}"' in listing
    assert MARKUP in listing and "Ovens" in listing and "\x1b" not in listing


def test_filters_narrow_the_list_and_a_bulk_decision_is_one_run(scene, cli):
    plain = [scene.propose(rule).id for rule in RULES[:3]]
    conflict = scene.conflict()

    assert [one["id"] for one in cli.json("review", "list", "--op", "supersede")] == [conflict.id]
    assert "Nothing was decided" in cli("review", "approve", "--all", input="\n", exit=2).stderr
    cli("review", "reject", "--all", "--risk", "low", "--search", "PRICES", input="y\n")
    done = cli("review", "approve", *plain, "--json", exit=1)

    decided = json.loads(done.stdout)
    assert list(decided["refused"]) == plain[:1] and "1 of 3" in done.stderr
    assert set(scene.active()) == {TABS, *RULES[1:3]}
    scene.memory.undo(decided["run_id"])
    assert scene.active() == [TABS]


def test_the_walk_never_undoes_a_colleagues_decision(scene, monkeypatch):
    first, _ = scene.propose(RULES[0]), scene.propose(RULES[1])
    second = scene.acting_as("second")

    def answers():
        yield "a"
        second.undo(first.id)
        second.decide(first.id, "approve", text="Store prices in minor units.")
        yield from "uq"

    typed = answers()
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    Walk(scene.memory, scene.memory.proposals().items[::-1]).run()

    assert scene.active() == ["Store prices in minor units."]
