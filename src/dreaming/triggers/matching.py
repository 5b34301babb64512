"""Whether a trigger fires on an event."""

from dreaming.triggers import commands, errors, paths, topics
from dreaming.triggers.types import WATCHES, Event, Trigger


def fires(trigger: Trigger, event: Event) -> bool:
    if trigger.off or WATCHES.get(trigger.on) != event.kind:
        return False
    if trigger.on == "command":
        return commands.runs(trigger.text, event.text)
    if trigger.on == "error":
        return errors.met(trigger.text, event)
    if trigger.on == "path":
        return paths.covers(trigger.text, event.text)
    return topics.raised(trigger.text, event.text)
