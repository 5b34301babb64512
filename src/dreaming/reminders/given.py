"""Triggers as a person or a program gives them: checked, so that none is stored that could never fire."""

from collections.abc import Callable, Iterable, Sequence, Sized
from datetime import date, datetime

from dreaming.errors import BadInput
from dreaming.records import Trigger
from dreaming.triggers import WATCHES, commands, paths, topics
from dreaming.triggers.telling import STOPPABLE

MOST, LONGEST = 20, 300
_PARTS: dict[str, Callable[[str], Sized]] = {
    "command": commands.patterns_of,
    "error": str.split,
    "path": paths.parts_of,
    "topic": topics.words_of,
}
Texts = str | Iterable[str] | None


def triggers_from(*, command: Texts, error: Texts, path: Texts, topic: Texts, stop: bool) -> list[Trigger]:
    """`stop` is for the commands and paths among them."""
    given = {"command": command, "error": error, "path": path, "topic": topic}
    triggers = [
        Trigger(on=on, text=text, stop=stop and on in STOPPABLE)
        for on, texts in given.items()
        for text in ([texts] if isinstance(texts, str) else texts or ())
    ]
    if stop and not any(trigger.stop for trigger in triggers):
        raise BadInput("Only a command or an edit can be stopped. Give --on-command or --on-path as well.")
    return triggers


def day_from(given: date | str | None) -> date | None:
    if given is None or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        return date.fromisoformat(str(given).strip())
    except ValueError:
        raise BadInput(f"The last day must be a date like 2030-12-31, not {str(given)[:40]!r}.") from None


def checked(triggers: Sequence[Trigger]) -> list[Trigger]:
    """Each once, without secrets and without what it claims to have been tried on."""
    if len(triggers) > MOST:
        raise BadInput(f"A memory may have {MOST} triggers, and {len(triggers)} were given.")
    return list({(one.on, one.text): one for one in map(_checked, triggers)}.values())


def _checked(trigger: Trigger) -> Trigger:
    from dreaming.redaction import redact

    if trigger.on not in WATCHES:
        raise BadInput(f"A trigger is on a command, an error, a path or a topic, not on {trigger.on[:40]!r}.")
    text = " ".join(trigger.text.split()) if trigger.on in ("error", "topic") else trigger.text.strip()
    if len(text) > LONGEST or not text.isprintable() or not _PARTS[trigger.on](text):
        raise BadInput(f"The {trigger.on} of a trigger must be one line of 1 to {LONGEST} characters: {text[:60]!r}.")
    if trigger.stop and trigger.on not in STOPPABLE:
        raise BadInput(f"Only a command or an edit can be stopped, not the {trigger.on} {text!r}.")
    return Trigger(on=trigger.on, text=redact(text), stop=trigger.stop, off=trigger.off)
