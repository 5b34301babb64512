"""The agents whose hooks we answer."""

from typing import NamedTuple


class Hook(NamedTuple):
    action: str
    seconds: int
    tools: str = ""
    """A pattern for the names of the tools that it runs for."""


class Agent(NamedTuple):
    program: str
    settings: str
    """The file that holds its hooks or our plugin, from the top of the checkout."""
    ticks: int
    """Its units of `timeout` in a second."""
    tokens: int
    """The largest brief. Past its cap, an agent shows the model only a preview."""
    hooks: dict[str, Hook]
    """By the agent's name for the event. An agent with none loads a plugin."""
    advice: str = ""


_START, _REMIND = Hook("start", 10), Hook("remind", 5)
_SESSION = {"SessionStart": _START, "SessionEnd": Hook("end", 3)}  # Codex allows an end hook three seconds at most.
_GEMINI_TOOLS = _REMIND._replace(tools="run_shell_command|write_file|replace")

AGENTS = {
    "claude-code": Agent(
        "claude",
        ".claude/settings.local.json",
        1,
        2450,  # 10,000 characters, and a token is counted for every four or fewer.
        _SESSION
        | {
            "SubagentStart": _START,
            "UserPromptSubmit": _REMIND,
            "PreToolUse": _REMIND._replace(tools="Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"),
            "PostToolUse": _REMIND._replace(tools="Bash|PowerShell"),
            "PostToolUseFailure": _REMIND,
        },
    ),
    "codex": Agent(
        "codex",
        ".codex/hooks.json",
        1,
        2400,
        _SESSION
        | {
            "SubagentStart": _START,
            "UserPromptSubmit": _REMIND,
            "PreToolUse": _REMIND._replace(tools="Bash|apply_patch"),
            "PostToolUse": _REMIND._replace(tools="Bash"),
        },
        "Codex runs new hooks only once you have trusted them: open /hooks there.",
    ),
    "gemini-cli": Agent(
        "gemini",
        ".gemini/settings.json",
        1000,
        100_000,
        _SESSION | {"BeforeAgent": _REMIND, "BeforeTool": _GEMINI_TOOLS, "AfterTool": _GEMINI_TOOLS},
    ),
    "pi": Agent("pi", ".pi/extensions/dreaming.js", 1000, 100_000, {}),
    "opencode": Agent("opencode", ".opencode/plugins/dreaming.js", 1000, 100_000, {}),
}
