"""The MCP server. Its tools only translate, and whoever calls them has an agent's trust."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any
from uuid import uuid4

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from dreaming.client.backend import Backend
from dreaming.errors import DreamingError
from dreaming.reminders.given import day_from, triggers_from
from dreaming.vocabulary import Kind, Occasion, State, Verdict
from dreaming.worklog import Worklog

_INSTRUCTIONS = (
    "Dreaming is this project's memory of earlier sessions. Use recall before a task and on an unexpected "
    "error, and checkpoint during long work. Lessons are also learned from the whole session when it ends."
)
_BESIDE_HOOKS = (
    "Dreaming is this project's memory of earlier sessions. Its key lessons and reminders come to you unasked. "
    "Use recall for a question that they leave open, and checkpoint during long work."
)
Call = Context[Any, Any]
SessionId = Annotated[str | None, Field(description="This session's id, if you know it.")]


class Tools:
    """`connect` opens the memory for an agent of the given name."""

    def __init__(self, connect: Callable[[str], Backend], agent: str | None) -> None:
        self._connect, self._agent = cache(connect), agent
        self._session = f"mcp-{uuid4().hex}"  # An agent starts one server for each session.

    def recall(
        self,
        call: Call,
        query: Annotated[str, Field(description="A question, or the task, files and error at hand.")] = "",
        budget: Annotated[int | None, Field(description="The most tokens to return.")] = None,
        session_id: SessionId = None,
    ) -> str:
        """Get what earlier sessions learned. With no query: preferences, key lessons and unfinished work."""
        with self._backend(call) as backend:
            found = backend.recall(query, budget=budget, session_id=session_id)
        nothing = "Nothing fits in that budget." if found.left_out else "Nothing in memory bears on that."
        return found.text or nothing

    def look_up(
        self,
        call: Call,
        query: Annotated[str, Field(description="A question, or the task, files and error at hand.", pattern=r"\S")],
        budget: Annotated[int | None, Field(description="The most tokens to return.")] = None,
        session_id: SessionId = None,
    ) -> str:
        """Get what earlier sessions learned about something that the notes you have do not cover."""
        return self.recall(call, query, budget, session_id)

    def remind(
        self,
        call: Call,
        event: Annotated[Occasion, Field(description="`command` and `edit` come before you do it, `result` after.")],
        text: Annotated[str, Field(description="The user's message, the command, or the file's path.")] = "",
        output: Annotated[str, Field(description="What the command printed.")] = "",
        failed: bool = False,
        session_id: SessionId = None,
    ) -> str:
        """Get what earlier sessions learned about a command, an error or a file. Each note is given only once."""
        with self._backend(call) as backend:
            told = backend.remind(event, text, session_id=session_id or self._session, output=output, failed=failed)
        return told.text or "Nothing new bears on that."

    def remember(
        self,
        call: Call,
        text: Annotated[str, Field(description="One sentence that stands alone.")],
        kind: Kind | None = None,
        on_command: Annotated[str, Field(description="Tell it on a command with these words.")] = "",
        on_error: Annotated[str, Field(description="Tell it when a command fails with this text.")] = "",
        on_path: Annotated[str, Field(description="Tell it on an edit of a file that this glob covers.")] = "",
        stop: Annotated[bool, Field(description="Refuse a session's first such command or edit.")] = False,
        until: Annotated[str, Field(description="Its last day, as YYYY-MM-DD.")] = "",
    ) -> str:
        """Propose a lesson that would save a later session trial and error. A person reviews it first."""
        with self._backend(call) as backend:
            triggers = triggers_from(
                command=on_command or None, error=on_error or None, path=on_path or None, topic=None, stop=stop
            )
            change = backend.remember(text, kind=kind, triggers=triggers, until=day_from(until or None))
        if change.state is State.PENDING:
            return f"Proposed as {change.id}. It is not served until a person approves it."
        return f"Not added. {change.reason}"

    def checkpoint(
        self,
        call: Call,
        goal: str,
        done: Annotated[Sequence[str], Field(description="What was tried, and what worked.")] = (),
        next: Sequence[str] = (),
        constraints: Sequence[str] = (),
        unknowns: Sequence[str] = (),
        verify: Annotated[Sequence[str], Field(description="How to check the work.")] = (),
        hand_over: Annotated[bool, Field(description="Let the user's other agents resume it.")] = False,
        session_id: SessionId = None,
    ) -> str:
        """Save the whole state of the work, in place of the last checkpoint, so that it can be resumed."""
        lists = {"done": done, "next": next, "constraints": constraints, "unknowns": unknowns, "verify": verify}
        with self._backend(call) as backend:
            worklog = Worklog.model_validate({"goal": goal, **lists})
            saved = backend.checkpoint(worklog, session_id=session_id, hand_over=hand_over)
        return f"Saved. To update it, pass the session_id {saved.session_id}."

    def resume(
        self,
        call: Call,
        session_id: Annotated[str | None, Field(description="Default: the latest unfinished work.")] = None,
    ) -> str:
        """Get the checkpoint of unfinished work: your own, or one that another agent handed over."""
        with self._backend(call) as backend:
            found = backend.resume(session_id)
        return found.text if found else "There is no unfinished work."

    def feedback(
        self,
        call: Call,
        memory_id: Annotated[str, Field(description="The id in brackets after a recalled note.")],
        verdict: Verdict,
        note: Annotated[str, Field(description="If it was wrong, what is true instead.")] = "",
        session_id: SessionId = None,
    ) -> str:
        """Say that a recalled note helped, or was wrong."""
        with self._backend(call) as backend:
            backend.feedback(memory_id.strip("[] "), verdict, session_id=session_id, note=note)
        return "Counted."

    @contextmanager
    def _backend(self, call: Call) -> Iterator[Backend]:
        try:
            yield self._connect(self._agent or _client_name(call))
        except DreamingError as error:
            raise ToolError(str(error)) from error


def create_server(tools: Tools | None, *, beside_hooks: bool = False) -> MCPServer:
    """Hooks give the brief and the reminders, so beside them no tool gives those a second time."""
    instructions = (_BESIDE_HOOKS if beside_hooks else _INSTRUCTIONS) if tools else None
    server = MCPServer("dreaming", instructions=instructions, version=version("dreaming"), log_level=None)
    if tools is None:
        return server
    offered: dict[str, Callable[..., str]] = (
        {"recall": tools.look_up} if beside_hooks else {"recall": tools.recall, "remind": tools.remind}
    )
    offered |= {tool.__name__: tool for tool in (tools.remember, tools.checkpoint, tools.resume, tools.feedback)}
    for name, tool in offered.items():
        reads, overwrites = name in ("recall", "remind", "resume"), name == "checkpoint"
        hints = ToolAnnotations(read_only_hint=reads, destructive_hint=overwrites, open_world_hint=False)
        server.add_tool(tool, name=name, annotations=hints, structured_output=False)
    return server


def _client_name(call: Call) -> str:
    """Codex introduces itself as `codex-mcp-client`, and is `codex` in its transcripts and hooks."""
    client = call.session.client_params
    return (client.client_info.name.removesuffix("-mcp-client") if client else "") or "mcp"
