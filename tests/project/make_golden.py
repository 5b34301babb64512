"""Stores the current format for good: python -m tests.project.make_golden"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

from dreaming import Worklog
from dreaming.client.local import Local
from dreaming.ops.backup import back_up
from dreaming.records import Trigger
from dreaming.runtime import Runtime, utc_now
from dreaming.scope import Scope
from dreaming.sessions.intake import accept
from dreaming.settings import Settings
from dreaming.store import migrations, tokens
from dreaming.transcripts.read import files_under, read_file
from tests.support.sessions import dream, human, session

GOLDEN = Path(__file__).with_name("golden")
SCOPE = Scope("bakery", "ana", "codex")
WAITING = "Never deploy the shop on Fridays."


def contents(memory):
    """What a user can see of a store."""
    pages = {
        "memories": memory.memories(everything=True),
        "proposals": memory.proposals(),
        "history": memory.history(limit=999),
    }
    seen = {name: page.model_dump(mode="json")["items"] for name, page in pages.items()}
    return seen | {"settings": memory.configure({}).model_dump(mode="json")}


def fill(memory):
    for file in files_under(Path(__file__).parents[2] / "examples" / "sessions"):
        dream(memory, *read_file(file))
    memory.recall(session_id="given")
    memory.mark(memory.remember("Water the office plants.").memory_id, "forget")
    memory.undo(memory.remember("Tag releases from main.").id)
    memory.remember("Écris-moi en français, 简短一点。", personal=True)
    memory.remember("Send invoices as PDF, not HTML.", pin=True)
    memory.remember("Send invoices as HTML, not PDF.")
    never = Trigger(on="command", text="make wipe", stop=True)
    memory.remember("Wipe the ovens' logs only from the panel.", triggers=[never], until=date(2999, 1, 1))
    memory.remind("command", "make wipe", session_id="stopped")
    dream(memory, session("once", human("That broke it. Never edit the flour table, ok?")))
    memory.checkpoint(Worklog(goal="Port the export", next=["Backfill March"]), session_id="open")
    memory.configure({"timezone": "Europe/Lisbon"})
    memory.nightly()
    accept(memory.runtime, SCOPE, "waiting", [session("waiting", human(WAITING))], None)
    with memory.runtime.store.write() as db:
        tokens.issue(db, "ci", "agent", ["bakery"], utc_now())


if __name__ == "__main__":
    folder = GOLDEN / migrations.REVISIONS[-1]
    if folder.exists():
        sys.exit(f"{folder} exists, and a released format is never made again.")
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as home:
        memory = Local(Runtime.open(Settings(home=Path(home))), SCOPE, "ana")
        fill(memory)
        (folder / "contents.json").write_text(json.dumps(contents(memory), indent=1) + "\n")
        back_up(memory.runtime.store, folder / "backup.zip", utc_now())
        with closing(sqlite3.connect(Path(home, "dreaming.db"))) as db:
            (folder / "store.sql").write_text("\n".join(db.iterdump()) + "\n", encoding="utf-8")
