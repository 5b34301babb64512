"""Asking for a structure, and trusting nothing about what comes back."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dreaming.errors import BadAnswer
from dreaming.redaction import redact

Answer = TypeVar("Answer", bound=BaseModel)
MOST_LINES = 6
"""In a list of texts. A small model that starts to repeat itself stops only where the schema makes it."""
_MARKS = re.compile(
    r"""(?P<opens><(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis)
    |(?P<closes></(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final)|\{(?=\s*["}])""",
    re.X,
)
_DECODER = json.JSONDecoder(strict=False)
_NOT_JSON = "The model's answer is not valid JSON; it may have been cut off."


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str
    refusal: str
    prompt_tokens: int | None
    completion_tokens: int | None
    reasoned: bool = False
    """Whether the server reported reasoning apart from the text."""
    cache_writes: int = 0
    cache_reads: int = 0
    tier: str = ""

    @property
    def ran_out_reasoning(self) -> bool:
        mark = _MARKS.match(self.text.lstrip())
        return self.finish_reason == "length" and (self.reasoned or not self.text or bool(mark and mark["opens"]))


class CutOff(BadAnswer):
    """The answer needed more room."""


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
    if reply.ran_out_reasoning:
        raise CutOff("The model was cut off while it was still reasoning. Set DREAMING_REASONING_EFFORT=low.")
    if reply.finish_reason == "length":
        raise CutOff("The model's answer was cut off at its length limit. Raise DREAMING_CONTEXT_TOKENS.")
    if not reply.text.strip():
        raise BadAnswer("The model's answer was empty.")
    try:
        return shape.model_validate(_redacted(_final(reply.text, set(shape.model_fields))))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        raise BadAnswer(f"The model's answer has the wrong shape at {where}: {first['msg']}.") from None
    except RecursionError:
        raise BadAnswer(_NOT_JSON) from None


def _final(text: str, fields: set[str]) -> dict[str, Any]:
    """The object that the model settled on. Reasoning often holds drafts, and an echo of the empty shape."""
    objects, is_after_broken = _after_reasoning(text)
    answers = [one for one in objects if fields & one.keys()] or ([] if is_after_broken else objects)
    if not answers:
        raise BadAnswer(_NOT_JSON)
    if any(len(str(one)) > len(str(answers[-1])) for one in answers):
        raise BadAnswer("The model gave several answers, and it is not clear which one is final.")
    return answers[-1]


def _after_reasoning(text: str) -> tuple[list[dict[str, Any]], bool]:
    """The JSON objects since the reasoning ended or one was broken, and whether one was. In one, a mark is text."""
    objects: list[dict[str, Any]] = []
    position, is_reasoning, is_broken = 0, False, False
    while found := _MARKS.search(text, position):
        position = found.end()
        if found["closes"]:
            objects, is_reasoning, is_broken = [], False, False
        elif found["opens"]:
            is_reasoning = is_reasoning or not objects
        else:
            try:
                value, position = _DECODER.raw_decode(text, found.start())
                objects.append(value)
            except ValueError:
                objects, is_broken = [], True
    if is_reasoning:
        raise BadAnswer("The model stopped in the middle of its reasoning, with no answer.")
    return objects, is_broken


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value
