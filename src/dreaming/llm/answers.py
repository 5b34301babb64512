"""Asking for a structure, and trusting nothing about what comes back."""

import json
import re
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dreaming.errors import BadAnswer
from dreaming.llm.chat import Reply
from dreaming.redaction import clean, redact

Answer = TypeVar("Answer", bound=BaseModel)
MOST_LINES = 6
"""In a list of texts. A small model that starts to repeat itself stops only where the schema makes it."""


@cache
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """A strict schema with no references or titles, which every server takes and which costs few tokens."""
    schema = shape.model_json_schema()

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if node["type"] == "array":
            most = node.get("maxItems", MOST_LINES if node["items"].get("type") == "string" else None)
            return {"type": "array", "items": strict(node["items"])} | ({"maxItems": most} if most else {})
        if node["type"] != "object":
            return {key: node[key] for key in ("type", "enum") if key in node}
        properties = {name: strict(value) for name, value in node["properties"].items()}
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    return strict(schema)


def parse(reply: Reply, shape: type[Answer]) -> Answer:
    """The redacted answer, or a BadAnswer that names the fault and quotes none of the text."""
    if reply.refusal or reply.finish_reason == "content_filter":
        raise BadAnswer("The model refused to answer. Try another DREAMING_MODEL.", retryable=False)
    if reply.finish_reason == "length":
        raise BadAnswer("The model's answer was cut off at its length limit. Raise DREAMING_CONTEXT_TOKENS.")
    text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply.text).strip()
    if not text:
        raise BadAnswer("The model's answer was empty.")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
        return shape.model_validate(_redacted(value))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        raise BadAnswer(f"The model's answer has the wrong shape at {where}: {first['msg']}.") from None
    except (ValueError, RecursionError):
        raise BadAnswer("The model's answer is not valid JSON; it may have been cut off.") from None


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(clean(value)) if isinstance(value, str) else value
