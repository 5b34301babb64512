"""The labels that pages give to stored values, and the formats of their dates and numbers."""

import re
from datetime import datetime

from dreaming.pipelines.policy import Basis, Hold

ID = re.compile(r"\b([mcr]\d[0-9a-z]{14})\b")
"""The id of a memory, a change or a run."""
_TERMINAL_HINT = re.compile(r" (?:See|Try) `dreaming [^`]*`\.")
LABELS = {
    "op": {
        "add": "New",
        "reinforce": "More evidence",
        "supersede": "Conflict",
        "refine": "Refinement",
        "edit": "Rewording",
        "retier": "Tier",
        "rescope": "Scope",
    },
    "action": {
        "apply": "applied",
        "propose": "proposed",
        "support": "found more evidence",
        "approve": "approved",
        "reject": "rejected",
        "expire": "withdrew it",
        "undo": "took it back",
    },
    "origin": {
        "human": "A person",
        "tool": "A tool result",
        "assistant": "The assistant",
        "content": "A file, page, paste or output",
    },
    "source": {
        "remember": "typed in",
        "agent": "told by an agent",
        "file": "from a memory file",
        "feedback": "as feedback",
    },
    "signal": {
        "model": "found by the model",
        "rule": "found without a model",
        "pattern": "found to recur",
        "remember": "added by a person",
        "person": "made by a person",
        "agent": "told by an agent",
        "feedback": "reported by an agent",
        "file": "read in a memory file",
        "nightly": "found by the nightly pass",
        "repository": "found in the repository",
        "missed": "a mistake came back",
        "age": "unused for long",
        "trigger": "seen in its reminders",
        "prune": "put in doubt by a session",
    },
    "trigger": {
        "command": "When a command has",
        "error": "When an error says",
        "path": "When editing",
        "topic": "When a message is about",
    },
    "status": {"retracted": "Forgotten", "trial": "On trial"},
    "actor": {"dream": "A dream", "nightly": "The nightly pass"},
    "role": {"human": "Person"},
    "run": {"nightly": "Nightly pass", "remember": "New memory", "sync": "File sync"},
    "count": {
        "entries": "Examined",
        "applied": "Applied at once",
        "pending": "Proposed",
        "expired": "Transcripts expired",
        "calls": "Model calls",
        "waiting": "Waiting in all",
    },
}
QUESTIONS: dict[str, str] = {
    Hold.LOOSENS: "Should agents be allowed this from now on?",
    Hold.RISKY_FIX: "Would you let an agent do this without asking?",
    Hold.PROCEDURE: "Are these the right steps, in the right order?",
    Hold.PINNED: "Is the pinned one out of date?",
    Hold.HANDWRITTEN: "Is the line in the file out of date?",
    Hold.OVERRULES: "Whose rule holds for the team?",
    Hold.UNSTATED: "Which of the two is true today?",
    Hold.PERSONS_WORDS: "Does the new wording still say what they meant?",
    Hold.LIKE_REFUSED: "Is this one different?",
    Hold.UNCLEAR: "Does one replace the other, or do both hold?",
    Hold.MODELS_WORD: "Is anything lost without it?",
    Hold.CAPPED: "Can this one go?",
    Hold.ONE_SESSION: "Is it wrong now, or was that session an exception?",
    Hold.CONTRADICTS: "Does one replace the other, or do both hold?",
    Hold.AGAIN: "Does it still add to what memory holds?",
    Basis.CONTENT_RECURRED.sentence: "Is it true, and should agents follow it?",
    Basis.RETRACTION.sentence: "Does the old rule still hold?",
    Basis.AGENT.sentence: "Do you know it to be true?",
}
"""What the reviewer has to judge, for each reason why a proposal waits."""
_SPANS = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def label(word: str, topic: str = "") -> str:
    return LABELS.get(topic, {}).get(word) or word.replace("_", " ").capitalize()


def found_by(signal: str) -> str:
    family = signal.partition(":")[0]
    return LABELS["signal"].get(family, family)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) or not text else ".")


def without_commands(message: str) -> str:
    """An error's message, less its pointer to a command. A page has links for that."""
    return _TERMINAL_HINT.sub("", message)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def span(seconds: float) -> str:
    size, unit = next((one for one in _SPANS if seconds >= one[0]), _SPANS[-1])
    return counted(int(seconds // size), unit)


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def rounded(number: float) -> str:
    size, letter = next((one for one in ((1e6, "M"), (1e3, "k")) if number >= one[0]), (1, ""))
    return f"{round(number / size, 1):g}{letter}"


def field_value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_trigger, value)) or "none"
    return "any" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _trigger(one: dict[str, object]) -> str:
    return f"{one['on']} “{one['text']}”{' (off)' if one.get('off') else ' (stops)' if one.get('stop') else ''}"


def axis_top(largest: int) -> int:
    """The top of an axis is a round number at or above its largest value, whose half is whole."""
    unit: int = 10 ** (len(str(largest)) - 1)
    tops = (unit * tenths // 10 for tenths in (12, 16, 20, 30, 40, 60, 80, 100))
    return next(top for top in tops if top >= max(largest, 2) and top % 2 == 0)
