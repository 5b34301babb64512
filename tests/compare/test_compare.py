import json
from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.pipelines.compare import compare, same_lesson, veto
from dreaming.pipelines.compare.judge import Judge, Pair
from dreaming.vocabulary import Relation
from tests.compare.samples import PAIRS
from tests.support.model import pairs_in

MERGES = (Relation.DUPLICATE, Relation.REFINES)
PIECES = [
    "use",
    "not",
    "instead",
    "of",
    ",",
    ".",
    ";",
    "if",
    "now",
    "npm",
    "pnpm",
    "3",
    "days",
    "`x`",
    "`",
    "'",
    "(",
    ")",
    "-",
    "?",
    "不",
    "的",
    "before",
    "is",
    "and",
    "\x00",
    "�",
]
STATEMENTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=9).map(" ".join)


@pytest.mark.parametrize(("relation", "expected", "old", "new"), PAIRS)
def test_code_settles_only_what_is_certain(relation, expected, old, new):
    verdict = compare(old, new, None)
    if expected == "sure":
        assert (verdict.relation, verdict.certain) == (relation, True)
    elif expected == "ask":
        assert not verdict.certain
    else:
        assert not verdict.certain or verdict.relation in (relation, Relation.DISTINCT)


@pytest.mark.parametrize(("relation", "expected", "old", "new"), PAIRS)
def test_a_merge_is_vetoed_unless_they_agree(relation, expected, old, new):
    if relation in MERGES:
        assert veto(old, new, None, Relation(relation)) == ""
        assert relation == "refines" or same_lesson(old, new, None)
    else:
        assert all(veto(old, new, None, merge) for merge in MERGES)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Room 101 has a projector.", "Room 102 now has a projector."),
        ("Never edit `dist/`.", "Never edit `vendor/`."),
        ("If the tests pass, tell the team.", "If the tests do not pass, tell the team."),
        ("Staging needs an approval.", "Production needs no approval."),
        ("数据库每天备份一次。", "前端使用深色主题。"),
        ("Tag each release.", "Tag each release."),
    ],
)
def test_a_conflict_is_vetoed_when_both_can_hold(old, new):
    assert veto(old, new, None, Relation.CONFLICT)


@pytest.mark.parametrize(
    "new", ["Do not wrap lines at 80 columns.", "Wrap lines at 100 columns.", "Lines wrap at column 120."]
)
def test_the_opposite_or_another_value_is_a_conflict_and_not_the_same_lesson(new):
    assert not same_lesson("Wrap lines at 80 columns.", new, 0.99)
    assert veto("Wrap lines at 80 columns.", new, None, Relation.CONFLICT) == ""


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("Always indent with tabs.", "From now on, indent with spaces.", True),
        (
            "We always prefix branches with `dev/`.",
            "Going forward, I want you to prefix all branches with `wip/`.",
            True,
        ),
        ("Always indent with tabs.", "Indent with spaces.", False),
        ("Prefix branches with `dev/`.", "From now on, prefix tags with `rel/`.", False),
        ("Indent with tabs.", "From now on, also indent with spaces.", False),
        ("Allow sign-in with Google.", "From now on, allow sign-in with Apple.", False),
    ],
)
def test_a_new_means_replaces_the_old_one_only_with_a_cue_of_change(old, new, replaces):
    verdict = compare(old, new, None)
    assert (verdict.certain and verdict.relation is Relation.CONFLICT) == replaces


def test_a_high_cosine_means_nothing_in_a_script_that_the_model_cannot_read():
    old, new = "数据库每天备份一次。", "前端使用深色主题。"
    assert compare(old, new, 1.0).relation is Relation.DISTINCT
    assert not same_lesson(old, new, 1.0)


@given(STATEMENTS, STATEMENTS)
def test_verdict_and_veto_agree_on_any_text(old, new):
    verdict = compare(old, new, None)
    vetoes = {relation: veto(old, new, None, relation) for relation in Relation}
    assert verdict.why
    assert vetoes[verdict.relation] == "" or not verdict.certain
    assert not verdict.certain or verdict.relation is not Relation.DISTINCT
    assert same_lesson(old, old, None)


def check_corpus(pairs, cosines):
    asked = 0
    noticed, total = Counter(), Counter(pair["relation"] for pair in pairs)
    for pair, cosine in zip(pairs, cosines, strict=True):
        verdict = compare(pair["old"], pair["new"], cosine)
        noticed[pair["relation"]] += verdict.relation is not Relation.DISTINCT
        asked += pair["relation"] == "distinct" and verdict.relation is Relation.CONFLICT
        assert not verdict.certain or verdict.relation in (pair["relation"], Relation.DISTINCT), pair
    assert noticed["conflict"] >= 0.8 * total["conflict"]
    assert noticed["duplicate"] >= 0.75 * total["duplicate"]
    assert asked <= 0.1 * total["distinct"]


def test_corpus_pairs_are_noticed_and_never_wrongly_settled(pairs, pair_vectors):
    check_corpus(pairs, (pair_vectors[0] * pair_vectors[1]).sum(axis=1).tolist())


def test_corpus_pairs_without_vectors(pairs):
    check_corpus(pairs, [None] * len(pairs))


def settled(memory, model, pairs, vectors, verdict_of):
    """The labelled pairs on which the model's verdict is acted on."""
    cosines = (vectors[0] * vectors[1]).sum(axis=1).tolist()
    labels = {Pair(one["old"], one["new"], cosine): one for one, cosine in zip(pairs, cosines, strict=True)}
    verdicts = {pair[:2]: verdict_of(label) for pair, label in labels.items()}
    model.respond = lambda request: {
        "verdicts": [{"pair": one["pair"], "relation": verdicts[one["old"], one["new"]]} for one in pairs_in(request)]
    }
    (judge := Judge()).consult(memory.runtime.meter(memory.project), memory.runtime.embedder, labels)
    return [label for pair, label in labels.items() if judge.relate(pair).settles(Relation(verdicts[pair[:2]]))]


def test_a_model_that_is_always_right_is_let_through(memory, model, pairs, pair_vectors):
    right = settled(memory, model, pairs, pair_vectors, lambda label: label["relation"])
    assert sum(one["relation"] != "distinct" for one in right) >= 115


@pytest.mark.parametrize(("verdict", "most"), [("refines", 0), ("conflict", 0), ("duplicate", 6)])
def test_a_model_that_is_wrong_retires_nothing(memory, model, pairs, pair_vectors, verdict, most):
    """A wrong "duplicate" only adds evidence to the old memory. The other wrong verdicts would retire it."""
    acted = settled(memory, model, pairs, pair_vectors, lambda _: verdict)
    assert sum(one["relation"] in {"conflict", "distinct"} - {verdict} for one in acted) <= most


def test_no_rule_variant_is_merged_and_no_other_rule_superseded(corpus):
    rules = json.loads((corpus / "memorycode" / "topics.json").read_text(encoding="utf-8"))["instructions"]
    variants = [(rule["id"], text) for rule in rules for text in rule["text"]]
    for (one, old), (other, new) in permutations(variants, 2):
        verdict = compare(old, new, 0.95)
        allowed = Relation.CONFLICT if one == other else Relation.DISTINCT
        assert not verdict.certain or verdict.relation is allowed, (old, new)


def test_a_name_is_the_same_in_backticks_and_out_of_them():
    old, new = "`KeyError: tz` means install tzdata.", "KeyError: tz means install tzdata."
    assert veto(old, new, None, Relation.DUPLICATE) == ""
