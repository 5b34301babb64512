"""The labelled sets that stand beside these tests."""

from pathlib import Path


def rows(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


PAIRS = rows("pairs.txt")
ENTRIES = [entry for entry, *_ in rows("questions.txt") if entry != "-"]
QUESTIONS = [(asked, entry) for entry, *all_asked in rows("questions.txt") for asked in all_asked if entry != "-"]
UNANSWERED = [asked for entry, *all_asked in rows("questions.txt") for asked in all_asked if entry == "-"]
