"""What an agent runs: `dreaming hook start|end AGENT FOLDER`, with the event as JSON on stdin."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput, DreamingError
from dreaming.hooks.folder import HookFolder


def answer(action: str, agent: str, folder: str) -> None:
    """Whatever goes wrong goes to the log: a hook never breaks its agent."""
    home = HookFolder(Path(folder))
    try:
        _ACTIONS[action](home, agent)
    except Exception as error:  # noqa: BLE001
        import traceback

        with suppress(OSError):
            detail = error if isinstance(error, DreamingError) else traceback.format_exc()
            home.log(f"{action} {agent}: {detail}")


def _end(home: HookFolder, agent: str) -> None:
    home.note(_event(home, agent) | {"ended": True})
    home.wake()


def _start(home: HookFolder, agent: str) -> None:
    from dreaming.hooks.start import brief_for

    event = _event(home, agent)
    try:
        text, versions = brief_for(home, agent, event["session_id"])
        event["given"] = [(time.time(), versions)] if versions else []
        if text:
            context = {"hookEventName": "SessionStart", "additionalContext": text}
            print(json.dumps({"hookSpecificOutput": context}), flush=True)
    finally:
        home.note(event)
        home.wake()


def _drain(home: HookFolder, _agent: str) -> None:
    from dreaming.hooks.background import drain

    drain(home)


def _event(home: HookFolder, agent: str) -> dict[str, Any]:
    if not home.profile.exists():
        raise BadInput("These hooks are not installed here. Run `dreaming hooks install`.")
    try:
        payload = json.loads(sys.stdin.buffer.read())
        session_id, path = payload["session_id"], payload.get("transcript_path")
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput("The agent sent no JSON object with a session_id.") from error
    if not (isinstance(session_id, str) and session_id.strip() and session_id.isprintable()):
        raise BadInput("The agent sent a session_id that is not a name.")
    transcript = str(Path(path).expanduser().absolute()) if path and isinstance(path, str) else ""
    return {"agent": agent, "session_id": session_id[:200], "transcript": transcript}


_ACTIONS = {"start": _start, "end": _end, "drain": _drain}
