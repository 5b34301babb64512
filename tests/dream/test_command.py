import json
from pathlib import Path

from tests.support.model import error, lesson

EXAMPLES = Path(__file__).parents[2] / "examples" / "sessions"
RULE = "Always write dates in ISO format."


def chat(cli, name="chat.json", said=RULE):
    (cli.cwd / name).write_text(
        json.dumps([{"role": "user", "content": said}, {"role": "assistant", "content": "OK."}])
    )
    return name


def test_the_examples_show_a_correction_a_fix_a_repeat_and_a_reversal(cli):
    rehearsed = cli.json("dream", EXAMPLES, "--dry-run")
    assert cli.json("list", "--all", "--project", "bakery") == []
    done = cli.json("dream", EXAMPLES)
    assert [one["op"] for one in done["changes"]] == ["add", "add", "reinforce", "supersede"]
    assert [one["text"] for one in rehearsed["changes"]] == [one["text"] for one in done["changes"]]
    assert {one["status"] for one in cli.json("dream", EXAMPLES)["sessions"]} == {"skipped"}
    entries = cli.json("list", "--project", "bakery")
    assert [(one["text"], one["support"]) for one in entries if one["tier"] == "hot"] == [
        ("Always use pnpm in this repo, never npm.", 2),
        ("Always indent TypeScript files with spaces, not tabs.", 1),
    ]
    assert "turn 3 of example-1-correction" in cli("show", entries[0]["id"]).stdout


def test_an_unreadable_file_is_named_and_the_others_still_run(cli):
    (cli.cwd / "notes.txt").write_text("Buy flour.")
    done = cli("dream", "notes.txt", "missing.jsonl", chat(cli), "--json", exit=1)
    assert [one["status"] for one in json.loads(done.stdout)["sessions"]] == ["dreamed", "failed", "failed"]
    assert all(word in done.stderr for word in ("notes.txt", "missing.jsonl", "offline"))
    assert "notes.txt" in cli("dream", "notes.txt", exit=2).stderr
    assert "Passed over" in cli("dream", ".").stderr


def test_a_failing_model_exits_1_and_the_next_run_picks_the_session_up(cli, model):
    cli.environment |= model.environment | {"HOME": str(cli.home)}
    model.queue, model.lessons = [error(401)], [lesson(RULE, RULE)]
    failed = cli.json("dream", chat(cli), exit=1)
    assert (failed["sessions"][0]["status"], failed["changes"]) == ("failed", [])
    (cli.cwd / "chat.json").unlink()
    done = cli.json("dream")
    assert ([one["text"] for one in done["changes"]], done["usage"]["calls"]) == ([RULE], 1)


def test_review_undo_and_purge_from_the_command_line(cli):
    cli("project", "--policy", "review")
    proposal = cli.json("remember", RULE)
    assert [one["id"] for one in cli.json("review", "list")] == [proposal["id"]]
    assert cli.json("review", "approve", proposal["id"])["state"] == "applied"
    assert "no longer pending" in cli("review", "reject", proposal["id"], exit=1).stderr
    assert cli.json("undo", proposal["id"])["changes"][0]["state"] == "pending"
    assert "undo add" in cli("history").stdout
    cli("purge", "--all", input="n\n", exit=1)
    assert cli.json("purge", "--all", "--yes")["entries"] == 1


def test_markup_and_escape_codes_stay_text(cli):
    said = "Never print [bold red]this[/] \x1b]0;title\x07 or \x9b2J."
    shown = cli("inspect", chat(cli, said=said)).stdout + cli("remember", said).stdout
    assert shown.count("[bold red]this[/]") == 2
    assert not {"\x1b", "\x07", "\x9b"} & set(shown)
    assert cli.json("list")[0]["text"] == said


def test_a_bad_setting_or_id_is_named(cli):
    assert "nothing-like-it" in cli("show", "nothing-like-it", exit=2).stderr
    assert "--as-of" in cli("nightly", "--as-of", "soon", exit=2).stderr
    cli.environment["DREAMING_CONTEXT_TOKENS"] = "lots"
    assert "DREAMING_CONTEXT_TOKENS" in cli("list", exit=2).stderr
