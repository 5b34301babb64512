from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.errors import BadInput
from dreaming.llm.embed import pack
from dreaming.search.index import Index
from dreaming.search.postings import Postings
from tests.compare.samples import ENTRIES, QUESTIONS, UNANSWERED


def anything(group):
    return True


def indexed(texts, vectors=None):
    index = Index()
    for at, text in enumerate(texts):
        index.put(str(at), text, None if vectors is None else pack(vectors[at]), "active")
    return index


def texts(hits):
    return [hit.text for hit in hits]


@pytest.fixture(scope="module")
def search(embedder):
    index = indexed(ENTRIES, embedder.embed(ENTRIES))
    return lambda query: texts(index.search(query, embedder.embed([query])[0], anything, 5))


def test_an_empty_index_finds_nothing():
    assert Index().search("pnpm", None, anything, 5) == Index().shortlist("pnpm", None, anything) == []


@pytest.mark.parametrize(("query", "start"), [("pnpm", "Use pnpm"), ("备份", "部署前"), ("пароль", "Пароли")])
def test_one_word_is_found_without_vectors(query, start):
    (hit,) = indexed(ENTRIES).search(query, None, anything, 5)
    assert hit.text.startswith(start)
    assert hit.cosine is None


def test_filtering_comes_before_the_limit():
    index = indexed(["Use pnpm."] * 100)
    index.put("mine", "Our old scripts still call pnpm in some places.", None, "mine")
    for call in (index.search, index.shortlist):
        assert [hit.id for hit in call("Use pnpm.", None, "mine".__eq__, 1)] == ["mine"]


def test_an_entry_with_no_vector_competes_with_the_rest(embedder):
    index = indexed(ENTRIES, embedder.embed(ENTRIES))
    index.put("bare", "Deploy previews expire after a week.", None, "active")
    query = "Deploy previews expire after a month."
    for call in (index.search, index.shortlist):
        assert call(query, embedder.embed([query])[0], anything, 5)[0].id == "bare"


def test_vectors_of_another_model_are_refused_and_change_nothing():
    index = indexed(["Use pnpm."], np.ones((1, 4)) / 2)
    with pytest.raises(BadInput, match="two models"):
        index.put("other", "Use pnpm too.", pack(np.ones(9) / 3), "active")
    assert texts(index.search("pnpm", None, anything, 5)) == ["Use pnpm."]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["x y", "x x z", "z", ""]), st.booleans())))
def test_replacing_entries_equals_building_afresh(puts):
    changed, fresh = Index(), Index()
    for id, text, group in puts:
        changed.put(id, text, None, group)
    for id, text, group in {put[0]: put for put in puts}.values():
        fresh.put(id, text, None, group)
    assert changed.search("x z", None, bool, 5) == fresh.search("x z", None, bool, 5)


def test_threads_may_write_and_search_at_once():
    index, vector = Index(), np.ones(4, np.float32) / 2

    def work(at):
        index.put(str(at), f"shard n{at}", pack(vector), "active")
        return index.search(f"n{at}", vector, anything, 1)[0].id

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1100))) == [str(at) for at in range(1100)]


def test_questions_on_other_matters_find_nothing(search):
    assert sum(bool(search(question)) for question in UNANSWERED) <= 0.1 * len(UNANSWERED)


def test_a_working_context_finds_its_file_and_its_error(search):
    found = search(
        "Task: show refunds in the weekly overview and tidy up. Open: web/overview.tsx, billing/ledger.py.\n"
        "node:events:497 throw er; Unhandled event\nError: listen EADDRINUSE :::5173 at Server.setup"
    )
    assert {"Priya", "EADDRINUSE"} <= {text.split()[0] for text in found}


def test_fusion_ranks_better_than_words_or_vectors_alone(embedder, pairs, pair_vectors):
    entries = ENTRIES + [pair["old"] for pair in pairs]
    vectors = np.vstack([embedder.embed(ENTRIES), pair_vectors[0]])
    index, postings = indexed(entries, vectors), Postings()
    for row, text in enumerate(entries):
        postings.add(row, text)
    ranks = np.zeros(3)
    for question, answer in QUESTIONS:
        (vector,) = embedder.embed([question])
        alone = (postings.match(question, np.ones(len(entries), bool)).bm25, vectors @ vector)
        lists = [texts(index.search(question, vector, anything, 5))]
        lists += [[entries[row] for row in np.argsort(-scores)[:5] if scores[row]] for scores in alone]
        ranks += [1 / (found.index(answer) + 1) if answer in found else 0 for found in lists]
    assert ranks[0] > max(ranks[1:])


@pytest.mark.parametrize("call", [Index.shortlist, Index.search])
def test_the_related_corpus_entry_is_in_the_top_five(call, pairs, pair_vectors):
    index = indexed([pair["old"] for pair in pairs], pair_vectors[0])
    found = [
        pair["old"] in texts(call(index, pair["new"], vector, anything, 5))
        for pair, vector in zip(pairs, pair_vectors[1], strict=True)
        if pair["relation"] != "distinct"
    ]
    assert np.mean(found) >= 0.97
