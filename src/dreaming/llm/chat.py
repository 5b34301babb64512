"""One request to an OpenAI-compatible server, with its failures sorted into kinds."""

import re
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dreaming.errors import BadAnswer, BudgetSpent, ModelError, Overflow
from dreaming.redaction import clean, redact
from dreaming.settings import Settings

if TYPE_CHECKING:
    import openai

_OPENAI = "https://api.openai.com/v1"
_PRICES = {"gpt-6-luna": (0.10, 0.50)}
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum context|prompt is too long|too many tokens", re.I)


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str
    refusal: str
    prompt_tokens: int | None
    completion_tokens: int | None


class Chat:
    def __init__(self, settings: Settings) -> None:
        self.model = settings.model
        self.price = settings.price or _PRICES.get(settings.model)
        self.window = settings.context_tokens
        """Shrinks when the server turns out to hold less than the setting says."""
        self._settings = settings
        self._url = settings.base_url or _OPENAI
        self._lock = threading.Lock()
        hosted = urlsplit(self._url).hostname == urlsplit(_OPENAI).hostname
        # Servers differ in what they accept. These start at the likeliest, and change on a 400 that names them.
        self._limit_name = "max_completion_tokens" if hosted else "max_tokens"
        self._extras: dict[str, Any] = {"store": False} if hosted else {"temperature": 0}
        self._formats = ["json_schema", "json_object"]

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        timeout = openai.Timeout(self._settings.model_timeout, connect=10)
        return openai.OpenAI(
            api_key=self._settings.api_key or "none", base_url=self._url, timeout=timeout, max_retries=0
        )

    def complete(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        import openai

        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        tried: list[dict[str, Any]] = []
        while True:
            tried.append(parameters := self._parameters(schema, answer_tokens))
            try:
                body = {"model": self.model, "messages": messages, **parameters}
                return _reply(self._client.post("/chat/completions", body=body, cast_to=object))
            except openai.APIStatusError as error:
                if error.status_code in (400, 422) and not _TOO_LONG.search(error.message):
                    self._give_up_on(error.message, parameters)
                if self._parameters(schema, answer_tokens) in tried:
                    raise self._refused(error) from error
            except openai.APITimeoutError as error:
                seconds = self._settings.model_timeout
                raise ModelError(f"The model timed out after {seconds:g} s (DREAMING_MODEL_TIMEOUT).") from error
            except openai.APIConnectionError as error:
                cause = error.__cause__ or error
                raise ModelError(self._safe(f"Cannot reach the model at {self._url}: {cause}.")) from error
            except ValueError as error:
                raise BadAnswer("The server's reply is not JSON. Check OPENAI_BASE_URL.") from error

    def _parameters(self, schema: dict[str, Any], answer_tokens: int) -> dict[str, Any]:
        with self._lock:
            parameters = {self._limit_name: answer_tokens, **self._extras}
            if self._formats:
                parameters["response_format"] = {"type": self._formats[0]}
            if self._formats[:1] == ["json_schema"]:
                parameters["response_format"]["json_schema"] = {"name": "answer", "strict": True, "schema": schema}
        return parameters

    def _give_up_on(self, complaint: str, sent: dict[str, Any]) -> None:
        """Stop sending the parameter that a 400 names. Another thread may have done so already."""
        with self._lock:
            if named := [name for name in ("temperature", "store") if name in sent and name in complaint]:
                self._extras.pop(named[0], None)
            elif "response_format" in sent and re.search("response_format|json_schema|json_object|maxItems", complaint):
                self._formats = [name for name in self._formats if name != sent["response_format"]["type"]]
            elif self._limit_name in sent and self._limit_name in complaint:
                self._limit_name = "max_tokens" if "completion" in self._limit_name else "max_completion_tokens"

    def _refused(self, error: "openai.APIStatusError") -> ModelError:
        status, said = (
            error.status_code,
            self._safe(error.message.removeprefix(f"Error code: {error.status_code} - ")),
        )
        wait = _retry_after(error.response.headers.get("retry-after"))
        if status == 402 or "insufficient_quota" in (error.type, error.code):
            return BudgetSpent(
                "The provider's quota is used up. Add credit, and work goes on.", retry_after=wait or 900
            )
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(said)):
            return Overflow(f"The prompt does not fit the model: {said[:300]} Lower DREAMING_CONTEXT_TOKENS.")
        remedy = {401: " Check OPENAI_API_KEY.", 404: " Check DREAMING_MODEL and OPENAI_BASE_URL."}.get(status, "")
        passing = status in (408, 409, 429) or status >= 500
        return ModelError(
            f"The model's server answered {status}: {said[:300]}{remedy}", retryable=passing, retry_after=wait
        )

    def _safe(self, message: str) -> str:
        """Servers echo keys and prompts in their errors."""
        key = self._settings.api_key
        return redact(clean(message.replace(key, "[REDACTED:key]") if len(key) > 8 else message))


def _reply(body: Any) -> Reply:
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        content = choice["message"].get("content") or ""
        return Reply(
            text=content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
            finish_reason=str(choice.get("finish_reason")),
            refusal=str(choice["message"].get("refusal") or ""),
            prompt_tokens=int(usage.get("prompt_tokens") or 0) or None,
            completion_tokens=int(usage.get("completion_tokens") or 0) or None,
        )
    except (AttributeError, LookupError, TypeError) as error:
        raise BadAnswer("The server's reply holds no chat completion. Check OPENAI_BASE_URL.") from error


def _retry_after(header: str | None) -> float | None:
    """The header is either seconds or a date."""
    try:
        if re.fullmatch(r"\d+(\.\d+)?", header or ""):
            return min(float(header or 0), 86_400)
        return min(max(0.0, (parsedate_to_datetime(header or "") - datetime.now(UTC)).total_seconds()), 86_400)
    except (TypeError, ValueError):
        return None
