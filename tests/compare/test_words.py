import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.text.anchors import anchors
from dreaming.text.words import canonical, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't run the failing tests", ["run", "fail", "test"]),
        ("C++, C# and C", ["c++", "c#", "c"]),
        ("(v1.22.3)", ["1.22.3"]),
        ("see `lib/io.rs`.", ["see", "lib/io.rs", "lib", "io", "rs"]),
        ("先备份db", ["先备", "备份", "db"]),
        ("Отчёты и отчёт", ["отчет", "отчет"]),
        ("परीक्षण चलाएँ", ["परीक्षण", "चलाएँ"]),
    ],
)
def test_terms_are_stemmed_content_words_in_any_script(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("- Note: Don’t  push to `main`.", "do not push to main"),
        ("At most 12,000 rows", "at most 12000 rows!"),
        ("先测试，再发布。", "先测试再发布"),
    ],
)
def test_spellings_of_one_statement_are_equal(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use C++", "Use C"),
        ("Pass -r", "Pass -R"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Up to 10²", "Up to 102"),
        ("Run git add .", "Run git add"),
        ("Import `Path`", "Import `path`"),
        ("No, retries help", "No retries help"),
        ("-5 is the floor", "5 is the floor"),
    ],
)
def test_different_meanings_are_never_equal(one, other):
    assert canonical(one) != canonical(other)


@pytest.mark.parametrize(
    ("text", "commands", "paths"),
    [
        ("Run `make check` first.", ("make check",), ()),
        ("Run make docs before pushing.", ("make docs",), ()),
        ("Then npm run build:web --silent and wait.", ("npm run build:web --silent",), ()),
        ("Use `CI=1 ./bin/ship.sh now`", ("CI=1 ./bin/ship.sh now",), ("./bin/ship.sh",)),
        ("See src/api/app.py:12, the Makefile and .env.local.", (), ("src/api/app.py", "Makefile", ".env.local")),
        ("配置在config/app.yaml里", (), ("config/app.yaml",)),
        ("Never edit `dist/` or /etc/hosts.", (), ("dist/", "/etc/hosts")),
        ("Make sure Node.js and/or Vue.js/React go well, e.g. over TCP/IP.", (), ()),
        ("See https://example.com/a/b.md?x=c.md and example.com/c.md", (), ()),
        ("We just use `origin/main`, `GET /users`, npm and git to make progress 24/7.", (), ()),
    ],
)
def test_anchors_are_only_what_is_plainly_a_command_or_path(text, commands, paths):
    found = anchors(text)
    assert (found.commands, found.paths) == (commands, paths)


@given(st.text(st.characters() | st.sampled_from("`'\" ./-\0\ud83d")))
def test_any_text_can_be_read(text):
    assert all(terms(text))
    assert canonical(text) == canonical(f" {text}\n")
    assert all(path in text for path in anchors(text).paths)
