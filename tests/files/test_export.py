import pytest

from dreaming.errors import BadInput
from dreaming.files.folder import Folder
from dreaming.transcripts.gather import Found, gather
from dreaming.transcripts.read import read_payload
from dreaming.vocabulary import Kind
from tests.files.conftest import Place
from tests.support.sessions import assistant, dream, human, session, texts

RULE = "Never edit the files under vendor/."
FACT = "The staging database listens on port 6543."
STYLE = "Use tabs for indentation in Go templates."
LOADED = ["AGENTS.md", "GEMINI.md"]
STEPS = "To cut a release:\n1. Bump the version.\n2. Push the tag."


def test_each_fact_has_one_home_and_a_second_sync_changes_nothing(place, memory):
    for text in (RULE, FACT, STYLE):
        memory.remember(text)
    memory.remember(STEPS, kind=Kind.PROCEDURE)
    assert len(place.sync().written) == 5
    assert [place.holding(text) for text in (RULE, FACT, STYLE)] == [
        LOADED,
        [*LOADED, "MEMORY.md"],
        [*LOADED, "SKILLS.md"],
    ]
    [skill] = place.holding("Push the tag")
    assert skill.startswith(".agents/skills/to-cut-a-release")
    assert f"\nname: {skill.split('/')[2]}\ndescription: " in place[skill]
    again = place.sync()
    assert (again.changes, again.written) == ([], [])


def test_empty_memory_makes_no_file_and_forgetting_takes_ours_away(place, memory):
    place["AGENTS.md"] = "# Agents\n"
    assert place.sync().written == []
    made = [memory.remember(RULE), memory.remember(FACT), memory.remember(STEPS, kind=Kind.PROCEDURE)]
    place.sync()
    for change in made:
        memory.mark(change.memory_id, "forget")
    place.sync()
    assert place.files() == {"AGENTS.md": b"# Agents\n"}


def test_personal_private_and_pending_entries_stay_out(place, open_memory):
    own = open_memory(user="kim", agent="codex")
    own.remember("Answer me in Portuguese.", personal=True)
    own.remember("The scratch folder is /tmp/scratch.", private=True)
    own.is_agent = True
    own.remember(RULE)
    own.is_agent = False
    assert place.sync(own).written == []


def test_a_learned_rule_stands_among_the_rules_only_when_a_person_vouches(place, memory):
    dream(memory, session("s1", human("From now on, never touch the billing folder."), assistant("Understood.")))
    place.sync()
    assert place.holding("billing") == [*LOADED, "MEMORY.md"] and "## Rules" not in place["AGENTS.md"]
    memory.mark(memory.memories().items[0].id, "pin")
    synced = place.sync()
    assert (place.holding("billing"), synced.changes) == (LOADED, [])
    assert "## Lessons" not in place["AGENTS.md"]


@pytest.mark.parametrize(
    ("name", "own", "lines", "size"),
    [("MEMORY.md", "<!-- x -->\n" * 186, 200, 25_000), ("AGENTS.md", f"<!-- {'é' * 16_100} -->\n", 99, 32_768)],
    ids=["lines", "bytes"],
)
def test_overflow_keeps_the_most_important_within_the_limit_and_says_what_is_left_out(
    place, memory, name, own, lines, size
):
    place[name] = own
    shape = "The {} service listens on port {}." if name == "MEMORY.md" else "Never restart the {} service on host {}."
    for number, service in enumerate(["mail", "search", "billing", "cart", "login", "image", "audit", "queue"]):
        memory.remember(shape.format(service, 7000 + number), pin=number == 0)
    notes = place.sync().notes
    shown = [row for row in place[name].splitlines() if row.startswith("- ")]
    assert place[name].startswith(own) and len(place[name].splitlines()) <= lines
    assert len(place[name].encode()) <= size
    assert "mail" in shown[0] and "queue" in shown[1] and len(shown) < 8
    assert f"lack of room: {8 - len(shown)}." in place[name]
    assert f"{8 - len(shown)} of 8 memories were left out" in notes[0]
    assert place.did() == [] and len(texts(memory)) == 8


def test_a_file_that_is_full_of_its_own_text_gets_no_block(place, memory):
    place["MEMORY.md"] = "<!-- x -->\n" * 230
    memory.remember(FACT)
    synced = place.sync()
    assert place.holding(FACT) == LOADED and "1 of 1 memories were left out" in synced.notes[0]


def test_links_and_modes_are_kept(place, memory, tmp_path):
    target, stranger = tmp_path / "shared.md", tmp_path / "profile"
    target.write_text("- Invoices are kept for ten years.\n")
    target.chmod(0o640)
    stranger.write_text("export A=1\n")
    for name, to in (("AGENTS.md", target), ("CLAUDE.md", "AGENTS.md"), ("MEMORY.md", stranger)):
        (place.path / name).symlink_to(to)
    memory.remember(RULE)
    memory.remember(FACT)
    synced = place.sync()
    assert (place.path / "AGENTS.md").is_symlink() and RULE in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640 and stranger.read_text() == "export A=1\n"
    assert len(synced.changes) == 1 and target.read_text().count(RULE) == 1


def test_a_damaged_file_stops_the_sync_before_anything_changes(place, memory):
    memory.remember(FACT)
    place["CLAUDE.md"] = "- Invoices are kept for ten years.\n"
    place["AGENTS.md"] = "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> main\n"
    before = place.files()
    with pytest.raises(BadInput, match=r"AGENTS\.md line 1 has a merge conflict"):
        place.sync()
    assert place.files() == before and texts(memory) == [FACT]


def test_echo_of_our_files_adds_no_entry_and_no_support(place, memory):
    dream(memory, session("s1", human("From now on, always run the linter first."), assistant("Fixed the cart.")))
    memory.remember(RULE)
    memory.remember(STEPS, kind=Kind.PROCEDURE)
    place.sync()
    before, pasted = memory.memories().items, "\n".join(data.decode() for data in place.files().values())
    assert len(place.files()) == 6
    for number in range(20):
        messages = [{"role": role, "content": f"Copy {number}.\n{pasted}"} for role in ("user", "assistant")]
        assert dream(memory, read_payload(messages)[0]).status == "dreamed"
        assert place.did() == []
    for item in gather([place.path]):
        assert not isinstance(item, Found) or not item.transcript.turns
    assert memory.memories().items == before and memory.proposals().items == []


def test_two_stores_share_a_file_without_undoing_each_other(place, memory, open_memory):
    other = Place(place.path, open_memory("elsewhere"))
    memory.remember(FACT)
    other.memory.remember("The mail relay is in Dublin.")
    place.sync()
    assert other.did() == [] and FACT in place["MEMORY.md"] and "Dublin" in place["MEMORY.md"]
    assert place.sync().written == other.sync().written == []
    place.delete_lines("MEMORY.md", FACT)
    assert other.did() == [] and place.did() == [("forget", "applied")]


def test_a_purged_entry_leaves_the_file(place, memory):
    dream(memory, session("s1", human("From now on, never touch the billing folder."), assistant("Understood.")))
    place.sync()
    memory.purge(session_id="s1")
    assert place.did() == [] and place.holding("billing") == []


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(BadInput, match="nowhere is not a folder"):
        Folder(tmp_path / "nowhere")
