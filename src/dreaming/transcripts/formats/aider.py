"""aider's chat history: `#### ` is the person, `> ` is aider itself, the rest is the model."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path

from dreaming.transcripts.calls import make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.values import moment

_START = re.compile(r"^# aider chat started at ([^\n]{0,60})$", re.M | re.I)
_CHAT = re.compile(r"/(?:ask|code|architect)\s")
_RUN = re.compile(r"(?:/run |/test |!)(.+)", re.S)
_COMMAND = re.compile(r"/[a-z-]{1,30}(?:\s|$)|<blank>$")
_EVENT = re.compile(r"^(Applied edit to |## Running: |Running |## SearchReplaceNoExactMatch: )(.*)", re.M)


def matches(head: str, path: Path) -> bool:
    found = _START.search(head)
    return found is not None and "```" not in head[: found.start()]


def read(text: str, path: Path) -> Iterator[Draft]:
    parts = _START.split(text)
    padded = re.search(r"^(?:>|####) .*  $", text, re.M) is not None
    for started, body in zip(parts[1::2], parts[2::2], strict=True):
        yield _draft(moment(started), body, padded)


def _draft(at: datetime | None, body: str, padded: bool) -> Draft:
    draft = Draft("aider", agent="aider")
    draft.started, command = at, ""
    for role, lines in groupby(_lines(body, padded), key=lambda line: line[0]):
        text = "\n".join(line for _, line in lines).strip()
        if role is Role.HUMAN:
            command = _add_input(draft, text, at)
        elif role is Role.ASSISTANT:
            draft.say(role, text, at)
        else:
            _add_output(draft, command, text, at)
            command = ""
    return draft


def _lines(body: str, padded: bool) -> Iterator[tuple[Role, str]]:
    """aider ends its own lines in two spaces, which tells them from the model's headings and quotes."""
    role, continues, fenced = Role.TOOL, False, False
    for line in body.split("\n"):
        own = line.endswith(("  ", "\xa0\xa0")) if padded else not fenced
        if own and line.startswith("####") and line[4:5].isspace():
            role, continues, fenced = Role.HUMAN, False, False
            yield role, line[5:].rstrip()
        elif continues or (line.startswith(">") and line[1:2] in ("", " ") and (own or role is not Role.ASSISTANT)):
            # Only the first line of a long output is marked, and only its last is padded.
            role, continues = Role.TOOL, padded and not own
            yield role, line.removeprefix(">").removeprefix(" ").rstrip()
        else:
            role, fenced = Role.ASSISTANT, fenced != line.startswith("```")
            yield role, line


def _add_input(draft: Draft, text: str, at: datetime | None) -> str:
    """Returns the shell command that the input runs, if any."""
    if run := _RUN.match(text):
        return run[1]
    if chat := _CHAT.match(text):
        draft.user(text[chat.end() :], at)
    elif _COMMAND.match(text):
        draft.say(Role.INJECTED, text, at)
    else:
        draft.user(text, at)
    return ""


def _add_output(draft: Draft, command: str, text: str, at: datetime | None) -> None:
    before, *events = _EVENT.split(text)
    if command:
        draft.tool(make_call("shell", command), before, at)
    for opening, subject, rest in zip(events[::3], events[1::3], events[2::3], strict=True):
        if "Running" in opening:  # The linter's command is shown, as a heading, only when it fails.
            draft.tool(make_call("shell", subject), rest.strip(), at, opening.startswith("##"))
        else:
            failed = opening.startswith("##")
            call = Call("edit", Action.EDIT, subject.rpartition(" lines in ")[2])
            draft.tool(call, f"{opening}{subject}{rest if failed else ''}", at, failed)
