"""Anthropic content blocks, as Claude Code, Claude.ai and plain message lists hold them."""

from datetime import datetime

from dreaming.transcripts.calls import looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Call, Role
from dreaming.transcripts.speakers import split_user_text, without_spans
from dreaming.transcripts.values import Record, block_text, blocks, is_attachment, output, word

REJECTIONS = (
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "[Request interrupted by user",
    "Permission for this tool use was denied",
)
_KNOWN_BLOCKS = {"thinking", "redacted_thinking", "reasoning", "refusal", "image", "token_budget"}
ANSWER_OPENINGS = ("User has answered your questions:", "Your questions have been answered:")
_ANSWER_CLOSING = ". You can now continue with"


def add_assistant(draft: Draft, content: object, at: datetime | None) -> None:
    for block in blocks(content):
        kind = word(block.get("type"))
        if kind.endswith("tool_use"):
            draft.ask(block.get("id"), make_call(block.get("name"), block.get("input")), at)
        elif kind.endswith("tool_result"):
            _add_result(draft, block, at, flagged=False)
        elif "text" in block or kind in _KNOWN_BLOCKS:
            draft.say(Role.ASSISTANT, block_text(block), at)
        else:
            draft.skip(kind, block)


def add_user(draft: Draft, content: object, at: datetime | None, *, flagged: bool = False) -> None:
    """`flagged` says that the writer marks every failure, so that output need not be guessed at."""
    parts: dict[Role, list[str]] = {Role.INJECTED: [], Role.HUMAN: []}
    for block in blocks(content):
        if word(block.get("type")) == "tool_result":
            _add_result(draft, block, at, flagged)
            continue
        if "text" not in block and not is_attachment(block):
            draft.skip(block.get("type"), block)
        for role, text in split_user_text(block_text(block)):
            if text.strip():
                parts[Role.INJECTED if draft.delegated else role].append(text)
    for role, texts in parts.items():
        draft.say(role, "\n".join(texts), at)


def _add_result(draft: Draft, block: Record, at: datetime | None, flagged: bool) -> None:
    call, text = draft.take(block.get("tool_use_id")), output(block.get("content"))
    error = block.get("is_error")
    add_result(draft, call, text, at, bool(error) or (error is None and not flagged and looks_failed(text)))


def add_result(draft: Draft, call: Call, text: str, at: datetime | None, failed: bool) -> None:
    text = without_spans(text, "<system-reminder>", "</system-reminder>")
    # A failed command's output starts with its exit code, so a file or a page cannot pose as the person.
    if failed and text.startswith(REJECTIONS):
        notice, _, words = text.partition("the user said:")
        draft.tool(call, notice.partition(" To tell you how")[0], at, failed=None)
        _add_words(draft, words.partition("\n\nNote: The user's next message")[0].strip(), at)
    elif call.name == "AskUserQuestion" and text.startswith(ANSWER_OPENINGS):
        draft.tool(call, "The user answered.", at)
        _add_words(draft, text.partition(":")[2].partition(_ANSWER_CLOSING)[0], at)
    else:
        draft.tool(call, text, at, failed)


def _add_words(draft: Draft, words: str, at: datetime | None) -> None:
    harness = words.startswith("The user wants to clarify")
    draft.say(Role.INJECTED if harness else Role.HUMAN, words, at, interjected=True)
