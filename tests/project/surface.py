"""What callers can rely on: commands, routes, settings and Python names, read from the running code."""

import inspect
import tempfile
from functools import cache
from pathlib import Path

import typer.main
from pydantic import BaseModel

import dreaming
from dreaming.cli.app import app
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.web.app import create_app


def commands(command=None, name="dreaming"):
    """Each command's full name, with the command."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


@cache
def openapi():
    with tempfile.TemporaryDirectory() as home:
        runtime = Runtime.open(Settings(home=Path(home)))
        schema = create_app(runtime).openapi()
        runtime.store.close()
    return schema


def routes():
    for path, methods in openapi()["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}", operation


def fields(schema):
    """The properties of a JSON schema, each with whether it is required."""
    schema = resolved(schema)
    return {name: name in schema.get("required", ()) for name in schema.get("properties", ())}


def resolved(schema):
    schema = next((one for one in schema.get("anyOf", ()) if one.get("type") != "null"), schema)
    return openapi()["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def inputs(operation):
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    named = {one["name"]: one["required"] for one in operation.get("parameters", ()) if one["in"] == "query"}
    return named | fields(body)


def surface():
    """Each public thing, with what it takes or has, and whether a caller must give that."""
    found = {"settings": dict.fromkeys(Settings.variables(), False)}
    for name, command in commands():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        found[name] = {f"argument {place}": one.required for place, one in enumerate(arguments, 1)}
        found[name] |= {flag: one.required for one in command.params if one not in arguments for flag in one.opts}
    for name, operation in routes():
        found[name] = inputs(operation)
        for status, answer in operation["responses"].items():
            if status.startswith("2"):
                schema = answer.get("content", {}).get("application/json", {}).get("schema", {})
                found[f"{name} answers {status}"] = dict.fromkeys(_paths(schema), False)
    for name in dreaming.__all__:
        found |= _python(f"dreaming.{name}", getattr(dreaming, name))
    return found


def _paths(schema, prefix="", depth=0):
    schema = resolved(schema)
    if "items" in schema:
        yield from _paths(schema["items"], prefix, depth)
    for name, inner in schema.get("properties", {}).items():
        yield prefix + name
        if depth < 1:
            yield from _paths(inner, f"{prefix}{name}.", depth + 1)


def _python(name, thing):
    if issubclass(thing, BaseModel):
        return {name: dict.fromkeys(thing.model_fields, False)}
    if issubclass(thing, BaseException):
        return {name: dict.fromkeys((f"is a {base.__name__}" for base in thing.__mro__[1:-3]), False)}
    found = {name: {}}
    for member, value in vars(thing).items():
        if inspect.isfunction(value) and (member == "__init__" or not member.startswith("_")):
            parameters = list(inspect.signature(value).parameters.values())[1:]
            found[f"{name}.{member}"] = {
                (one.name if one.kind is one.KEYWORD_ONLY else f"{place} {one.name}"): one.default is one.empty
                for place, one in enumerate(parameters, 1)
            }
        elif not member.startswith("_"):
            found[name][member] = False
    return found
