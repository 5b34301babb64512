import gzip
import io
import json
import random
import zipfile
from datetime import UTC, datetime

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from bench import fuzz
from dreaming.errors import BadInput, NotATranscript, TooLarge
from dreaming.transcripts import codec, limits
from dreaming.transcripts.read import files_under, read_file, read_payload
from tests.transcripts.samples import DOCUMENTS, FILES, LOGS, claude, jsonl, result, use

TOKEN = "ghp_" + "a1B2" * 9


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as export:
        export.writestr("user.json", '{"email": "sam@example.org"}')
        export.writestr("export/conversations", data)
    return archive.getvalue()


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "zip": lambda text: zipped(text.encode()),
}
LAID_OUT = {
    "array": json.dumps,
    "pretty-array": lambda records: json.dumps(records, indent=2),
    "pretty-records": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "glued": lambda records: jsonl(records).replace("\n", "", 1),
    "titled": lambda records: f"Session of 2 March\n\n{jsonl(records)}",
    "titled-array": lambda records: f"# Export\n{json.dumps(records, indent=2)}",
    "trailing-commas": lambda records: jsonl(records).replace("}\n", ",}\n"),
    "trailing-comma-in-array": lambda records: json.dumps(records, indent=2)[:-2] + ",\n]",
    "enveloped": lambda records: json.dumps({"exported": True, "data": records}),
    "upper-case": lambda records: jsonl(records).replace('"user"', '"USER"').replace('"assistant"', '"Assistant"'),
}


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "ma séance"
        path.write_bytes(data)
        return read_file(path)

    return read


@pytest.mark.parametrize("name", FILES)
def test_the_way_a_file_was_saved_changes_nothing(read, name):
    for way, save in SAVED.items():
        assert read(save(FILES[name])) == read_payload(FILES[name]), way


@pytest.mark.parametrize("name", LOGS)
def test_the_layout_of_records_changes_nothing(name):
    (expected,) = read_payload(LOGS[name])
    for way, lay_out in LAID_OUT.items():
        assert [(found.id, found.turns) for found in read_payload(lay_out(LOGS[name]))] == [
            (expected.id, expected.turns)
        ], way


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-02T10:30:00+01:00",
        "2026-03-02 09:30:00 UTC",
        "Mon, 02 Mar 2026 09:30:00 GMT",
        "2026/03/02 09:30",
        1772443800,
        1772443800000,
        "1772443800.0",
    ],
)
def test_times_are_read_in_any_spelling(spelling):
    (transcript,) = read_payload([claude("user", "Hi", timestamp=spelling)])
    assert transcript.turns[0].at == datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("broken", range(4))
def test_a_broken_line_loses_only_itself(broken):
    lines = jsonl(claude("user", f"Turn {number}") for number in range(4)).splitlines()
    lines[broken] = lines[broken][:-9]
    (transcript,) = read_payload("\n".join(lines))
    assert [turn.text for turn in transcript.turns] == [f"Turn {number}" for number in range(4) if number != broken]
    assert f"line {broken + 1} " in transcript.warnings[0]


def test_a_record_written_after_a_crash_on_the_same_line_is_kept():
    first, second, third = (json.dumps(claude("user", text)) for text in "ABC")
    (transcript,) = read_payload(f"{first}\n{second[:30]}{third}\n")
    assert [turn.text for turn in transcript.turns] == ["A", "C"]


def test_a_document_that_is_cut_off_is_read_up_to_there():
    text = json.dumps(DOCUMENTS["gemini"], indent=2)
    (transcript,) = read_payload(text[: text.index("toolCalls")])
    assert len(transcript.turns) == 2
    assert "cut off" in transcript.warnings[0]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \n",
        b"[]",
        b"{}",
        b'{"name": "shop"}',
        b'{"messages": []}',
        b"# Notes\n\n- a",
        b"a,b\n1,2",
        b"user: root\nagent: ssh\n",
        b"\x89PNG" + bytes(99),
        b'{"role": "us',
        pytest.param(zipped(b"hello"), id="zip"),  # Its bytes hold the time, and workers must agree on ids.
    ],
    ids=lambda data: repr(data[:12]),
)
def test_what_is_not_a_transcript_is_refused_by_name(read, data):
    with pytest.raises(NotATranscript, match=r"ma séance is not a transcript: .+ Expected"):
        read(data)


