"""Which memories an event calls for. The hooks and the route both decide here."""

from dreaming.triggers import paths
from dreaming.triggers.cues import cues_of, searched
from dreaming.triggers.matching import fires
from dreaming.triggers.types import WATCHES, Armed, Event, Place, Trigger
from dreaming.triggers.wrappers import runs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

AT_ONCE = 3
"""The most memories in one reminder. Others wait for the next time that they fire."""
STOPPABLE = ("command", "path")
_SHORT_REASON = 160


def armed(memory: "Mapping[str, Any]", until: float | None) -> list[Armed]:
    """The triggers of a stored memory that are on. An unconfirmed memory stops nothing."""
    found = []
    for given in memory["triggers"]:
        stop = bool(given.get("stop")) and given["on"] in STOPPABLE and not memory["trial"]
        trigger = Trigger(given["on"], given["text"], stop)
        if trigger.on in WATCHES and not given.get("off"):
            about = (memory["id"], memory["version"], _line(memory), until, memory["branch"], memory["folder"])
            found.append(Armed(cues_of(trigger), trigger.on, trigger.text, stop, *about))
    return found


def firing(rows: "Iterable[Any]", event: Event, now: float, place: "Callable[[], Place]") -> list[Armed]:
    """One trigger for each memory that the event calls for, stops first. `rows` have the fields of `Armed`."""
    text = searched(event)
    found: dict[str, Armed] = {}
    for row in rows:
        for cue in row[0]:
            if cue not in text:
                break
        else:
            one = Armed(*row)
            if (one.until is None or now < one.until) and fires(Trigger(one.on, one.text), event):
                holds = _holds(one, event, place()) if one.branch or one.folder else True
                if holds is not False and not (one.memory_id in found and found[one.memory_id].stop):
                    found[one.memory_id] = one._replace(stop=one.stop and bool(holds))
    return sorted(found.values(), key=lambda one: not one.stop)


def due(fired: list[Armed], is_new: "Callable[[Armed], bool]") -> list[Armed]:
    """Those to tell now. Every stop is spent at once, so that the call goes through the second time."""
    told: list[Armed] = []
    for one in fired:
        if (one.stop or len(told) < AT_ONCE) and is_new(one):
            told.append(one)
    return told


def _line(memory: "Mapping[str, Any]") -> str:
    reason = memory["reason"]
    parts = [
        "Unconfirmed:" if memory["trial"] else "",
        f"On branch {memory['branch']}:" if memory["branch"] else "",
        f"Under {memory['folder']}:" if memory["folder"] else "",
        memory["text"],
        f"Reason: {reason}" if len(reason) <= _SHORT_REASON and reason not in memory["text"] else "",
        f"[{memory['id']}]",
    ]
    return " ".join(" ".join(parts).split())


def _holds(one: Armed, event: Event, place: Place) -> bool | None:
    """None when it cannot be known. The memory is then told, since its line names the limit, but stops nothing."""
    on_branch = paths.like(one.branch, place.branch) if one.branch and place.branch else None
    answers = [on_branch if one.branch else True, _under(one.folder, event, place.folder) if one.folder else True]
    return False if False in answers else None if None in answers else True


def _under(folder: str, event: Event, working: str | None) -> bool | None:
    if event.kind == "edit":
        return paths.covers(folder, event.text)
    if event.kind == "prompt":
        return None
    named = [f"{working or ''}/{word}" for run in runs_of(event.text) for word in run.words[1:] or [""]]
    return any(paths.covers(folder, path) for path in named) or (None if working is None else False)
