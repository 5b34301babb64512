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
