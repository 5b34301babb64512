"""Codex's `exec` tool: a script that calls the other tools, each of which is also recorded by itself."""

import re
from datetime import datetime

from dreaming.transcripts.calls import looks_failed
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call
from dreaming.transcripts.values import Record, embedded, mapping, output, string, word

_HEADER = re.compile(r"Script (?:\w+|running with cell ID (\S+))[^\n]*\nWall time [^\n]*\nOutput:\n*")
_ERROR = re.compile(r"^Script error:\n", re.M)
_TOOL = re.compile(r"\btools\.(\w+)")
_COMMAND = re.compile(r'\bcmd"?: ?("(?:[^"\\]|\\.)*")')
_ITEMISED_TOOLS = {"exec_command", "write_stdin", "apply_patch"}


class Scripts:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._scripts: dict[str, str] = {}
        self._running: dict[str, str] = {}
        self.itemised = False
        """True in a file that has a record for each command and patch."""

    def owns(self, item: Record) -> bool:
        kind, name = word(item.get("type")), item.get("name")
        if kind.endswith("_output"):
            return string(item.get("call_id")) in self._scripts
        return (kind, name) == ("custom_tool_call", "exec") or (name == "wait" and _cell(item) in self._running)

    def add(self, item: Record, at: datetime | None) -> None:
        call_id = string(item.get("call_id"))
        if word(item.get("type")).endswith("_output"):
            self._add_result(self._scripts.pop(call_id), output(item.get("output")), at)
        else:
            self._scripts[call_id] = self._running.pop(_cell(item), string(item.get("input")))

    def _add_result(self, script: str, text: str, at: datetime | None) -> None:
        if header := _HEADER.match(text):
            text = text[header.end() :]
        if header and header[1]:
            self._running[header[1]] = script
        tools = _TOOL.findall(script)
        if header and header[0].startswith("Script failed"):
            self._draft.tool(_call(script, tools), _ERROR.split(text)[-1], at, failed=True)
        elif not (self.itemised and tools and _ITEMISED_TOOLS.issuperset(tools)):
            call = Call("exec", Action.OTHER, script) if self.itemised else _call(script, tools)
            self._draft.tool(call, text, at, looks_failed(text))


def _cell(item: Record) -> str:
    return string(mapping(embedded(item.get("arguments"))).get("cell_id"))


def _call(script: str, tools: list[str]) -> Call:
    """A script that does no more than run one command is that command."""
    quoted = _COMMAND.search(script) if tools == ["exec_command"] else None
    if quoted and (command := string(mapping(embedded(f'{{"cmd": {quoted[1]}}}')).get("cmd"))):
        return Call("exec_command", Action.SHELL, command, escalated='"require_escalated"' in script)
    return Call("exec", Action.OTHER, script)
