import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.text.redline import redline
from dreaming.transcripts.model import Role, Turn
from dreaming.web.console.diffs import excerpt

texts = st.text("ab -.'\n字é", max_size=30)


def marked(pieces):
    return [piece.text for piece in pieces if piece.marked]


@pytest.mark.parametrize(
    ("before", "after", "gone", "new"),
    [
        ("Use pnpm, not npm.", "Use npm, not pnpm.", ["pnpm", "npm"], ["npm", "pnpm"]),
        ("Run the tests.", "Run the slow browser tests.", [], ["slow browser"]),
        (
            "Don't pass --no-git on 3.11.",
            "Do pass --git on 3.12.",
            ["Don't", "--no-git", "3.11"],
            ["Do", "--git", "3.12"],
        ),
        ("提交前运行测试", "合并前运行测试", ["提交"], ["合并"]),
        ("Prices are in cents.", "Name every table in the plural, with no prefix at all!", [], []),
    ],
)
def test_only_the_words_that_differ_are_marked(before, after, gone, new):
    assert tuple(map(marked, redline(before, after))) == (gone, new)


@given(texts, texts)
def test_no_character_is_lost_or_added(before, after):
    assert ["".join(piece.text for piece in side) for side in redline(before, after)] == [before, after]
    assert not any(map(marked, redline(before, before)))


@given(texts, st.lists(texts, max_size=3))
def test_overlapping_quotes_leave_the_turn_whole(text, quotes):
    pieces = excerpt(0, Turn(Role.HUMAN, text), quotes, 10_000).pieces

    assert "".join(piece.text for piece in pieces) == text
    assert all(quote in "".join(marked(pieces)) for quote in quotes if quote in text)


def test_a_quote_deep_in_a_long_turn_is_shown_with_the_words_around_it():
    shown = excerpt(0, Turn(Role.TOOL, "log\n" * 9000 + "so it failed here" + "\nlog" * 9000), ["it failed"], 600)

    text = "".join(piece.text for piece in shown.pieces)
    assert shown.cut and "log\nso it failed here\nlog" in text and len(text) < 400
