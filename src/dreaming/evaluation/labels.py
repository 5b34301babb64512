"""Labelled sessions and pairs."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from dreaming.errors import BadInput
from dreaming.evaluation import forms
from dreaming.evaluation.forms import Text
from dreaming.pipelines.types import statement
from dreaming.transcripts.read import files_under
from dreaming.vocabulary import Relation


class Passage(BaseModel):
    file: Text
    quote: Text

    def overlaps(self, quote: str) -> bool:
        """One holds the other, or they share half of the shorter where one ends and the other starts."""
        short, long = sorted((flat(self.quote), flat(quote)), key=len)
        sizes = range(len(short) // 2 + 1, len(short))
        return short in long or any(long.endswith(short[:n]) or long.startswith(short[-n:]) for n in sizes)


class LessonLabel(Passage):
    lesson: str = ""
    strength: Literal["must", "may"]
    terms: list[Annotated[list[Text], Field(min_length=1)]] = Field(min_length=1)

    def matches(self, text: str) -> bool:
        return all(any(term.lower() in text.lower() for term in group) for group in self.terms)


class PairLabel(BaseModel):
    old: Text
    new: Text
    relation: Relation


@dataclass
class LabelledFile:
    name: str
    path: Path
    lessons: list[LessonLabel] = field(default_factory=list)
    not_lessons: list[Passage] = field(default_factory=list)


def flat(text: str) -> str:
    return " ".join(text.split())


def labelled_files(folder: Path) -> list[LabelledFile]:
    """Those that were read for lessons, including the ones in which none was found."""
    lessons, others = folder / "lessons.jsonl", folder / "not-lessons.jsonl"
    if not (lessons.exists() or others.exists()):
        return []
    root = folder / "transcripts" if (folder / "transcripts").is_dir() else folder
    files = {name: LabelledFile(name, root / name) for name in _read_for_lessons(folder, root)}

    def file_of(label: Passage, path: Path, number: int) -> LabelledFile:
        name = Path(label.file).as_posix()
        if not (root / name).exists():
            raise BadInput(f"{path}, line {number}: there is no file {name!r} in {root}.")
        return files.setdefault(name, LabelledFile(name, root / name))

    for number, lesson in forms.lines(lessons, LessonLabel).items():
        file_of(lesson, lessons, number).lessons.append(lesson)
    for number, passage in forms.lines(others, Passage).items():
        file_of(passage, others, number).not_lessons.append(passage)
    return [files[name] for name in sorted(files)]


def labelled_pairs(folder: Path) -> dict[int, PairLabel]:
    pairs = forms.lines(path := folder / "pairs.jsonl", PairLabel)
    for number, pair in pairs.items():
        try:
            pair.old, pair.new = statement(pair.old), statement(pair.new)
        except BadInput as error:
            raise BadInput(f"{path}, line {number}: {error}") from error
    return pairs


def _read_for_lessons(folder: Path, root: Path) -> list[str]:
    if root == folder:
        return []
    if not (sources := folder / "SOURCES.tsv").exists():
        return [path.relative_to(root).as_posix() for path in files_under(root)]
    rows = csv.DictReader(forms.text_of(sources).splitlines(), delimiter="\t", restval="")
    if not {"file", "labelled"} <= set(rows.fieldnames or ()):
        raise BadInput(f"{sources}, line 1: expected the columns `file` and `labelled`.")
    marked = [row["file"] for row in rows if row["labelled"] == "yes"]
    return [name.removeprefix("transcripts/") for name in marked if name.startswith("transcripts/")]
