"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, embedded, mapping, mappings, moment, output, prose, string, word


def matches(record: Record) -> bool:
    return word(record.get("schema_version")).startswith("atif") and "steps" in record


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return map(_draft, filter(matches, records))


def _draft(run: Record) -> Draft:
    agent = mapping(run.get("agent"))
    draft = Draft("atif", run.get("session_id"), string(agent.get("name")))
    if draft.id and (part := string(mapping(agent.get("extra")).get("continuation_index"))):
        draft.id += f":part-{part}"
    draft.delegated = True
    for step in mappings(run["steps"]):
        draft.copying = bool(step.get("is_copied_context"))
        source, text, at = word(step.get("source")), prose(step.get("message")), moment(step.get("timestamp"))
        if source == "user":
            draft.user(text, at)
            continue
        draft.say(Role.ASSISTANT if source == "agent" else Role.INJECTED, text, at)
        _add_tools(draft, step, at)
        # The harness sets the task. Who speaks after the agent is a person, except in Terminus's loop.
        if source == "agent" and not draft.copying:
            draft.delegated = (draft.agent or "").startswith("terminus")
    return draft


def _add_tools(draft: Draft, step: Record, at: datetime | None) -> None:
    for call in mappings(step.get("tool_calls")):
        draft.ask(call.get("tool_call_id"), make_call(call.get("function_name"), call.get("arguments")), at)
    # Terminus writes its commands in the reply itself.
    typed = mappings(mapping(embedded(step.get("message"))).get("commands"))
    if typed and not step.get("tool_calls"):
        draft.ask("", make_call("bash", "".join(string(keys.get("keystrokes")) for keys in typed).strip()), at)
    for result in mappings(mapping(step.get("observation")).get("results")):
        text = output(result.get("content"))
        draft.tool(draft.take(result.get("source_call_id")), text, at, looks_failed(text))
    draft.close_calls()
