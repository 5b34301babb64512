"""The user's own installed Claude Code as the model, with nothing to act with.

It signs in by itself, as it does for its user: Dreaming never reads the login.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from dreaming.errors import BadAnswer, BadInput, BudgetSpent, ModelError
from dreaming.llm.answers import Reply
from dreaming.llm.failures import Failure
from dreaming.redaction import redact
from dreaming.settings import Settings

_BARE = ["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
"""No hooks, plugins, instruction files, tools, MCP servers or commands."""
_PLAN_WAIT = 1800


def refuse_in_a_service(settings: Settings) -> None:
    """A service takes other people's sessions, and those must not run on one person's plan."""
    if settings.uses_claude_code:
        raise BadInput(
            f"DREAMING_MODEL={settings.model} is for your own sessions on your own machine, not for a service. "
            "Set DREAMING_MODEL to a provider's model, with OPENAI_API_KEY or OPENAI_BASE_URL."
        )


class ClaudeCode:
    may_cut_prompts = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def complete(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        """The program sets the answer's limit itself."""
        with tempfile.TemporaryDirectory(prefix="dreaming-", ignore_cleanup_errors=True) as folder:
            (instructions := Path(folder, "system.md")).write_text(system, "utf-8")
            ran = self._run(
                ["--system-prompt-file", str(instructions), "--json-schema", json.dumps(schema)], user, folder
            )
        try:
            return _reply(json.loads(ran.stdout))
        except (ValueError, AttributeError, TypeError):
            said = redact(ran.stderr.strip() or ran.stdout.strip())[:300]
            raise ModelError(
                f"Claude Code ended with code {ran.returncode} and no answer: {said} Try `claude update`.",
                retryable=ran.returncode < 0,
            ) from None

    def _run(self, arguments: list[str], prompt: str, folder: str) -> subprocess.CompletedProcess[str]:
        settings = self._settings
        if not (program := shutil.which("claude")):
            raise ModelError(f"DREAMING_MODEL is {settings.model}, but `claude` is not on the PATH.", retryable=False)
        chosen = {"--model": settings.model.partition(":")[2], "--effort": settings.reasoning_effort}
        command = [program, *_BARE, "--no-session-persistence", "--output-format", "json", *arguments]
        command += [f"{flag}={value}" for flag, value in chosen.items() if value]
        # A hook inherits CLAUDECODE, which marks a nested session.
        environment = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
        environment |= {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "1"}
        try:
            return subprocess.run(
                command,
                input=_harmless(prompt),
                cwd=folder,
                env=environment,
                timeout=settings.model_timeout,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ModelError(
                f"Claude Code timed out after {settings.model_timeout:g} s (DREAMING_MODEL_TIMEOUT)."
            ) from None
        except OSError as error:
            raise ModelError(f"{program} cannot be run: {error.strerror}.", retryable=False) from error


def _harmless(prompt: str) -> str:
    """Claude Code sends the file that `@path` names, even with no tools. It does not after a backslash."""
    return prompt.replace("@", "\\@")


def _reply(printed: Any) -> Reply:
    """Under a user's `verbose` setting, the result is the last of a list of messages."""
    result = printed[-1] if isinstance(printed, list) and printed else printed
    if result.get("is_error"):
        raise _error(result)
    answer, usage = result.get("structured_output"), result.get("usage") or {}
    text = str(result.get("result") or "") if answer is None else json.dumps(answer, ensure_ascii=False)
    read = sum(usage.get(f"{part}input_tokens") or 0 for part in ("", "cache_creation_", "cache_read_"))
    finish = "content_filter" if result.get("stop_reason") == "refusal" else "stop"
    # A quote must match the transcript, which has no backslash.
    return Reply(text.replace("\\\\@", "@"), finish, "", read or None, usage.get("output_tokens"))


def _error(result: dict[str, Any]) -> ModelError:
    said = redact(str(result.get("result") or result.get("errors") or result.get("subtype")))
    status = result.get("api_error_status")
    if status == 429 and "reset" in said:
        return BudgetSpent(
            f"Your Claude plan's limit is reached: {said[:300]} Work goes on later.", retry_after=_PLAN_WAIT
        )
    if status in (401, 403) or "/login" in said:
        return ModelError(f"Claude Code is not signed in: {said[:300]} Run `claude` and sign in.", retryable=False)
    if isinstance(status, int):
        return Failure(status, said).error(said, "Check DREAMING_MODEL." if status == 404 else "")
    return BadAnswer(f"Claude Code gave no answer: {said[:300]}")
