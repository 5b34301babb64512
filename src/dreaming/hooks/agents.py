"""The agents whose hooks we answer."""

from typing import NamedTuple


class Agent(NamedTuple):
    program: str
    settings: str
    """The file that holds its hooks, from the top of the checkout."""
    ticks: int
    """Its units of `timeout` in a second."""
    tokens: int
    """The largest brief. Past its cap, an agent shows the model only a preview."""
    advice: str = ""


AGENTS = {
    # 10,000 characters, and a token is counted for every four or fewer.
    "claude-code": Agent("claude", ".claude/settings.local.json", 1, 2450),
    "codex": Agent(
        "codex",
        ".codex/hooks.json",
        1,
        2400,
        "Codex runs new hooks only once you have trusted them: open /hooks there.",
    ),
    "gemini-cli": Agent("gemini", ".gemini/settings.json", 1000, 100_000),
}
