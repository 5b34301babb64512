"""Cues: pieces of text that an event must hold for a trigger to fire. They rule out most triggers at little cost."""

from dreaming.triggers import commands, errors, paths, topics
from dreaming.triggers.types import Event, Trigger

_QUOTING = str.maketrans("", "", "'\"\\\r\n")


def cues_of(trigger: Trigger) -> list[str]:
    if trigger.on == "error":
        return [errors.plain(trigger.text)]
    if trigger.on == "topic":
        return [min(topics.forms(word), key=len)[:-1] for word in topics.words_of(trigger.text)]
    if trigger.on == "path":
        words = [] if "{" in trigger.text else paths.parts_of(trigger.text)
    else:
        patterns = commands.patterns_of(trigger.text)
        words = [word for pattern in patterns for word in pattern if not commands.is_flag_group(word)]
    pieces = (piece for word in words if "[" not in word and "$" not in word for piece in _literal(word))
    return [piece.translate(_QUOTING) for piece in pieces if len(piece) > 1]


def searched(event: Event) -> str:
    """The form of an event in which cues are looked for."""
    if event.kind == "result":
        return errors.plain_output(event.output)
    return topics.folded(event.text) if event.kind == "prompt" else event.text.translate(_QUOTING)


def _literal(word: str) -> list[str]:
    return word.replace("?", "*").replace("/", "*").replace(" ", "*").split("*")
