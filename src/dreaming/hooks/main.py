"""What an agent runs: `dreaming hook start|end AGENT FOLDER`, with the event as JSON on stdin."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput, DreamingError
from dreaming.hooks.context import BRIEF, Context
from dreaming.hooks.folder import NOT_INSTALLED, HookFolder, save

_UPGRADE = "Dreaming can now remind your agent as it works. To turn that on, run `dreaming hooks install` again."


def answer(action: str, agent: str, folder: str) -> None:
    """Whatever goes wrong goes to the log: a hook never breaks its agent."""
    home = HookFolder(Path(folder))
    try:
        _ACTIONS[action](home, agent)
    except Exception as error:  # noqa: BLE001
        home.log_failure(f"{action} {agent}", error)


def session_of(payload: dict[str, Any], agent: str) -> dict[str, Any]:
    """What the spool keeps of any hook's input."""
    session_id, path = payload["session_id"], payload.get("transcript_path")
    if not (isinstance(session_id, str) and session_id.strip() and session_id.isprintable()):
        raise BadInput("The agent sent a session_id that is not a name.")
    own = path and isinstance(path, str) and not payload.get("agent_id")  # A sub-agent may name its own file.
    transcript = str(Path(str(path)).expanduser().absolute()) if own else ""
    return {"agent": agent, "session_id": session_id[:200], "transcript": transcript}


def _end(home: HookFolder, agent: str) -> None:
    home.note(session_of(_payload(home), agent) | {"ended": True})
    home.wake()


def _start(home: HookFolder, agent: str) -> None:
    from dreaming.hooks import health

    payload = _payload(home)
    session = session_of(payload, agent)
    event = "SubagentStart" if payload.get("hook_event_name") == "SubagentStart" else "SessionStart"
    context = Context(str(home.folder), agent, payload["session_id"], payload.get("agent_id"))
    if payload.get("source") in ("compact", "clear"):
        context.clear()
    text, told = "", []
    try:
        _follow_move(home, payload)
        # Gemini CLI drops what hooks told it when it resumes.
        if not (payload.get("source") == "resume" and context.holds(BRIEF) and agent != "gemini-cli"):
            text = _brief(home, session, context, payload)
        if event == "SessionStart":
            told.append(_prepare_reminders(home, agent))
            if payload.get("source") != "compact":
                told.insert(0, health.line(home, agent))
    except Exception as error:
        told = [health.fault(home, error, has_brief=bool(text))]
        raise
    finally:
        _print(event, text, " ".join(filter(None, told)))
        home.note(session)
        if event == "SessionStart":
            home.wake()


def brief_again(home: HookFolder, agent: str, payload: dict[str, Any], context: Context) -> str:
    """For a session that was compacted without a start hook. The hook that asks has more to say, so it never raises."""
    try:
        session = session_of(payload, agent)
        text = _brief(home, session, context, payload)
        home.note(session)
    except DreamingError as error:
        home.log(f"The brief was not given again after a compaction. {error}")
        return ""
    return text


def _print(event: str, for_agent: str, for_person: str) -> None:
    output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": for_agent}}
    if for_agent or for_person:
        print(json.dumps(output | ({"systemMessage": for_person} if for_person else {})), flush=True)


def _follow_move(home: HookFolder, payload: dict[str, Any]) -> None:
    """The repository's own folder says who works in it."""
    profile = home.load()[0]
    if not Path(profile["folder"]).is_dir() and isinstance(cwd := payload.get("cwd"), str):
        from dreaming.places import main_checkout

        save(home.profile, profile | {"folder": str(main_checkout(Path(cwd)))})


def _brief(home: HookFolder, session: dict[str, Any], context: Context, payload: dict[str, Any]) -> str:
    from dreaming.hooks.repeats import shortened
    from dreaming.hooks.start import brief_for

    text, versions, recorded = brief_for(home, session["agent"], session["session_id"])
    session["given"] = [(time.time(), versions)] if versions and not recorded else []
    rest, to_come = shortened(text, session["agent"], payload)
    for name in (BRIEF, *versions.keys() - to_come) if text else ():
        context.add(name)
    return rest


def _prepare_reminders(home: HookFolder, agent: str) -> str:
    """Fetch the triggers before the first command. Hooks from before there were reminders get a notice, once."""
    if agent in home.load()[0].get("reminders", ()):
        try:
            _refresh(home, agent)
        except DreamingError as error:
            home.log(f"The triggers were not fetched, so the last copy is used. {error}")
        return ""
    told = home.folder / f"upgrade-{agent}"
    notice = "" if told.exists() else _UPGRADE
    told.touch()
    return notice


def _refresh(home: HookFolder, agent: str) -> None:
    from dreaming.hooks.refresh import refresh

    refresh(home, agent)


def _drain(home: HookFolder, _agent: str) -> None:
    from dreaming.hooks.background import drain

    drain(home)


def _payload(home: HookFolder) -> dict[str, Any]:
    if not home.profile.exists():
        raise BadInput(NOT_INSTALLED)
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError:
        payload = None
    if not isinstance(payload, dict) or "session_id" not in payload:
        raise BadInput("The agent sent no JSON object with a session_id.")
    return payload


_ACTIONS = {"start": _start, "end": _end, "drain": _drain, "refresh": _refresh}
