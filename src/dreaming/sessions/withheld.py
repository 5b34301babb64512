"""Keeping the lessons that wait or were turned down out of any WORKLOG that an agent is given.

A dream cleans its WORKLOG of its own lessons. But a checkpoint is the agent's own text, and a lesson may be proposed or
turned down long after another session repeated it. So each WORKLOG is checked again as it is served.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Ask = Callable[[str, Mapping[str, object]], Sequence[Sequence[Any]]]
"""Runs a query with `:named` parameters, on SQLite or PostgreSQL."""

_WITHHELD = """SELECT text FROM memories WHERE project = :project
    AND status IN ('proposed', 'rejected', 'retracted', 'void') ORDER BY changed_at DESC LIMIT 300"""
_SHARE = 0.8
"""A sentence restates a lesson if it has this share of the lesson's terms, and does not say the opposite."""
_SENTENCES = re.compile(r"(?<=[.!?])\s+")


def withheld(ask: Ask, project: str) -> list[str]:
    return [text for (text,) in ask(_WITHHELD, {"project": project})]


def without(worklog: Mapping[str, Any], lessons: Sequence[str]) -> dict[str, Any]:
    """The WORKLOG, less each sentence that restates one of the lessons."""
    if not lessons:
        return dict(worklog)
    from dreaming.text.words import subject  # Late, since a start hook seldom needs it.

    about = [(lesson, terms) for lesson in lessons if len(terms := subject(lesson)) > 1]

    def restates(text: str) -> bool:
        said = subject(text)
        return any(len(terms & said) >= _SHARE * len(terms) and _agrees(text, lesson) for lesson, terms in about)

    def kept(item: str) -> str:
        if not restates(item):
            return item
        rest = " ".join(one for one in _SENTENCES.split(item) if not restates(one))
        return "" if restates(rest) else rest

    return {
        name: kept(part) if name == "goal" else list(filter(None, map(kept, part))) for name, part in worklog.items()
    }


def _agrees(text: str, lesson: str) -> bool:
    from dreaming.text.negation import inverts

    return lesson in text or not inverts(text, lesson)
