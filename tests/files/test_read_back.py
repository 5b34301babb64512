import pytest

from dreaming.errors import BadInput
from dreaming.vocabulary import Kind
from tests.support.service import Service
from tests.support.sessions import texts

PORT = "The staging database listens on port 6543."
MOVED = "The staging database listens on port 7654."
RELAY = "The mail relay is in Dublin."
END = "<!-- dreaming:end -->"


@pytest.fixture
def port(place, memory):
    """The id of PORT, which is in MEMORY.md with RELAY."""
    memory.remember(RELAY)
    change = memory.remember(PORT)
    place.sync()
    return change.memory_id


def test_clobbered_edit_own_text_is_kept_and_edits_in_the_block_are_read_back(database_url, place, memory, port):
    above, below = "# Notes\r\n\r\n<!-- mine -->  \r\n", "\n\t<!-- mine too -->"
    place["MEMORY.md"] = above + place["MEMORY.md"] + below
    place.replace("MEMORY.md", "port 6543", "port 7654")
    place.delete_lines("MEMORY.md", RELAY)
    place.replace("MEMORY.md", END, f"- Refunds go through\n  the ledger service.\n{END}")
    assert sorted(place.did()) == [("add", "applied"), ("edit", "applied"), ("forget", "applied")]
    assert texts(memory) == [MOVED, "Refunds go through the ledger service."]
    assert memory.memory(port).evidence[-1].quote == MOVED
    assert place["MEMORY.md"].startswith(above) and place["MEMORY.md"].endswith(below)
    assert "ledger service. <!-- m" in place["MEMORY.md"] and place.sync().written == []


def test_an_old_copy_reverts_and_forgets_nothing(place, memory, port):
    old = place["MEMORY.md"]
    memory.edit(port, MOVED)
    memory.remember("The cache holds a gigabyte.")
    place.sync()
    current, place["MEMORY.md"] = place["MEMORY.md"], old
    assert place.did() == [] and place["MEMORY.md"] == current


@pytest.mark.parametrize("how", ["edit", "delete", "type"])
def test_a_change_that_was_undone_is_not_made_again_by_the_file_that_held_it(place, memory, port, how):
    if how == "delete":
        place.delete_lines("MEMORY.md", PORT)
    else:
        place.replace("MEMORY.md", *((PORT, MOVED) if how == "edit" else (END, f"- Logs rotate daily.\n{END}")))
    committed = place["MEMORY.md"]
    memory.undo(place.sync().changes[0].run_id)
    place["MEMORY.md"] = committed
    assert place.did() == [] and texts(memory) == [RELAY, PORT]


def test_a_line_can_be_deleted_again_after_an_undo(place, memory, port):
    for _ in range(2):
        place.delete_lines("MEMORY.md", PORT)
        [change] = place.sync().changes
        memory.undo(change.id)
        place.sync()


def test_changes_to_a_line_whose_entry_moved_on_overwrite_nothing(place, memory, port):
    old = place["MEMORY.md"]
    memory.edit(port, MOVED)
    place.delete_lines("MEMORY.md", PORT)
    assert "has changed since" in place.sync().notes[0]
    place["MEMORY.md"] = old.replace("6543", "1111")
    assert place.did() == [("edit", "pending")] and texts(memory) == [RELAY, MOVED]


@pytest.mark.parametrize("left", [None, "# Notes\n", f"<!-- dreaming:begin -->\n{END}\n"])
def test_deleting_the_file_or_the_block_forgets_nothing(place, port, left):
    (place.path / "MEMORY.md").unlink()
    if left:
        place["MEMORY.md"] = left
    assert place.did() == [] and PORT in place["MEMORY.md"]


def test_deleting_every_line_asks_first(place, memory, port):
    place.delete_lines("MEMORY.md", "- The")
    assert place.did() == [("forget", "pending")] * 2 and texts(memory) == [RELAY, PORT]


def test_a_line_that_lost_its_comment_or_left_the_block_is_not_forgotten(place, memory, port):
    place.delete_lines("MEMORY.md", PORT)
    place.delete_lines("MEMORY.md", RELAY)
    place["MEMORY.md"] = f"- {RELAY}\n\n" + place["MEMORY.md"].replace(END, f"- {PORT}\n{END}")
    assert place.did() == [("reinforce", "applied")] * 2
    assert place["MEMORY.md"].count(RELAY) == place["MEMORY.md"].count(PORT) == 1


def test_a_typed_line_stays_in_its_file_and_loses_its_secret(place, memory, port):
    token = "ghp_" + "aB3dE6gH9" * 4
    place.replace("MEMORY.md", END, f"Never log in with {token} on a laptop.\n{END}")
    place.sync()
    assert "Never log in with [REDACTED" in place["MEMORY.md"] and token not in str(memory.memories())


def test_a_line_that_is_too_long_is_refused_and_kept(place, port):
    place.replace("MEMORY.md", END, f"- {'word ' * 500}\n{END}")
    before = place.files()
    with pytest.raises(BadInput, match=r"MEMORY\.md, at 'word.*at most 2000"):
        place.sync()
    assert place.files() == before


def test_a_procedure_is_edited_in_its_skill_and_keeps_its_folder(place, memory):
    memory.remember("To cut a release:\n1. Bump the version.\n2. Push the tag.", kind=Kind.PROCEDURE)
    place.sync()
    [skill] = place.files()
    place.replace(skill, "- To cut a release:", "- To publish:")
    assert place.did() == [("edit", "applied")]
    assert texts(memory) == ["To publish:\n1. Bump the version.\n2. Push the tag."]
    assert list(place.files()) == [skill] and 'description: "To publish:' in place[skill]


def test_through_a_server_an_agents_token_only_proposes(tmp_path, place, memory, port, cli):
    with Service(tmp_path) as service:
        place["CLAUDE.md"] = "- Invoices are kept for ten years.\n"
        place.replace("MEMORY.md", PORT, MOVED)
        place.delete_lines("MEMORY.md", RELAY)
        edited = place["MEMORY.md"]
        cli.environment |= {"DREAMING_URL": service.url, "DREAMING_HOME": str(tmp_path / "laptop")}
        cli.environment["DREAMING_TOKEN"] = service.issue("agent", "demo")
        proposed = cli.json("sync", ".")
        assert [change["state"] for change in proposed["changes"]] == ["pending"] * 3
        assert place["MEMORY.md"] != edited and texts(memory) == [RELAY, PORT]
        place["MEMORY.md"], cli.environment["DREAMING_TOKEN"] = edited, service.token
        assert "3 applied" in cli("sync", ".").stdout
        assert texts(memory) == [MOVED, "Invoices are kept for ten years."]
