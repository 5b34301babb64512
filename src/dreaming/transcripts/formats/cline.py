"""Cline's and Roo Code's way of writing messages, inside a plain message list or an exported chat.

The user's side holds tool results and the harness's text. A person's words are only what stands between certain tags.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import is_failure_code, looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.speakers import without_spans
from dreaming.transcripts.values import Record, block_text, blocks, embedded, mapping, mappings, output, string, word

_FOLDER = re.compile(r"# Current Work(?:ing|space) Directory \(([^\n]{1,1000}?)\) Files")
_DETAILS = "<environment_details>"
_STATE = re.compile(r"^# (?:VSCode|Visual Studio Code|Current) ", re.M)
_RESULT = re.compile(r"\[([a-z]{1,30}_\w{1,80})(?: (.{1,50000}?))?\] Result:\s*", re.S)
_OPENING = re.compile(
    r"<task>\n.*</task>\s*$|<user_(?:input mode|command slash)=|\[(?:TASK RESUMPTION|SYSTEM)\] "
    r"|\[ERROR\] You did not use a tool",
    re.S,
)
_TYPED = re.compile(r"<(task|feedback|answer|user_message|user_input|user_command)(?: [^<>\n]{0,200})?>")
_FEEDBACK = re.compile(r"The user (?:denied|approved|provided|has)\b[^\n]{0,300}\n<feedback>")
_ELEMENT = re.compile(r"^[ \t]{0,8}<([a-z]{1,30}(?:_[a-z]{1,30}){1,4})>", re.M)
_FIELD = re.compile(r"<([a-z_]{1,40})>")
_EXIT = re.compile(r"\bexit code:? (-?\d{1,4})", re.I)
_REPLIES = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
}
"""Tools that speak to the person, each with the field that is said. Their result is the person's answer."""


def is_cline(content: object) -> bool:
    for block in blocks(content):
        text, details = _without_details(block_text(block).strip())
        if _STATE.search(details) or _OPENING.match(text) or _RESULT.match(text) or _is_batch(block):
            return True
    return False


def add_reply(draft: Draft, content: object, at: datetime | None) -> None:
    """A call is an XML element in the text, or a block of its own."""
    for block in blocks(content):
        if word(block.get("type")) == "tool_use":
            _ask(draft, string(block.get("id")), string(block.get("name")), mapping(block.get("input")), at)
            continue
        text, position = without_spans(block_text(block), "<thinking>", "</thinking>"), 0
        for name, inner, span in _elements(_ELEMENT, text):
            draft.say(Role.ASSISTANT, text[position : span.start], at)
            _ask(draft, name, name, _fields(inner), at)
            position = span.stop
        draft.say(Role.ASSISTANT, text[position:], at)


def add_message(draft: Draft, content: object, at: datetime | None) -> None:
    """A result's header and its body are one block, or one block after the other."""
    draft.format, draft.agent = "cline", draft.agent or "cline"
    waiting: Call | None = None
    for block in blocks(content):
        text, details = _without_details(block_text(block).strip())
        if word(block.get("type")) == "tool_result":
            _add_native_result(draft, block, at)
        elif header := _RESULT.match(text):
            waiting = _call_of(draft, header[1], header[2] or "")
            text = text[header.end() :]
        if waiting and text:
            _add_result(draft, waiting, text.strip(), at)
            waiting = None
        elif text:
            _add_text(draft, text, at)
        if folder := _FOLDER.search(details):
            draft.cwd = draft.cwd or folder[1]
    if waiting and waiting.name not in _REPLIES:
        draft.tool(waiting, "", at)


def _without_details(text: str) -> tuple[str, str]:
    """The text, and the account of the editor's state that ends it."""
    before, found, details = text.rpartition(_DETAILS)
    return (before.strip(), details) if found and text.endswith("</environment_details>") else (text, "")


def _elements(opening: re.Pattern[str], text: str) -> Iterator[tuple[str, str, slice]]:
    position = 0
    while found := opening.search(text, position):
        closing = f"</{found[1]}>"
        if (end := text.find(closing, found.end())) < 0:
            return
        position = end + len(closing)
        yield found[1], text[found.end() : end].strip(), slice(found.start(), position)


