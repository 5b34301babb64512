"""Every model call of one job goes through here: it is capped, retried, counted, and never bought twice."""

import hashlib
import json
import logging
import random
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from dreaming.errors import BadAnswer, BudgetSpent, ModelError, Overflow
from dreaming.llm.answers import Answer, parse, schema_of
from dreaming.llm.chat import Chat, Reply
from dreaming.records import Usage
from dreaming.settings import Settings
from dreaming.store import projects, spend
from dreaming.store.base import new_id
from dreaming.store.database import Store
from dreaming.store.tables.sessions import CallRow
from dreaming.text.tokens import estimate_tokens

log = logging.getLogger(__name__)
ATTEMPTS = 3
LONGEST_WAIT = 30
"""Seconds. A longer Retry-After is left to the job queue, or to the next run."""


class Meter:
    def __init__(
        self,
        chat: Chat,
        settings: Settings,
        store: Store,
        clock: Callable[[], datetime],
        project: str,
        session_id: str | None = None,
    ) -> None:
        self.chat, self.settings, self.usage = chat, settings, Usage()
        self._store, self._clock, self._project, self._session_id = store, clock, project, session_id

    @property
    def answer_tokens(self) -> int:
        """The part of the window that is kept for the answer."""
        return min(8000, self.chat.window // 4)

    def ask(self, purpose: str, system: str, user: str, shape: type[Answer]) -> Answer:
        digest = hashlib.sha256("\0".join([self.chat.model, system, user]).encode()).hexdigest()
        if saved := self._saved(digest):
            return shape.model_validate_json(saved)
        attempt = 1
        while True:
            try:
                return self._buy(purpose, system, user, shape, digest, attempt)
            except ModelError as error:
                wait = error.retry_after or 0.5 * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                if isinstance(error, BudgetSpent) or not error.retryable or attempt == ATTEMPTS or wait > LONGEST_WAIT:
                    raise
                log.warning("%s Trying again in %.1f s.", error, wait)
                time.sleep(wait)
                attempt += 1

    def _buy(self, purpose: str, system: str, user: str, shape: type[Answer], digest: str, attempt: int) -> Answer:
        schema = schema_of(shape)
        prompt = system + user + json.dumps(schema)
        estimate = estimate_tokens(prompt)
        self._check_caps(estimate)
        # A retry gets more room, in case the answer was cut off.
        room = max(self.answer_tokens, min(self.answer_tokens * attempt, self.chat.window - estimate * 4 // 3))
        reply = self.chat.complete(system, user, schema, room)
        counted = replace(
            reply,
            prompt_tokens=reply.prompt_tokens or estimate,
            completion_tokens=reply.completion_tokens or estimate_tokens(reply.text.encode(errors="replace").decode()),
        )
        try:
            self._check_all_was_read(reply, estimate_tokens(system + user))
            answer = parse(reply, shape)
        except (BadAnswer, Overflow):
            self._record(purpose, digest, len(prompt), counted, None)
            raise
        self._record(purpose, digest, len(prompt), counted, answer.model_dump_json())
        return answer

    def _check_all_was_read(self, reply: Reply, estimate: int) -> None:
        """Ollama drops the start of a prompt that is too long, answers 200, and reports its window as the count."""
        read = reply.prompt_tokens or 0
        filled_a_window = 0 <= 2 ** (read - 1).bit_length() - read <= 1 and estimate > read * 0.7
        if read >= 2047 and (filled_a_window or estimate > read * 2):
            self.chat.window = min(self.chat.window, read + 1)
            raise Overflow(
                f"The server read only {read} tokens of a longer prompt. "
                f"Set DREAMING_CONTEXT_TOKENS={read}, or give the server a larger context."
            )

    def _check_caps(self, estimate: int) -> None:
        if self.usage.prompt_tokens + self.usage.completion_tokens + estimate > self.settings.job_tokens:
            cap = self.settings.job_tokens
            raise ModelError(f"This job would pass its cap of {cap} tokens (DREAMING_JOB_TOKENS).", retryable=False)
        now = self._clock()
        with self._store.read() as db:
            budget = projects.settings_of(db, self._project, self.settings).daily_tokens
            spent = spend.today(db, self._project, now)
        if spent.prompt_tokens + spent.completion_tokens >= budget:
            raise BudgetSpent(
                f"Project {self._project} has used its {budget} tokens for today (DREAMING_DAILY_TOKENS). "
                "The work is kept, and goes on after midnight UTC.",
                retry_after=(spend.midnight(now) + timedelta(days=1) - now).total_seconds(),
            )

    def _saved(self, digest: str) -> str | None:
        same = select(CallRow.answer).filter_by(project=self._project, session_id=self._session_id, digest=digest)
        with self._store.read() as db:
            return db.scalar(same.where(CallRow.answer.is_not(None)).limit(1))

    def _record(self, purpose: str, digest: str, chars: int, reply: Reply, answer: str | None) -> None:
        prompt, completion, price = reply.prompt_tokens or 0, reply.completion_tokens or 0, self.chat.price
        cost = (prompt * price[0] + completion * price[1]) / 1e6 if price else None
        used = Usage(calls=1, prompt_chars=chars, prompt_tokens=prompt, completion_tokens=completion, cost=cost)
        self.usage += used
        call = CallRow(id=new_id("l"), project=self._project, session_id=self._session_id, at=self._clock())
        call.purpose, call.model, call.digest, call.answer = purpose, self.chat.model, digest, answer
        call.prompt_chars, call.prompt_tokens, call.completion_tokens, call.cost = (chars, prompt, completion, cost)
        with self._store.write() as db:
            db.add(call)


def release_answers(db: Session, project: str, session_id: str | None) -> None:
    """Saved answers have done their job once the work that they paid for is committed."""
    kept = update(CallRow).filter_by(project=project, session_id=session_id).where(CallRow.answer.is_not(None))
    db.execute(kept.values(answer=None), execution_options={"synchronize_session": False})
