"""A route for each of the operations that `client.local` lists."""

from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field, create_model

from dreaming.client.backend import Operation
from dreaming.client.local import OPERATIONS
from dreaming.vocabulary import Access
from dreaming.web.access import Cursor, Limit, Visit, Visitor

router = APIRouter()
_DECISIONS = {"approve": {"note": ""}, "reject": {"text": ""}, "keep-both": {"text": "", "note": ""}}
"""Each has its own route, which does not take these arguments."""
_SHARED: dict[str, tuple[Any, Any]] = {
    "project": (str, ...),
    "user": (str | None, None),
    "agent": (str | None, None),
    "limit": (Limit, 100),
    "cursor": (Cursor, None),
}


def _add_route(operation: Operation, role: Access, path: str, **fixed: str) -> None:
    name, in_path, inputs = operation.function.__name__, {}, {one: _SHARED[one] for one in operation.scope_fields}
    for one in operation.signature.parameters.values():
        if f"{{{operation.sent_as(one.name)}}}" in path:
            in_path[operation.sent_as(one.name)] = one
        elif one.name not in fixed and operation.sends(one.name):
            inputs[one.name] = _input(operation, one)
    if "by_agent" in operation.fields:
        inputs["by_agent"] = (bool, Field(False, description=operation.fields["by_agent"]))
    model: Any = create_model(f"{name.title().replace('_', '')}Request", **inputs)  # type: ignore[call-overload]

    def route(visit: Visit, body: Any = None, **parts: Any) -> Any:
        arguments: dict[str, Any] = (
            dict(body or model()) | {in_path[part].name: value for part, value in parts.items()} | fixed
        )
        scope = {one: arguments.pop(one) for one in operation.scope_fields}
        backend = visit.holding(role, parts["id"], **scope) if parts else visit.project(role, **scope)
        backend.is_agent |= arguments.pop("by_agent", False)
        return operation.function(backend, **arguments)

    taken = [_parameter("visit", Visitor), *(_parameter(part, one.annotation) for part, one in in_path.items())]
    vars(route)["__signature__"] = Signature([*taken, _body(operation, model)] if inputs else taken)
    answer, about, tag = operation.signature.return_annotation, operation.function.__doc__, path.split("/")[2]
    router.add_api_route(
        path, route, methods=[operation.method], name=name, response_model=answer, description=about, tags=[tag]
    )


def _input(operation: Operation, one: Parameter) -> tuple[Any, Any]:
    if one.name in ("limit", "cursor"):
        return _SHARED[one.name]
    about = operation.fields.get(one.name)
    field = Field(description=about) if isinstance(about, str | None) else about
    return Annotated[one.annotation, field], ... if one.default is one.empty else one.default


def _body(operation: Operation, model: Any) -> Parameter:
    if operation.method == "GET":
        return _parameter("body", Annotated[model, Query()])
    is_required = any(one.is_required() for one in model.model_fields.values())
    return _parameter("body", model) if is_required else _parameter("body", model | None, None)


def _parameter(name: str, annotation: Any, default: Any = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


for listed in OPERATIONS.values():
    if listed.role and "{decision}" in listed.path:
        for decision, unused in _DECISIONS.items():
            _add_route(listed, listed.role, listed.path.replace("{decision}", decision), decision=decision, **unused)
    elif listed.role:
        _add_route(listed, listed.role, listed.path)
