"""The hook that runs on every prompt and tool call. It answers from the copy of the triggers, and imports late."""

import json
import os
import sys
import time

from dreaming.hooks import events
from dreaming.hooks.copy import Copy
from dreaming.triggers import Event, Place, telling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dreaming.hooks.folder import HookFolder
    from dreaming.triggers.types import Armed

_HEARS_BEFORE = ("claude-code", "codex")
"""These pass on a note that is given before a call. The others take only a refusal then, and notes with the result."""


def answer(agent: str, folder: str) -> None:
    """Whatever goes wrong goes to the log, and the agent carries on."""
    try:
        _remind(agent, folder, json.loads(sys.stdin.buffer.read()))
    except Exception as error:  # noqa: BLE001
        _home(folder).log_failure(f"remind {agent}", error)


def _remind(agent: str, folder: str, payload: "dict[str, Any]") -> None:
    name = payload["hook_event_name"]
    brief = _lost_brief(agent, folder, payload) if agent == "gemini-cli" and name not in events.BEFORE else ""
    happened = _events(agent, payload)
    fired = _fired(_fresh_copy(agent, folder), happened, payload.get("cwd"))
    if name not in events.BEFORE:
        fired = [one._replace(stop=False) for one in fired]
    elif agent not in _HEARS_BEFORE:
        fired = [one for one in fired if one.stop]
    if any(one.on == "path" for one in fired):
        from dreaming.hooks.repeats import not_in_files

        fired = not_in_files(fired, agent, payload, [event.text for event in happened if event.kind == "edit"])
    told = fired and _untold(agent, folder, payload, fired)
    if brief or told:
        from dreaming.reminders.wording import text_of

        text = f"{brief}\n{text_of(told)}".strip()
        print(json.dumps(_output(name, text, any(one.stop for one in told))), flush=True)
    if told:
        _record(agent, folder, payload, told)


def _lost_brief(agent: str, folder: str, payload: "dict[str, Any]") -> str:
    from dreaming.hooks.compaction import is_newly_compacted
    from dreaming.hooks.context import Context

    context = Context(folder, agent, payload["session_id"])
    if not is_newly_compacted(context, payload.get("transcript_path")):
        return ""
    from dreaming.hooks.main import brief_again

    return brief_again(_home(folder), agent, payload, context)


def _events(agent: str, payload: "dict[str, Any]") -> list[Event]:
    if payload["hook_event_name"] in events.PROMPT:
        return events.prompt_of(payload)
    if payload["hook_event_name"] in events.BEFORE:
        return events.calls_of(payload)
    return events.result_of(payload, agent) + ([] if agent in _HEARS_BEFORE else events.calls_of(payload))


def _fresh_copy(agent: str, folder: str) -> Copy:
    if (copy := Copy(folder, agent)).is_stale():
        from dreaming.hooks.refresh import refresh_soon

        refresh_soon(_home(folder), agent)
        return Copy(folder, agent)
    return copy


def _fired(copy: Copy, happened: list[Event], cwd: object) -> "list[Armed]":
    def place() -> Place:
        from dreaming.hooks.place import place_of

        return place_of(cwd if isinstance(cwd, str) else os.getcwd())

    fired = [one for event in happened for one in telling.firing(copy.rows(event.kind), event, time.time(), place)]
    return sorted(fired, key=lambda one: not one.stop)


def _untold(agent: str, folder: str, payload: "dict[str, Any]", fired: "list[Armed]") -> "list[Armed]":
    from dreaming.hooks.context import Context

    context = Context(folder, agent, payload["session_id"], payload.get("agent_id"))

    def is_new(one: "Armed") -> bool:
        unheard = context.add(one.memory_id)
        return context.add(f"{one.memory_id}.stop") if one.stop else unheard

    return telling.due(fired, is_new)


def _output(event: str, text: str, stop: bool) -> "dict[str, Any]":
    """A hook of ours may refuse a call, and never approves one."""
    if stop and event == "BeforeTool":
        return {"decision": "deny", "reason": text}
    said = {"permissionDecision": "deny", "permissionDecisionReason": text} if stop else {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event, **said}}


def _record(agent: str, folder: str, payload: "dict[str, Any]", told: "list[Armed]") -> None:
    from dreaming.hooks.main import session_of

    fields = ("memory_id", "version", "on", "text", "stop")
    reminders = [{name: getattr(one, name) for name in fields} | {"at": time.time()} for one in told]
    _home(folder).note(session_of(payload, agent) | {"reminders": reminders})


def _home(folder: str) -> "HookFolder":
    from pathlib import Path

    from dreaming.hooks.folder import HookFolder

    return HookFolder(Path(folder))
