"""A simulated year: a session a day, a pass every other night, and a repository that changes."""

import random
from datetime import timedelta

import pytest

from dreaming.repo.survey import survey
from dreaming.text.tokens import estimate_tokens
from tests.support.checkout import Checkout
from tests.support.model import answer, lesson, lines_in, pairs_in
from tests.support.sessions import START, dream, human, session

AREAS = ["billing", "search", "mail", "login", "reports", "uploads", "orders", "chat"]
RULES = [
    "Always run the {} tests before merging.",
    "Never log request bodies in the {} service.",
    "Always ask before changing the {} schema.",
    "Always keep the {} timeout under 30 seconds.",
    "Always deploy {0} with scripts/{0}.sh.",
]
BUDGET = 150


@pytest.mark.parametrize("verdict", ["offline", "duplicate", "conflict"])
def test_a_year_loses_nothing_true_and_flags_what_is_outgrown(open_memory, model, tmp_path, verdict):
    """Wrong delete: `duplicate` merges everything that the model is asked about, and `conflict` deletes it."""
    memory = open_memory(hot_tokens=BUDGET, **({"base_url": ""} if verdict == "offline" else {}))
    chance, repo = random.Random(7), Checkout(tmp_path / "repo")
    repo.commit({f"scripts/{area}.sh": area for area in AREAS} | {"README.md": "x"}, at=START)
    true, outgrown = {rule.format(area) for rule in RULES for area in AREAS}, set()
    said, facts = set(), survey(repo.folder, START)

    def respond(request):
        if notes := lines_in(request, "note"):  # All of them are one matter, which takes in every memory.
            numbers = {"notes": [one["note"] for one in notes], "memories": list(range(1, 9))}
            return {"groups": [numbers | {"text": notes[-1]["text"]}]}
        verdicts = [{"pair": pair["pair"], "relation": verdict} for pair in pairs_in(request)]
        return {"verdicts": verdicts} if verdicts else answer(lesson(rule, rule))

    model.respond = respond
    for day in range(365):
        night = START + timedelta(days=day, hours=14)
        memory.runtime.clock = lambda night=night: night
        rule = chance.choice(sorted(true))
        said.add(rule)
        assert dream(memory, session(f"s{day}", human(rule), day=day)).status == "dreamed"
        if day in (200, 250, 300):
            area = AREAS[len(outgrown)]
            repo.commit({f"scripts/{area}.sh": None}, at=night)
            outgrown.add(RULES[-1].format(area))
            true, facts = true - outgrown, survey(repo.folder, night)
        assert day % 2 or memory.nightly(facts=facts).error is None

    active = memory.memories().items
    asked = {target for one in memory.proposals().items if one.op == "archive" for target in one.targets}
    assert outgrown <= said
    assert {one.text for one in active if one.id not in asked} == said & true
    assert 0 < sum(estimate_tokens(one.text) for one in active if one.tier == "hot") <= BUDGET
