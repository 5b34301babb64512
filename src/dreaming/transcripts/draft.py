"""A session while it is being read. Every turn passes through here, so every turn is cleaned and redacted."""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from dreaming.errors import TooLarge
from dreaming.redaction import clean, redact
from dreaming.transcripts import limits
from dreaming.transcripts.calls import hides_failure
from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn
from dreaming.transcripts.private import without_private
from dreaming.transcripts.speakers import is_hook_refusal, is_housekeeping, split_user_text, without_echo
from dreaming.transcripts.values import holds_text, string, without_colours

_UNKNOWN_CALL = Call("tool", Action.OTHER, "")
_URL_LOGIN = re.compile(r"(?<=://)[^/]*@")
REFUSED = "A hook refused this call."
_OVERLAP = 8_000
_FIELD_CHARS = 4_096


class Draft:
    def __init__(self, format: str, session_id: object = None, agent: str | None = None) -> None:
        self.format = format
        self.id = string(session_id)
        self.named = True
        self.agent = agent
        self.cwd = ""
        self.git_remote = ""
        self.branch = ""
        self.parent = ""
        self.started: datetime | None = None
        self.delegated = False
        """True when a parent agent or a harness writes the user's side."""
        self.automated = False
        """True while a script or a bot writes the user's side."""
        self.copying = False
        """True while a sub-agent's file repeats its parent's history, which is only its context."""
        self.turns: list[Turn] = []
        self.warnings: list[str] = []
        self._waiting: dict[str, list[tuple[Call, datetime | None]]] = {}
        self._skipped: Counter[str] = Counter()
        self._kept = self._clipped = self._lost = self._unread = 0

    def user(self, text: str, at: datetime | None) -> None:
        """Add a message in the user's name, giving the person only the words that are theirs."""
        for role, part in split_user_text(clean(text)):
            self.say(Role.INJECTED if self.delegated else role, part, at)

    def say(self, role: Role, text: str, at: datetime | None, *, interjected: bool = False) -> None:
        """`interjected` words come while calls are running, and so do not end the wait for results."""
        if not text:
            return
        if role is Role.ASSISTANT and is_housekeeping(text):
            role = Role.INJECTED
        limit = self._tool_limit() if role is Role.INJECTED else limits.SPEECH_CHARS
        if role is Role.HUMAN:
            text = without_private(text, unclosed=True)
        if text := self._safe(text, limit).strip():
            if role is Role.HUMAN and not interjected:
                self.close_calls()
            self._add(Turn(role, text, at, automated=self.automated and role is Role.HUMAN))

    def ask(self, call_id: object, call: Call, at: datetime | None) -> None:
        """A call becomes a turn only with its result, so a turn never changes when its file grows."""
        self._waiting.setdefault(string(call_id), []).append((call, at))

    def expects(self, call_id: object) -> bool:
        return string(call_id) in self._waiting

    def take(self, call_id: object) -> Call:
        """The call that a result belongs to: the latest with its id, or with no id the longest waiting."""
        key = string(call_id)
        waiting = key or next(iter(self._waiting), "")
        if not (calls := self._waiting.get(waiting)):
            return _UNKNOWN_CALL
        call, _ = calls.pop(-1 if key else 0)
        if not calls:
            del self._waiting[waiting]
        return call

    def tool(self, call: Call, text: str, at: datetime | None, failed: bool | None = False) -> None:
        """Add a call with its result. `failed=None` says that it never ran."""
        limit, refused = self._tool_limit(), is_hook_refusal(text, bool(failed))
        text = REFUSED if refused else self._safe(text, limit).rstrip()
        call = Call(_field(call.name), call.action, self._safe(call.input, limit), call.escalated)
        turn = Turn(Role.TOOL, text, at, call, failed is not None and (failed or hides_failure(call, text)))
        # A call that a hook refused shows neither a failure nor a fix.
        self._add(turn.as_context() if refused else turn)

    def _add(self, turn: Turn) -> None:
        if turn.at and (offset := turn.at.utcoffset()):
            turn = replace(turn, at=turn.at.astimezone(UTC), offset=offset // timedelta(minutes=1) or None)
        self.turns.append(turn.as_context() if self.copying else turn)

    def close_calls(self) -> None:
        """Add the calls that will get no result."""
        for calls in self._waiting.values():
            for call, at in calls:
                self.tool(call, "", at)
        self._waiting.clear()

    def rewind(self, length: int) -> None:
        """Drop a branch that was edited away."""
        del self.turns[length:]
        self._waiting.clear()

    def disown(self) -> None:
        """Everything so far turns out to be a copy of the parent's history."""
        self.turns = [turn.as_context() for turn in self.turns]
        self._waiting.clear()

    def skip(self, kind: object, record: object) -> None:
        self._skipped[string(kind)[:40] or "untyped"] += 1
        self._unread += holds_text(record)

    def refusal(self) -> str:
        """Why the session must not count as read, if what was skipped outweighs what was understood."""
        spoken = sum(turn.role is not Role.INJECTED for turn in self.turns)
        if self._unread <= spoken:
            return ""
        return f"{self._unread:,} of its records hold text in a form that is not known ({self._skipped_kinds()})"

    def _skipped_kinds(self) -> str:
        return _field(", ".join(f"{kind} ({count})" for kind, count in self._skipped.most_common(10)))

    def finish(self, warnings: list[str]) -> Transcript:
        return Transcript(
            id=_field(self.id) or self._digest(),
            format=_field(self.format),
            turns=tuple(self.turns),
            named=self.named and bool(_field(self.id)),
            agent=_field(self.agent or "") or None,
            cwd=_field(self.cwd) or None,
            git_remote=_field(_URL_LOGIN.sub("", self.git_remote[:_FIELD_CHARS])) or None,
            warnings=tuple(map(_field, [*warnings, *self.warnings, *self._losses()])),
            branch=_field(self.branch) if self.branch not in ("", "HEAD") else None,
            parent=_field(self.parent) or None,
        )

    def _digest(self) -> str:
        opening = next((turn for turn in self.turns if turn.role is not Role.INJECTED), None)
        started = self.started or (opening.at if opening else None)
        # Unattended runs open alike ("Let me look around"), so there the task tells them apart.
        before = self.turns[: self.turns.index(opening)] if opening else self.turns
        task = before[-1].text if before and not (opening and opening.role is Role.HUMAN) else ""
        parts = (started.astimezone(UTC).isoformat() if started else "", task, opening.full_text if opening else "")
        words = unicodedata.normalize("NFKC", " ".join(parts)).split()
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:24]

    def _losses(self) -> list[str]:
        losses = []
        if self._skipped:
            losses.append(f"skipped records of unknown type: {self._skipped_kinds()}")
        if self._clipped:
            losses.append(f"left out {self._lost:,} characters from the middle of {self._clipped:,} long text(s)")
        if waiting := sum(map(len, self._waiting.values())):
            losses.append(f"left out {waiting} tool call(s) with no result yet")
        return losses

    def _tool_limit(self) -> int:
        return limits.TOOL_CHARS if self._kept < limits.ROOMY_CHARS else limits.TIGHT_CHARS

    def _safe(self, text: str, limit: int) -> str:
        text = without_private(without_echo(without_colours(clean(text))))
        text = self._clip(text, limit // 2) if len(text) > limit + 100 else redact(text)
        self._kept += len(text)
        if self._kept > limits.SESSION_CHARS:
            raise TooLarge(f"one session holds over {limits.SESSION_CHARS:,} characters of text; split the file")
        return text

    def _clip(self, text: str, half: int) -> str:
        # Redacting past each cut catches a secret that lies across it.
        if len(text) <= 2 * (half + _OVERLAP):
            whole = redact(text)
            if len(whole) <= 2 * half:
                return whole
            head, tail = whole[:half], whole[-half:]
        else:
            head = redact(text[: half + _OVERLAP])[:-_OVERLAP][:half]
            tail = redact(text[-half - _OVERLAP :])[_OVERLAP:][-half:]
        lost = len(text) - len(head) - len(tail)
        self._clipped += 1
        self._lost += lost
        return f"{head}\n[... {lost:,} characters left out ...]\n{tail}"


def _field(text: str) -> str:
    return redact(text[:_FIELD_CHARS]).strip()
