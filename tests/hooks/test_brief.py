from dataclasses import replace
from datetime import timedelta

import pytest

from dreaming.hooks import snapshot
from dreaming.hooks.folder import HookFolder, save
from dreaming.hooks.start import brief_for
from dreaming.store.operations import edit_of
from dreaming.vocabulary import Op
from dreaming.worklog import Worklog
from tests.support.model import WORKLOG
from tests.support.sessions import START, assistant, dream, human, session


def add(memory, text, **columns):
    with memory.runtime.ledger(memory.project, "edit", "tester") as ledger:
        usual = {"kind": "fact", "tier": "hot", "origin": "human", "signal": "remember", "event_at": ledger.now}
        entry = ledger.draft(text, None, **usual | columns)
        ledger.submit(edit_of(Op.ADD, entry, "", "remember", status="active"))


def test_the_hooks_brief_is_the_one_that_recall_gives(open_memory, model, tmp_path):
    kim, elsewhere = open_memory(user="kim", agent="codex"), open_memory("other", user="kim")
    model.queue = [{"worklog": WORKLOG | {"next": ["Ship the cart."]}, "lessons": []}]
    dream(kim, replace(session("s1", human("Mend the cart, please."), assistant("Half done.")), agent="codex"))
    kim.remember("Use pnpm, not npm.", pin=True)
    kim.mark(kim.remember("Deploy from the release branch.").memory_id, "forget")
    add(kim, "Use npm, not pnpm.", tier="warm")
    for number in range(14):
        add(kim, f"Fact {number}.", origin="human" if number % 3 else "tool", support=number % 4, reason="Seen.")
    for memory in (kim, elsewhere):
        for user in ("kim", "lee"):
            add(memory, f"Be brief with {user}.", kind="preference", user=user)
            add(memory, f"{user} likes {memory.project}.", kind="preference", user=user)
            add(memory, f"{user} owns {memory.project}.", user=user)
    add(kim, "Only for Codex.", agent="codex")
    seen = set()

    def compare(days):
        for user, agent in (("kim", "codex"), ("kim", "claude-code"), ("lee", "codex"), (None, "codex")):
            kim.scope, kim.runtime.clock = (replace(kim.scope, user=user, agent=agent), lambda: START + timedelta(days))
            for budget in (60, 130, 2000):
                recall = kim.recall(budget=budget)
                quick = snapshot.brief(tmp_path / "home/dreaming.db", kim.scope, budget, kim.runtime.clock())
                assert quick == (recall.text, {memory.id: memory.version for memory in recall.memories})
                seen.add(recall.text)

    compare(days=1)
    compare(days=9)
    for hand_over in (False, True):
        open_memory(user="kim", agent="codex").checkpoint(Worklog(goal="Port the basket."), hand_over=hand_over)
        compare(days=1)
    for words in ("Ship the cart", "Port the basket", "kim likes other", "left out", "Only for"):
        assert any(words in text for text in seen), words


@pytest.fixture
def post(tmp_path, database_url):
    variables = {"DREAMING_HOME": str(tmp_path / "home"), "DREAMING_DATABASE_URL": database_url}
    post = HookFolder(tmp_path / "post")
    save(
        post.profile,
        {"folder": str(tmp_path), "project": "demo", "variables": variables | {"DREAMING_HOT_TOKENS": "50000"}},
    )
    return post


def test_the_brief_fits_the_agents_cap(post, memory):
    for number in range(30):
        add(memory, f"Fact {number} is {'long ' * 100}.")
    text, given, _ = brief_for(post, "claude-code", "s1")
    assert 8000 < len(text) <= 10_000 and f"{30 - len(given)} more left out" in text
    assert len(brief_for(post, "gemini-cli", "s1")[1]) == 30
