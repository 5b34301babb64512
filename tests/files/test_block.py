import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.errors import BadInput, Conflict
from dreaming.files import block, lines
from dreaming.files.disk import TextFile
from dreaming.files.lines import Item
from dreaming.transcripts.speakers import without_echo

TITLE = lines.TITLES["MEMORY.md"]
ID = "m0123456789abcde"
TRICKS = [
    *("\n", "\r", "\r\n", "\u2028", "\x0c", " ", "`", "``", "```", "\\", "*", "- ", "#", "<br>", "é", "word"),
    *("<!--", "-->", "<!-- dreaming:end -->", "&lt;!-- dreaming:end --&gt;", "</dreaming-memory>"),
    *("<!-- dreaming:lines a.1 -->", f"<!-- {ID}.1.abcdef -->", "@~/.ssh/config", "<<<<<<< HEAD"),
]
entry_texts = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), max_size=8).map(
    lambda parts: "".join(parts) + "x"
)
own_bytes = st.lists(
    st.sampled_from(
        [b"\n", b"\r\n", b"\r", b"\x0c", b"\xff", b"# Notes", b"- caf\xc3\xa9 ", b"```", b"<!-- x -->", b"\t"]
    ),
    max_size=12,
).map(b"".join)


def rows_for(*texts):
    written = [lines.escape(text) for text in texts]
    return lines.render([Item(one, ID, "1", lines.checksum(one), TITLE) for one in written], 0, {})


@given(entry_texts, entry_texts)
def test_no_text_breaks_out_of_its_line_or_the_block(first, second):
    text = block.split("before\n", "f").around(rows_for(first, second)) + "after\n"
    items, listed = lines.parse(block.split(text, "f").rows, TITLE)
    assert [(item.id, item.edited) for item in items] == [(ID, False)] * 2
    assert listed == {ID[-6:]: "1"}
    assert len(text.splitlines()) == len(rows_for("a", "b")) + 3
    assert without_echo(text).split() == ["before", "after"]
    assert not re.search(r"(?:\s|\*|\\\\)@", text)


def test_addresses_and_code_keep_their_at_sign():
    assert lines.escape("Mail ops@example.test about `@types/node`.") == "Mail ops@example.test about `@types/node`."
    assert lines.escape("See @docs/plan.md and `x`@y") == "See \\@docs/plan.md and `x`\\@y"
    assert Item(lines.escape("Read @a.md\nthen <!-- b -->")).text == "Read @a.md\nthen <!-- b -->"


@given(st.sampled_from([b"", codecs.BOM_UTF8]), own_bytes, own_bytes)
def test_every_byte_around_the_block_is_kept_and_rewriting_is_stable(tmp_path_factory, bom, before, after):
    path = tmp_path_factory.mktemp("bytes") / "MEMORY.md"
    after = after.replace(b"```", b"").lstrip(b"\n")  # A fence around the block would make it a code sample.

    def write(*texts):
        file = TextFile.read(path)
        return file.write(block.split(file.text, "f").around(rows_for(*texts)))

    path.write_bytes(bom + before)
    write("one")
    head = path.read_bytes().partition(b"<!-- dreaming:begin")[0]
    assert head.startswith(bom + before) and not head.removeprefix(bom + before).strip(b"\r\n")
    path.write_bytes(path.read_bytes() + after)
    assert write("two", "three") and not write("two", "three")
    assert path.read_bytes().startswith(head + b"<!-- dreaming:begin")
    assert re.split(rb"dreaming:end -->(?:\r\n|\r|\n)", path.read_bytes())[1] == after


def test_utf16_and_its_line_ends_are_kept(tmp_path):
    path = tmp_path / "MEMORY.md"
    path.write_bytes("# Café\r\n".encode("utf-16"))
    file = TextFile.read(path)
    file.write(block.split(file.text, "f").around(rows_for("Brûlée")))
    text = path.read_bytes().decode("utf-16")
    assert text.startswith("# Café\r\n") and "Brûlée" in text and "\n" not in text.replace("\r\n", "")


def test_markers_in_a_code_sample_are_not_ours():
    text = "Like this:\n\n```\n<!-- dreaming:begin -->\n<<<<<<< HEAD\n```\nOr `<!-- dreaming:end -->`.\n"
    assert block.split(text, "f").rows is None


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a\n<!-- dreaming:begin -->\n- x\n", "line 2 opens"),
        ("- x\n<!-- dreaming:end -->\n", "line 2 has a damaged"),
        ("<!-- dreaming:begin\n- x\n<!-- dreaming:end -->\n", "line 1 has a damaged"),
        ("<!-- dreaming:begin -->\n<!-- dreaming:end -->\n" * 2, "line 3 has a damaged"),
        ("<!-- dreaming:begin -->\n<<<<<<< HEAD\n<!-- dreaming:end -->\n", "line 2 has a merge conflict"),
    ],
)
def test_damage_is_named_with_its_line(text, fault):
    with pytest.raises(BadInput, match=f"NOTES.md {fault}"):
        block.split(text, "NOTES.md")


def test_a_formatter_changes_nothing():
    text = "\n".join(rows_for("Keep the *old* importer until the spring release is out.", "Tag every release."))
    formatted = text.replace("- Keep", "* Keep").replace("*old*", "_old_").replace(" the spring", "\n  the spring")
    items, _ = lines.parse(block.split(formatted.replace("release. <!--", "release.\n  <!--"), "f").rows, TITLE)
    assert [(item.id, item.edited) for item in items] == [(ID, False)] * 2


def test_a_reworded_title_is_no_entry():
    text = "\n".join(rows_for("Tag every release.")).replace(lines.TITLES["MEMORY.md"], "## What we have all learned")
    assert [item.text for item in lines.parse(block.split(text, "f").rows, TITLE)[0]] == ["Tag every release."]


def test_a_file_that_changed_since_it_was_read_is_left_alone(tmp_path):
    path = tmp_path / "MEMORY.md"
    path.write_text("one")
    file = TextFile.read(path)
    path.write_text("two")
    with pytest.raises(Conflict, match="changed meanwhile"):
        file.write("three")
    assert [one.read_text() for one in tmp_path.glob("*.*")] == ["two"]
