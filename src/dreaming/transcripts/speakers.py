"""Tells a person's words from what a harness wrote in the user's name, and from our own output."""

import re
from collections.abc import Iterator

from dreaming.transcripts.model import Role
from dreaming.transcripts.private import without_private

_HARNESS_OPENINGS = (
    "# AGENTS.md instructions",
    "# Fix any errors below",
    "[Request interrupted by user",
    "[Inter-session message",
    "[Image: source:",
    "[cron:",
    "[Subagent Context]",
    "A new session was started via /new",
    "Base directory for this skill:",
    "Caveat: The messages below were generated",
    "Implement the following plan:",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Pre-compaction memory flush",
    "Read HEARTBEAT.md",
    "[OpenClaw heartbeat",
    "System: Please continue.",
    "System: Potential loop detected.",
    "This session is being continued from a previous conversation",
    "The conversation history before this point was compacted",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "###STOP###",
)
_HARNESS_TAGS = (
    "system-reminder|system_reminder|system_instruction|system-message|command-name|command-message"
    "|local-command-[a-z]{1,9}|bash-input|bash-stdout|bash-stderr|task-notification|teammate-message"
    "|ide_[a-z_]{1,20}|user-prompt-submit-hook|session-start-hook|environment_context|environment_details"
    "|user_instructions|user_shell_command|user_action|turn_aborted|subagent_notification|skill|hook_prompt"
    "|hook_context|session_context|permissions|collaboration_mode|goal_context|codex_internal_context"
    "|recommended_plugins|app-context|relevant-memories|attached_files|additional_data|user_info"
)
_HARNESS_TAG = re.compile(
    rf"(?:^|(?<=>))[ \t]{{0,8}}<({_HARNESS_TAGS})(?: [^<>\n]{{0,300}})?>|<(system-reminder)>", re.M
)
_IMAGE_TAG = re.compile(r"</?image(?: [^<>\n]{0,300})?>")
_ECHO_START = re.compile(r"(?:<|&lt;|\\u003c)(?:dreaming-memory(?![\w-])|!-- ?dreaming:begin\b)")
_ECHO_END = re.compile(r"(?:<|&lt;|\\u003c)(?:/dreaming-memory|!-- ?dreaming:end ?--)(?:>|&gt;|\\u003e)")
_NOTE_ID = re.compile(r" \[m[0-9a-z]{15}\]")
_NOTE = re.compile(
    r"(?m)^[ \t>]{0,8}"
    r"(?:- |(?:Preference|Convention|Decision|Pitfall|Fact|Procedure|The user's \w+ \([\d-]+\)): )"
    rf".{{1,2500}}?{_NOTE_ID.pattern}(?: \(It disagrees [^()\n]{{1,99}}\))*"
)
_LISTED = re.compile(r"(?m)^[ \t>]{0,8}m[0-9a-z]{15}  .{1,2000}?  \(\w+, \w+, support \d[^()\n]{0,450}\)")
_HOOK_REFUSAL = re.compile(
    r"(?:Error: |<tool_use_error>)?(?:(?:Hook )?PreToolUse:\S{1,200} (?:hook (?:blocking )?error|denied this tool)"
    r"|(?:Command|Tool call) blocked by PreToolUse hook|Tool execution blocked( by hook)?:"
    r"|Agent execution stopped by hook:)"
)
_BOT_NAME = re.compile(r"(?:^|[^A-Za-z])(?i:bot|agent|assistant)(?![a-z])|[a-z](?:Bot|Agent|Assistant)(?![a-z])")
_HOUSEKEEPING = ("HEARTBEAT_OK", "NO_REPLY", "No response requested.", "(no content)")


def split_user_text(text: str) -> Iterator[tuple[Role, str]]:
    """The parts of one user message: the harness's first, then the person's, in one piece."""
    text = without_private(without_echo(text))
    if "<command-name>" in text and text.lstrip().startswith("<command-"):
        yield Role.INJECTED, between(text, "<command-name>", "</command-name>")
        yield Role.HUMAN, between(text, "<command-args>", "</command-args>")
        return
    if text.lstrip().startswith(_HARNESS_OPENINGS):
        yield Role.INJECTED, text
        return
    if (start := text.rfind("<user_query>")) >= 0 and (not start or text[start - 1] in "\n>"):
        typed, closed, after = text[start + len("<user_query>") :].partition("</user_query>")
        if closed:
            yield Role.INJECTED, text[:start] + after
            yield Role.HUMAN, typed
            return
    spoken, injected = _cut_harness_tags(text) if "<" in text else (text, "")
    yield Role.INJECTED, injected
    yield Role.INJECTED if spoken.lstrip().startswith(_HARNESS_OPENINGS) else Role.HUMAN, spoken


def _cut_harness_tags(text: str) -> tuple[str, str]:
    spoken, injected, position = [], [], 0
    while found := _HARNESS_TAG.search(text, position):
        closing = f"</{found[1] or found[2]}>"
        end = text.find(closing, found.end())
        if end < 0 and found[2]:
            break  # Unclosed and in mid-sentence: somebody is talking about the tag.
        spoken.append(text[position : found.start()])
        position = len(text) if end < 0 else end + len(closing)
        injected.append(text[found.start() : position])
    return _IMAGE_TAG.sub("", "".join([*spoken, text[position:]])), "\n".join(injected)


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def without_spans(text: str, opening: str, closing: str) -> str:
    kept, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join([*kept, text[position:]])


def without_echo(text: str) -> str:
    """Take out what Dreaming itself wrote, also where a `head` or a `tail` cut off one of its marks."""
    text = _without_entry_lines(text)
    if "dreaming" not in text:
        return text
    kept, position = [], 0
    start, end = _ECHO_START.search(text), _ECHO_END.search(text)
    if end and (not start or end.start() < start.start()):
        position = end.end()
    while start := _ECHO_START.search(text, position):
        kept.append(text[position : start.start()])
        end = _ECHO_END.search(text, start.end())
        position = end.end() if end else len(text)
    return "".join([*kept, text[position:]])


def _without_entry_lines(text: str) -> str:
    """A line of `recall` or `list` that was copied by itself is known by its entry's id."""
    if "[m" in text and _NOTE_ID.search(text):
        text = _NOTE.sub("", text)
    return _LISTED.sub("", text) if ", support " in text else text


def is_hook_refusal(result: str, failed: bool) -> bool:
    """Whether a call's result is a hook's refusal. Some agents give our reason alone, with no words of their own."""
    if _HOOK_REFUSAL.match(result):
        return True
    return failed and bool(_ECHO_START.search(result, 0, 40)) and without_echo(result).strip() in ("", "Error:")


def is_bot_name(name: str) -> bool:
    """Whether a message's author calls itself a program: `Reviewer_Bot`, `deploy[bot]`, `PlannerAgent`."""
    return _BOT_NAME.search(name[:200]) is not None


def is_housekeeping(reply: str) -> bool:
    return reply.strip() in _HOUSEKEEPING
