"""Sorts what providers say of a failure into kinds: try again, wait for money, send less, or give up."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from dreaming.errors import BudgetSpent, ModelError, Overflow

_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|maximum (?:context|model length|prompt length)|max_model_len"
    r"|(?:prompt|input) is too long|too many (?:input )?tokens|input token count.*exceeds",
    re.I,
)
_NO_MONEY = re.compile(
    r"insufficient.(?:quota|balance|credits|funds)|credit balance|billing.hard.limit|spend(?:ing)?.(?:limit|cap)"
    r"|usage limit|key limit exceeded|budget.(?:has been )?exceeded|credits are depleted|out of credits|PerDay",
    re.I,
)
_QUOTA_WAIT = 900
_DAY = 86_400


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    """The provider's own words."""
    whole: str = ""
    """All of its reply, since the code that names a cause can be in any field."""
    wait: float | None = None

    @property
    def is_refused_request(self) -> bool:
        return self.status in (400, 422)

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or (self.is_refused_request and bool(_TOO_LONG.search(self.message + self.whole)))

    def error(self, said: str, remedy: str = "") -> ModelError:
        """`said` is the message, made safe to show."""
        said = said[:300]
        if self.status == 402 or (self.status in (400, 403, 429) and _NO_MONEY.search(self.message + self.whole)):
            message = f"The provider's quota is used up: {said} Add credit or raise its limit, and work goes on."
            return BudgetSpent(message, retry_after=max(self.wait or 0, _QUOTA_WAIT))
        if self.is_too_long:
            return Overflow(f"The prompt does not fit the model: {said} Lower DREAMING_CONTEXT_TOKENS.")
        passing = self.status in (408, 409, 429) or self.status >= 500
        message = f"The model's server answered {self.status}: {said} {remedy}".rstrip()
        return ModelError(message, retryable=passing, retry_after=self.wait)


def from_response(status: int, text: str, retry_after: str | None) -> Failure:
    try:
        message = _message(json.loads(text))
    except ValueError:
        message = ""
    return Failure(status, message or text.strip(), text, _seconds(retry_after))


def inside(body: Any) -> Failure | None:
    """A gateway that has already answered 200 reports its provider's failure in the body, or in the choice."""
    body = body[0] if isinstance(body, list) and body else body
    if not isinstance(body, dict):
        return None
    if not (error := body.get("error")):
        return inside(body.get("choices"))
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return Failure(int(code) if re.fullmatch(r"[45]\d\d", code) else 502, _message(error), json.dumps(error))


def _message(body: Any) -> str:
    if isinstance(body, list):
        return " ".join(filter(None, map(_message, body)))
    if isinstance(body, dict):
        return _message([body.get(field) for field in ("error", "message", "detail", "metadata", "raw")])
    return body if isinstance(body, str) else ""


def _seconds(retry_after: str | None) -> float | None:
    """The header is either seconds or a date."""
    try:
        if re.fullmatch(r"\d+(\.\d+)?", retry_after or ""):
            return min(float(retry_after or 0), _DAY)
        return min(max(0.0, (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds()), _DAY)
    except (TypeError, ValueError):
        return None
