"""Every model call of one job goes through here: it is capped, retried, counted, and never bought twice."""

import hashlib
import json
import logging
import random
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from dreaming.errors import BudgetSpent, ModelError, NotFound, Overflow
from dreaming.llm.answers import Answer, CutOff, Reply, parse, schema_of
from dreaming.llm.chat import Chat
from dreaming.records import Usage
from dreaming.settings import Settings
from dreaming.store import projects, spend
from dreaming.store.base import new_id
from dreaming.store.database import Store, lock
from dreaming.store.tables.sessions import CallRow, SessionRow
from dreaming.text.tokens import estimate_tokens

log = logging.getLogger(__name__)
ATTEMPTS = 3
LONGEST_WAIT = 30
"""Seconds. A longer Retry-After is left to the job queue, or to the next run."""
_PADDING = "\n" + " ".join(map(str, range(20)))
_ITS = (CallRow.project == bindparam("place"), CallRow.answer.is_not(None))
_ANSWERS = {
    False: (*_ITS, CallRow.session_id == bindparam("session")),
    True: (*_ITS, CallRow.session_id.is_(None)),
}
"""The saved answers of one job, by whether it is a night's, which has no session."""
_SAVED = {
    night: select(CallRow.answer).where(*its).filter_by(digest=bindparam("digest")) for night, its in _ANSWERS.items()
}
_RELEASE = {night: update(CallRow).where(*its).values(answer=None) for night, its in _ANSWERS.items()}


class _Question(NamedTuple):
    purpose: str
    system: str
    user: str
    schema: dict[str, Any]
    digest: str

    @property
    def prompt(self) -> str:
        return self.system + self.user + json.dumps(self.schema)


class Meter:
    def __init__(
        self,
        chat: Chat,
        settings: Settings,
        store: Store,
        clock: Callable[[], datetime],
        project: str,
        session_id: str | None = None,
        *,
        saving: bool = True,
    ) -> None:
        """Make it before reading what it will be asked about, so that it notices a purge in between."""
        self.chat, self.settings, self.usage = chat, settings, Usage()
        self._store, self._clock, self._project, self._session_id = store, clock, project, session_id
        self._saving = saving
        with store.read() as db:
            self._epoch = projects.epoch_of(db, project)

    @property
    def answer_tokens(self) -> int:
        """The part of the window that is kept for the answer."""
        return min(8000, self.chat.window // 4)

    def ask(self, purpose: str, system: str, user: str, shape: type[Answer]) -> Answer:
        digest = hashlib.sha256("\0".join([self.chat.model, system, user]).encode()).hexdigest()
        if saved := self._saved(digest):
            return shape.model_validate_json(saved)
        question, attempt, cut_off = _Question(purpose, system, user, schema_of(shape), digest), 1, 0
        while True:
            try:
                return self._buy(question, shape, cut_off)
            except ModelError as error:
                wait = error.retry_after or 0.5 * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                if isinstance(error, BudgetSpent) or not error.retryable or attempt == ATTEMPTS or wait > LONGEST_WAIT:
                    raise
                log.warning("%s Trying again in %.1f s.", error, wait)
                time.sleep(wait)
                attempt, cut_off = attempt + 1, cut_off + isinstance(error, CutOff)

    def _buy(self, question: _Question, shape: type[Answer], cut_off: int) -> Answer:
        """An answer gets more room for each time that it was `cut_off`."""
        estimate = estimate_tokens(question.prompt)
        self._check_caps(estimate)
        room = max(self.answer_tokens, min(self.answer_tokens * (1 + cut_off), self.chat.window - estimate * 4 // 3))
        reply = self.chat.complete(question.system, question.user, question.schema, room)
        try:
            self._check_all_was_read(question, reply.prompt_tokens or 0)
            answer = parse(reply, shape)
        except ModelError:
            self._record(question, reply, None)
            raise
        self._record(question, reply, answer.model_dump_json())
        return answer

    def _check_all_was_read(self, question: _Question, read: int) -> None:
        """A count can only suggest a cut. It is one if a longer prompt gets the same count."""
        estimate = estimate_tokens(question.system + question.user)
        if not self.chat.may_have_cut(read, estimate):
            return
        longer = question._replace(purpose="check", user=question.user + _PADDING)
        try:
            reply = self.chat.complete(longer.system, longer.user, longer.schema, 16)
        except Overflow:  # A server that refuses what is too long does not cut it.
            return
        self._record(longer, reply, None)
        if abs((reply.prompt_tokens or 0) - read) > 1:
            self.chat.read_whole(read, estimate)
            return
        self.chat.cut_at(read)
        raise Overflow(
            f"The server read only {read} tokens of a longer prompt. "
            f"Set DREAMING_CONTEXT_TOKENS={self.chat.window}, or give the server a larger context."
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
        same = {"place": self._project, "session": self._session_id, "digest": digest}
        with self._store.read() as db:
            return db.connection().scalar(_SAVED[self._session_id is None], same)

    def _record(self, question: _Question, reply: Reply, answer: str | None) -> None:
        prompt = reply.prompt_tokens or estimate_tokens(question.prompt)
        completion = reply.completion_tokens or estimate_tokens(reply.text.encode(errors="replace").decode())
        cost = self.chat.cost(replace(reply, prompt_tokens=prompt, completion_tokens=completion))
        used = Usage(
            calls=1, prompt_chars=len(question.prompt), prompt_tokens=prompt, completion_tokens=completion, cost=cost
        )
        self.usage += used
        call = CallRow(id=new_id("l"), project=self._project, session_id=self._session_id, at=self._clock())
        call.purpose, call.model, call.digest = question.purpose, self.chat.model, question.digest
        call.prompt_chars, call.prompt_tokens, call.completion_tokens = used.prompt_chars, prompt, completion
        call.cost, call.answer = cost, answer if self._saving else None
        with self._store.write() as db:
            is_wanted = self._add(db, call)
        if not is_wanted:
            raise NotFound(f"What the model was asked about has been purged from project {self._project}.")

    def _add(self, db: Session, call: CallRow) -> bool:
        """Whether the work goes on. After a purge an answer is not saved, since it may hold what was erased."""
        lock(db, f"purge:{self._project}", shared=True)
        epoch = projects.epoch_of(db, self._project)
        if self._epoch in (None, epoch):
            db.add(call)
            return True
        is_wanted = epoch is not None and (
            call.session_id is None or db.get(SessionRow, (self._project, call.session_id)) is not None
        )
        if epoch is not None:
            call.answer, call.session_id = None, call.session_id if is_wanted else None
            db.add(call)
        return is_wanted


def release_answers(db: Session, project: str, session_id: str | None) -> None:
    """Saved answers have done their job once the work that they paid for is committed."""
    db.connection().execute(_RELEASE[session_id is None], {"place": project, "session": session_id})
