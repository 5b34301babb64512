"""SWE-agent's .traj files. No person is present, and there are no exit codes."""

from collections.abc import Iterator

from dreaming.transcripts.calls import looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.values import Record, embedded, mapping, mappings, output, prose, string, word

_EDITS = {"edit", "create", "insert"}
_READS = {"open", "goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file"}
_BAD_EDIT = ("Your proposed edit has introduced", "No replacement was performed")


def matches(record: Record) -> bool:
    return any("action" in step and "observation" in step for step in mappings(record.get("trajectory"))[:5])


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return map(_draft, filter(matches, records))


def _draft(run: Record) -> Draft:
    draft = Draft("swe-agent", agent="swe-agent")
    prompts = [entry for entry in mappings(run.get("history")) if word(entry.get("role")) == "user"]
    draft.say(
        Role.INJECTED, next((prose(entry.get("content")) for entry in prompts if not entry.get("is_demo")), ""), None
    )
    for step in mappings(run["trajectory"]):
        state, text = mapping(embedded(step.get("state"))), output(step.get("observation"))
        draft.cwd = draft.cwd or string(state.get("working_dir"))
        draft.say(Role.ASSISTANT, prose(step.get("thought")), None)
        call = _call(string(step.get("action")).strip(), string(state.get("open_file")))
        draft.tool(call, text, None, text.startswith(_BAD_EDIT) or looks_failed(text))
    return draft


def _call(action: str, open_file: str) -> Call:
    name, _, rest = action.partition(" ")
    if name == "str_replace_editor":
        verb, _, rest = rest.partition(" ")
        return Call(name, Action.READ if verb == "view" else Action.EDIT, rest.replace(" ", "\n", 1))
    if name in ("create", "open"):
        open_file, _, rest = rest.partition(" ")
    if name in _EDITS | _READS:
        return Call(name, Action.EDIT if name in _EDITS else Action.READ, f"{open_file}\n{rest}".strip())
    return make_call("bash", action)