@pytest.mark.parametrize(
    "data", [b"\x1f\x8b not gzip at all", b"PK\x03\x04 not a zip", b"\x28\xb5\x2f\xfd" + b"\xff" * 20]
)
def test_a_damaged_archive_is_reported(read, data):
    with pytest.raises(BadInput, match="ma séance cannot be read"):
        read(data)


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.jsonl cannot be read: No such file"):
        read_file(tmp_path / "gone.jsonl")


def test_limits_are_refused_clearly(read, tmp_path):
    with pytest.raises(TooLarge, match="nested"):
        read(b"[" * 100_000)
    megabyte = gzip.compress(b'{"role": "system", "content": null, "x": "' + b"a" * limits.MB + b'"}\n')
    with pytest.raises(TooLarge, match="decompressed"):
        read(megabyte * 300)
    with (tmp_path / "sparse").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(TooLarge, match="8,192 MB"):
        read_file(tmp_path / "sparse")


@pytest.mark.parametrize("padding", [limits.TOOL_CHARS // 2 - 20, 100])
def test_a_giant_result_keeps_its_ends_and_no_half_of_a_secret(padding):
    giant = f"{'.' * padding} {TOKEN} {'.' * 1_000_000} the end"
    (transcript,) = read_payload([claude("assistant", [use()]), claude("user", [result(giant)])])
    text = transcript.turns[0].text
    assert len(text) < limits.TOOL_CHARS + 100
    assert text.endswith("the end")
    assert "characters left out" in text
    assert "ghp_" not in text
    assert "from the middle of 1 long text" in transcript.warnings[0]


def test_every_field_is_cleaned_and_redacted():
    bad = f"\0\ud83d {TOKEN}"
    records = [
        claude("user", bad, sessionId=bad, cwd=bad),
        claude("assistant", [use(name=bad, command=bad)], sessionId=bad),
        claude("user", [result(bad)], sessionId=bad),
        {"type": bad[:2]},
    ]
    native = {**codec.to_payload(read_payload(FILES["codex"])[0]), "agent": bad, "warnings": [bad]}
    native["turns"][0]["text"] = bad
    for data in (records, json.dumps(records), native):
        stored = zstandard.decompress(codec.encode(read_payload(data)[0])).decode()
        assert "[REDACTED:github-token]" in stored
        assert TOKEN not in stored
        assert "\\u0000" not in stored


@pytest.mark.parametrize("name", FILES)
def test_our_own_form_reads_back_whole(read, name):
    (transcript,) = read_payload(FILES[name])
    assert codec.decode(codec.encode(transcript)) == transcript
    assert read_payload(codec.to_payload(transcript)) == [transcript]
    assert read(json.dumps(codec.to_payload(transcript)).encode()) == [transcript]


def test_our_own_form_is_refused_when_newer_or_damaged():
    payload = codec.to_payload(read_payload(FILES["codex"])[0])
    with pytest.raises(BadInput, match="another version"):
        read_payload({**payload, codec.VERSION_KEY: 2})
    with pytest.raises(BadInput, match="missing or wrong"):
        read_payload({**payload, "turns": [{"role": "boss"}]})
    with pytest.raises(BadInput, match="damaged"):
        codec.decode(b"junk")


def test_a_folder_is_listed_in_order_without_twins_or_repositories(tmp_path):
    for name in ("b.jsonl", "b.jsonl.zst", "a/c.jsonl.zst", ".git/HEAD", ".specstory/d.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert files_under(tmp_path) == [tmp_path / name for name in (".specstory/d.md", "a/c.jsonl.zst", "b.jsonl")]


@given(st.integers())
@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_damaged_input_is_read_or_refused_and_never_crashes(target, seed):
    mutate, check = fuzz.TARGETS[target]
    rng = random.Random(seed)
    for _ in range(5):
        check(mutate(rng))
