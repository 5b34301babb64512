"""OpenHands events, in the older action and observation form and in the SDK's."""

from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import looks_failed, make_call, reports_failure
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, first, mapping, moment, output, prose, string, word

_QUIET = {"null", "change_agent_state", "agent_state_changed", "recall", "think", "condensation", "system"}
_QUIET_KINDS = {"systempromptevent", "conversationstateupdateevent", "condensation", "pauseevent"}
_NOISE = {"kind", "thought", "impl_source", "translated_ipython_code", "confirmation_state", "security_risk", "hidden"}


def matches(record: Record) -> bool:
    if word(record.get("source")) not in ("user", "agent", "environment"):
        return False
    return word(record.get("kind")).endswith("event") or (
        "id" in record and bool(first(record, "action", "observation"))
    )


def read(records: Iterator[Record]) -> list[Draft]:
    draft = Draft("openhands", agent="openhands")
    for event in records:
        add = _add_sdk_event if "kind" in event else _add_action if "action" in event else _add_observation
        add(draft, event, moment(event.get("timestamp")))
    return [draft]


def _say(draft: Draft, event: Record, text: str, at: datetime | None) -> None:
    source = word(event.get("source"))
    if source == "user" and not text.startswith("Please continue working on the task on whatever approach"):
        draft.user(text, at)
    else:
        draft.say(Role.ASSISTANT if source == "agent" else Role.INJECTED, text, at)


def _arguments(action: object) -> Record:
    return {key: value for key, value in mapping(action).items() if key not in _NOISE}


def _add_action(draft: Draft, event: Record, at: datetime | None) -> None:
    name, arguments = word(event["action"]), mapping(event.get("args"))
    if name in ("message", "finish"):
        _say(draft, event, prose(first(arguments, "content", "final_thought", "thought")), at)
    elif name not in _QUIET:
        draft.say(Role.ASSISTANT, prose(arguments.get("thought")), at)
        draft.ask(event.get("id"), make_call(name, _arguments(arguments)), at)


def _add_observation(draft: Draft, event: Record, at: datetime | None) -> None:
    name, extras = word(event.get("observation")), mapping(event.get("extras"))
    if not name:
        draft.skip(event.get("type"), event)
    elif name not in _QUIET:
        text, metadata = output(event.get("content")), mapping(extras.get("metadata"))
        draft.cwd = draft.cwd or string(metadata.get("working_dir"))
        failed = name == "error" or reports_failure(extras) or reports_failure(metadata)
        draft.tool(draft.take(event.get("cause")), text, at, failed or (name != "run" and looks_failed(text)))


def _add_sdk_event(draft: Draft, event: Record, at: datetime | None) -> None:
    kind, call_id = word(event["kind"]), event.get("tool_call_id")
    if kind == "messageevent":
        _say(draft, event, prose(mapping(event.get("llm_message")).get("content")), at)
    elif kind == "actionevent":
        draft.say(Role.ASSISTANT, prose(event.get("thought")), at)
        draft.ask(call_id, make_call(event.get("tool_name"), _arguments(event.get("action"))), at)
    elif kind == "observationevent":
        seen = mapping(event.get("observation"))
        draft.tool(draft.take(call_id), output(first(seen, "content", "output")), at, reports_failure(seen))
    elif kind == "agenterrorevent":
        draft.tool(draft.take(call_id), output(event.get("error")), at, failed=True)
    elif kind == "userrejectobservation":
        draft.tool(draft.take(call_id), output(event.get("rejection_reason")), at, failed=None)
    elif kind not in _QUIET_KINDS:
        draft.skip(kind, event)
