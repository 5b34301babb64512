"""One evaluation: choose the cases, run each in a project of its own, and score those that did not fail."""

import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from dreaming import prompts
from dreaming.errors import BadInput, ModelError
from dreaming.evaluation import lessons, pairs, sequences
from dreaming.evaluation.answers import Recorder
from dreaming.evaluation.labels import labelled_files, labelled_pairs
from dreaming.evaluation.memorycode import dialogues
from dreaming.evaluation.scores import Evaluation, Failed
from dreaming.evaluation.scratch import Scratch
from dreaming.settings import Settings
from dreaming.vocabulary import Policy

SAMPLE = Path(__file__).with_name("sample")
Case = TypeVar("Case")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Subset:
    forms: Sequence[str] = ()
    globs: Sequence[str] = ()
    limit: int | None = None

    def of(self, form: str, load: Callable[[], Mapping[str, Case]]) -> dict[str, Case]:
        """A limit takes a fixed random sample, since files are often sorted. A higher one only adds to it."""
        cases = load() if form in self.forms or not self.forms else {}
        shuffled = sorted(filter(self._wants, cases), key=lambda name: hashlib.sha256(name.encode()).digest())
        chosen = set(shuffled[: self.limit])
        return {name: case for name, case in cases.items() if name in chosen}

    def _wants(self, name: str) -> bool:
        names = (name, name.rpartition("/")[2], name.partition(":")[0])
        return not self.globs or any(fnmatchcase(one, glob) for one in names for glob in self.globs)


def evaluate(
    folder: Path, subset: Subset, settings: Settings, chat: Recorder | None, tell: Callable[[str], None]
) -> Evaluation:
    """Every label is checked before the first call."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Name the folder that holds the labels.")
    files = subset.of("lessons", lambda: {one.name: one for one in labelled_files(folder)})
    couples = subset.of("pairs", lambda: {f"pairs.jsonl:{at}": one for at, one in labelled_pairs(folder).items()})
    talks = subset.of("sequences", lambda: {one.name: one for one in dialogues(folder)})
    if not (total := len(files) + len(couples) + len(talks)):
        raise BadInput(
            f"Nothing to evaluate in {folder}{' with these options' * (subset != Subset())}. Expected labels in "
            "lessons.jsonl, not-lessons.jsonl or pairs.jsonl, or MemoryCode's dialogue_*.json."
        )
    settings = replace(chat.settings if chat else settings, policy=Policy.AUTO, daily_tokens=sys.maxsize)
    with closing(Scratch(settings, chat)) as scratch:
        trial = _Trial(scratch, total, tell)
        dreamed = trial.each(files, lessons.dream_file)
        reconciled = trial.each(couples, pairs.remember_pair)
        followed = trial.each(talks, sequences.follow)
        return Evaluation(
            model=chat.model if chat else None,
            context_tokens=settings.context_tokens,
            prompt_version=prompts.version(settings.prompts),
            lessons=lessons.score(list(dreamed.values())) if files else None,
            pairs=pairs.score(reconciled) if couples else None,
            sequences=sequences.score(list(followed.values())) if talks else None,
            failed=trial.failed,
            usage=scratch.usage(),
            answers_reused=chat.reused if chat else 0,
        )


class _Trial:
    def __init__(self, scratch: Scratch, total: int, tell: Callable[[str], None]) -> None:
        self.failed: list[Failed] = []
        self._scratch, self._total, self._tell, self._started = scratch, total, tell, 0

    def each(self, cases: dict[str, Case], run: Callable[[Scratch, str, Case], Result]) -> dict[str, Result]:
        results = {}
        for name, case in cases.items():
            self._started += 1
            self._tell(f"Case {self._started} of {self._total}: {name}")
            try:
                results[name] = run(self._scratch, f"case-{self._started}", case)
            except (ModelError, BadInput) as error:
                self.failed.append(Failed(case=name, error=str(error)))
                self._tell(f"Failed: {error}")
        return results
