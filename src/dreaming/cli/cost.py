"""What a backfill would cost, and whether the person agrees."""

import sys
from pathlib import Path
from typing import NamedTuple

import typer

from dreaming.cli import show
from dreaming.client.preview import estimate
from dreaming.records import Usage
from dreaming.runtime import Runtime

LARGE_SESSIONS, LARGE_TOKENS = 20, 200_000


class Cost(NamedTuple):
    text: str = ""
    """Empty when nothing would be spent or sent."""
    is_large: bool = False


def cost_of(runtime: Runtime | None, project: str, files: list[Path], again: list[str]) -> Cost:
    """With no runtime, a team server does the work."""
    if runtime is None:
        sent = f"Sessions that go to the server, whose model dreams the new ones within its budget: up to {len(files)}."
        parts = [sent] * bool(files) + [f"Sessions that the server dreams again: {len(again)}."] * bool(again)
        return Cost(" ".join(parts), max(len(files), len(again)) >= LARGE_SESSIONS)
    if not (usages := runtime.chat and estimate(runtime, project, files, again)):
        return Cost()
    total, sessions = sum(usages, Usage()), f"{len(usages)} session{'s' * (len(usages) != 1)}"
    plan = " That comes out of your Claude plan." * runtime.settings.uses_claude_code
    text = f"Estimated cost of {sessions}: about {show.cost(total)}. The nightly pass after them adds to it.{plan}"
    return Cost(text, len(usages) >= LARGE_SESSIONS or total.prompt_tokens >= LARGE_TOKENS)


def agreed(question: str, *, yes: bool) -> bool:
    return yes or (sys.stdin.isatty() and typer.confirm(question, err=True))