def _fields(inner: str) -> Record:
    """Roo Code nests a file's path inside `args`."""
    fields = {name: value for name, value, _ in _elements(_FIELD, inner)}
    path = fields.get("args", "").partition("<path>")[2].partition("</path>")[0]
    return {"path": path, **fields} if path else fields


def _ask(draft: Draft, call_id: str, name: str, fields: Record, at: datetime | None) -> None:
    if name in _REPLIES:
        draft.say(Role.ASSISTANT, string(fields.get(_REPLIES[name])), at)
    if name not in _REPLIES or call_id != name:
        draft.ask(call_id, make_call(name, {} if name in _REPLIES else fields), at)


def _call_of(draft: Draft, name: str, about: str) -> Call:
    if draft.expects(name):
        return draft.take(name)
    subject = about.removeprefix("for '").removesuffix("'")
    return make_call(name, subject)


def _is_batch(block: Record) -> bool:
    """Cline's command line runs several commands in one call, and gives a result for each."""
    results = mappings(block.get("content"))
    return bool(results) and all("query" in one and "success" in one for one in results)


def _add_native_result(draft: Draft, block: Record, at: datetime | None) -> None:
    call = draft.take(block.get("tool_use_id"))
    if not _is_batch(block):
        text = output(block.get("content")).strip()
        header = _RESULT.match(text)
        _add_result(draft, call, text[header.end() :] if header else text, at, bool(block.get("is_error")))
        return
    for one in mappings(block["content"]):
        part = Call(call.name, call.action, string(one["query"]))
        draft.tool(part, output(one.get("result") or one.get("error")), at, not one["success"])


def _add_result(draft: Draft, call: Call, text: str, at: datetime | None, failed: bool = False) -> None:
    # A file or a page comes back as it is, and could pose as the person. A command's or an edit's result cannot.
    framed, report = call.action in (Action.SHELL, Action.EDIT), mapping(embedded(text))
    if call.name in _REPLIES:
        _add_text(draft, text, at)
    elif text.startswith("The user denied this operation") or report.get("status") == "denied":
        draft.tool(call, "The user denied this operation.", at, failed=None)
        if framed:
            _add_text(draft, text, at)
    elif framed and (_FEEDBACK.match(text) or report.get("status") == "approved"):
        _add_approval(draft, call, text, at)
    elif framed and text.startswith("Command is still running") and text.endswith("</feedback>"):
        shown, _, words = text.rpartition("<feedback>")
        draft.tool(call, shown.rpartition("\n\n")[0], at)
        _add_text(draft, f"<feedback>{words}", at)
    else:
        draft.tool(call, text, at, failed or _has_failed(call, text))


def _add_approval(draft: Draft, call: Call, text: str, at: datetime | None) -> None:
    """The call's own result follows, under a second header or in the same text."""
    approval, _, rest = text.partition("\n\n") if text.startswith("{") else (text, "", "")
    _add_text(draft, approval, at)
    if rest:
        draft.tool(call, rest, at, _has_failed(call, rest))
    else:
        draft.ask(call.name, call, at)


def _has_failed(call: Call, text: str) -> bool:
    if call.action is Action.SHELL and (code := _EXIT.search(text.partition("\nOutput:")[0], 0, 2000)):
        return is_failure_code(code[1])
    return text.startswith("The tool execution failed") or (call.action is not Action.READ and looks_failed(text))


def _add_text(draft: Draft, text: str, at: datetime | None) -> None:
    """Only the first tag is the person's: the files that they mention are pasted after it."""
    typed = next(_elements(_TYPED, text), None)
    if typed and text[: typed[2].start].count("\n") < 12 and "<file_content" not in text[: typed[2].start]:
        words = without_spans(typed[1], "<mode_notice>", "</mode_notice>")
    else:
        words = string(mapping(embedded(text)).get("feedback"))
    draft.say(Role.HUMAN if words and not draft.delegated else Role.INJECTED, words or text, at, interjected=True)
