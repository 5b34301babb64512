"""One request to an OpenAI-compatible server, in the parameters that this server turns out to accept."""

import json
import re
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dreaming.errors import BadAnswer, ModelError
from dreaming.llm import failures
from dreaming.llm.answers import Reply
from dreaming.redaction import redact
from dreaming.settings import Settings

if TYPE_CHECKING:
    import openai

REASONING_TOKENS = 25_000
"""Reasoning counts against an answer's limit, and OpenAI advises leaving this much for it."""
_OPENAI = "https://api.openai.com/v1"
_FORMATS = ("json_schema", "json_object", "")
_REMEDIES = {401: "Check OPENAI_API_KEY.", 404: "Check DREAMING_MODEL and OPENAI_BASE_URL."}


@dataclass(frozen=True)
class _Dialect:
    """What a request holds besides its messages. It starts at the likeliest, and changes on a 400 that names a part."""

    limit_name: str
    extras: dict[str, Any]
    reasoning_tokens: int | None
    """None until the model is seen to need them."""
    format: str = _FORMATS[0]
    bounded_lists: bool = True


class Provider:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._url, self._lock = settings, settings.base_url or _OPENAI, threading.Lock()
        is_openai = f".{urlsplit(self._url).hostname}".endswith(".api.openai.com")
        self.may_cut_prompts = not is_openai
        if is_openai:
            self._dialect = _Dialect("max_completion_tokens", {"store": False}, REASONING_TOKENS)
        else:
            self._dialect = _Dialect("max_tokens", {"temperature": 0}, None)

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        timeout = openai.Timeout(self._settings.model_timeout, connect=10)
        return openai.OpenAI(
            api_key=self._settings.api_key or "none", base_url=self._url, timeout=timeout, max_retries=0
        )

    def complete(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        tried: list[_Dialect] = []
        while True:
            tried.append(dialect := self._dialect)
            outcome = self._post(self.request(system, user, schema, answer_tokens, dialect))
            with self._lock:  # Another thread may have changed the dialect already.
                if self._dialect == dialect:
                    self._dialect = _adapted(dialect, outcome)
            if isinstance(outcome, Reply):
                return outcome
            if not outcome.is_refused_request or self._dialect in tried:
                raise outcome.error(self._safe(outcome.message), self._remedy(outcome))

    def request(
        self, system: str, user: str, schema: dict[str, Any], answer_tokens: int, dialect: _Dialect | None = None
    ) -> dict[str, Any]:
        dialect, settings = dialect or self._dialect, self._settings
        chosen = {"reasoning_effort": settings.reasoning_effort, "service_tier": settings.service_tier}
        body: dict[str, Any] = {name: value for name, value in chosen.items() if value} | dialect.extras
        body |= {"model": settings.model, dialect.limit_name: answer_tokens + (dialect.reasoning_tokens or 0)}
        if dialect.format:
            body["response_format"] = {"type": dialect.format}
        if dialect.format == "json_schema":
            sent = schema if dialect.bounded_lists else _unbounded(schema)
            body["response_format"]["json_schema"] = {"name": "answer", "strict": True, "schema": sent}
        else:
            system = f"{system}\n\nAnswer with one JSON object of this schema: {json.dumps(schema)}"
        return body | {"messages": [{"role": "system", "content": system}, {"role": "user", "content": user}]}

    def _post(self, request: dict[str, Any]) -> Reply | failures.Failure:
        import openai

        try:
            body = self._client.post("/chat/completions", body=request, cast_to=object)
        except openai.APIStatusError as error:
            response = error.response
            return failures.from_response(response.status_code, response.text, response.headers.get("retry-after"))
        except openai.APITimeoutError as error:
            seconds = self._settings.model_timeout
            raise ModelError(f"The model timed out after {seconds:g} s (DREAMING_MODEL_TIMEOUT).") from error
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise ModelError(self._safe(f"Cannot reach the model at {self._url}: {cause}.")) from error
        except ValueError as error:
            raise BadAnswer("The server's reply is not JSON. Check OPENAI_BASE_URL.") from error
        return failures.inside(body) or _reply(body)

    def _remedy(self, failure: failures.Failure) -> str:
        for name in ("reasoning_effort", "service_tier"):
            if getattr(self._settings, name) and name in failure.whole:
                return f"Check DREAMING_{name.upper()}."
        return _REMEDIES.get(failure.status, "")

    def _safe(self, message: str) -> str:
        """Servers echo keys and prompts in their errors."""
        key = self._settings.api_key
        return redact(message.replace(key, "[REDACTED:key]") if len(key) > 8 else message)


def _adapted(dialect: _Dialect, outcome: Reply | failures.Failure) -> _Dialect:
    """The dialect to use after this outcome."""
    if isinstance(outcome, Reply):
        needs_room = outcome.ran_out_reasoning and dialect.reasoning_tokens is None
        return replace(dialect, reasoning_tokens=REASONING_TOKENS) if needs_room else dialect
    if not outcome.is_refused_request:
        return dialect
    named = set(re.findall(r"\w+", outcome.whole))
    if dialect.reasoning_tokens and (outcome.is_too_long or _names_a_ceiling(outcome.message)):
        return replace(dialect, reasoning_tokens=0)
    return dialect if outcome.is_too_long else _without(dialect, named)


def _names_a_ceiling(message: str) -> bool:
    return bool(re.search(r"(?i)max_?\w*tokens", message) and re.search(r"\d{4}", message))


def _without(dialect: _Dialect, named: set[str]) -> _Dialect:
    if named & dialect.extras.keys():
        return replace(dialect, extras={name: value for name, value in dialect.extras.items() if name not in named})
    if dialect.bounded_lists and named & {"maxItems", "max_items"}:
        return replace(dialect, bounded_lists=False)
    if dialect.format and named & {"response_format", "json_schema", "json_object", "maxItems"}:
        return replace(dialect, format=_FORMATS[_FORMATS.index(dialect.format) + 1])
    if dialect.limit_name in named:
        other = "max_tokens" if "completion" in dialect.limit_name else "max_completion_tokens"
        return replace(dialect, limit_name=other)
    return dialect


def _unbounded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _unbounded(value) for name, value in schema.items() if name != "maxItems"}


def _reply(body: Any) -> Reply:
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, cache = choice["message"], usage.get("prompt_tokens_details") or {}
        if not isinstance(text := message.get("content") or "", str):
            text = "".join(part["text"] for part in text if part.get("type", "text") in ("text", "output_text"))
        reasoning_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        return Reply(
            text=text,
            finish_reason=str(choice.get("finish_reason")),
            refusal=str(message.get("refusal") or ""),
            prompt_tokens=int(usage.get("prompt_tokens") or 0) or None,
            completion_tokens=int(usage.get("completion_tokens") or 0) or None,
            reasoned=bool(reasoning_tokens or message.get("reasoning") or message.get("reasoning_content")),
            cache_writes=int(cache.get("cache_write_tokens") or 0),
            cache_reads=int(cache.get("cached_tokens") or 0),
            tier=str(body.get("service_tier") or ""),
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise BadAnswer("The server's reply holds no chat completion. Check OPENAI_BASE_URL.") from error
