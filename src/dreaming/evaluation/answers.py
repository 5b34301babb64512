"""A model whose answers are saved as they arrive, so that a run can resume, or be replayed with no server."""

import hashlib
import json
import os
from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dreaming.errors import BadInput, ModelError, Overflow
from dreaming.evaluation import forms
from dreaming.llm.answers import Reply
from dreaming.llm.chat import Chat
from dreaming.settings import Settings

GIVE_UP_AFTER = 9
"""Requests in a row with no answer, after which the server is taken to be down."""


class _Saved(BaseModel):
    prompt: str
    """A digest of the model's name, both messages and the schema."""
    model: str
    context_tokens: int
    job_tokens: int
    reply: Reply | str
    """A text is the server's complaint that the prompt was too long, which decides the later prompts."""


class Recorder(Chat):
    """It gives the saved answers to a prompt in their order, bad ones too, and then asks the server."""

    def __init__(self, settings: Settings, path: Path | None, *, replay: bool = False) -> None:
        saved = _load(path, replay) if path else []
        if replay:
            chosen = saved[-1].model_dump(include={"model", "context_tokens", "job_tokens"})
            settings = replace(settings, **chosen)
        super().__init__(settings)
        self.settings, self.prompts, self.reused = settings, list[str](), 0
        self._path, self._replay, self._silences = path, replay, list[ModelError]()
        self._saved: dict[str, deque[Reply | str]] = defaultdict(deque)
        for one in saved:
            self._saved[one.prompt].append(one.reply)

    def complete(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        digest = hashlib.sha256(json.dumps([self.model, system, user, schema]).encode()).hexdigest()
        if self._saved[digest]:
            reply = self._saved[digest].popleft()
            self.reused += 1
        else:
            reply = self._ask(system, user, schema, answer_tokens)
            self._save(digest, reply)
        if isinstance(reply, str):
            raise Overflow(reply)
        self.prompts.append(user)
        return reply

    def _ask(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply | str:
        if self._replay:
            raise ModelError(
                f"{self._path} has no answer to this prompt: the run did not get this far, "
                "or a prompt, a setting or the code has changed since.",
                retryable=False,
            )
        if len(self._silences) >= GIVE_UP_AFTER:
            raise ModelError(f"Not tried, as the server keeps failing: {self._silences[-1]}", retryable=False)
        try:
            reply: Reply | str = super().complete(system, user, schema, answer_tokens)
        except Overflow as error:
            reply = str(error)
        except ModelError as error:
            self._silences.append(error)
            raise
        self._silences.clear()
        return reply

    def _save(self, digest: str, reply: Reply | str) -> None:
        if self._path:
            line = {name: getattr(self.settings, name) for name in ("model", "context_tokens", "job_tokens")}
            line |= {"prompt": digest, "reply": reply if isinstance(reply, str) else vars(reply)}
            _append(self._path, json.dumps(line) + "\n")


class Listener(Recorder):
    """It finds nothing in any prompt, and so shows offline what a model would have been sent."""

    def _ask(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        return Reply('{"worklog": {}, "lessons": []}', "stop", "", 1, 1)


def _load(path: Path, replay: bool) -> list[_Saved]:
    saved = forms.lines(path, _Saved, may_be_cut='{"model": ')
    if replay and not saved:
        raise BadInput(f"There are no answers to replay in {path}. Record some with --answers.")
    if not replay:
        _append(path, "")
        _mend(path, max(saved, default=0))
    return list(saved.values())


def _mend(path: Path, whole_lines: int) -> None:
    """A run that was killed while writing left half a line, which the next answer must not be glued to."""
    kept = path.read_bytes().split(b"\n")[:whole_lines]
    os.truncate(path, len(b"\n".join(kept)))
    _append(path, "\n" * bool(kept))


def _append(path: Path, text: str) -> None:
    try:
        path.touch(0o600)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"The answers cannot be saved in {path}: {error.strerror}.") from error
