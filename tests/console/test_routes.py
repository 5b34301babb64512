"""Every route, asked by every kind of caller. A new route needs a reviewer unless it is listed here."""

import copy
import re
from dataclasses import dataclass

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, iter_route_contexts
from sqlalchemy import select

from dreaming.store.tables import TABLES
from dreaming.web.console.rendering import PageRoute
from tests.console.site import RULES

PUBLIC = {
    "GET /healthz",
    "GET /openapi.json",
    "GET /docs",
    "GET /docs/oauth2-redirect",
    "MOUNT /static-offline-docs",
    "GET /static/{name}",
    "GET /sign-in",
    "POST /sign-in",
}
LEAST = dict.fromkeys(
    (
        "GET /readyz",
        "GET /metrics",
        "POST /v1/sync",
        "GET /v1/status",
        "POST /v1/webhooks/session-end",
        "GET /v1/jobs/{id}",
        "GET /v1/sessions/{session_id}",
        "GET /v1/memories",
        "POST /v1/memories",
        "GET /v1/memories/{id}",
        "POST /v1/recall",
        "POST /v1/checkpoints",
        "GET /v1/resume",
        "POST /v1/feedback",
        "POST /v1/remind",
        "POST /v1/reminders",
        "GET /v1/triggers",
        "GET /v1/changes/{id}",
        "GET /v1/identity",
        "GET /v1/news",
        "GET /v1/dreamed",
        "POST /v1/dream-again",
        "GET /v1/ids",
        "GET /v1/projects",
    ),
    "agent",
) | dict.fromkeys(("POST /v1/settings", "POST /settings", "POST /v1/purge", "POST /v1/projects/merge"), "admin")
OF_NO_PROJECT = {"GET /readyz", "GET /metrics", "GET /v1/identity", "GET /v1/projects"}
ROLES = ("agent", "reviewer", "admin")
LAST = ("POST /sign-out", "POST /v1/purge", "POST /v1/projects/merge")
PROJECT, RENAMED = "private-bakery", "private-patisserie"
OWN_VALUES = {
    "purge": {"memory_id": None},
    "edit": {"text": "Weigh the flour."},
    "merge": {"source": PROJECT, "target": RENAMED},
}
"""By the last word of a route's path."""


@dataclass
class Route:
    name: str
    is_page: bool
    operation: dict
    schemas: dict

    def ask(self, client, known, csrf=""):
        """With a value for each required field, and for each optional one that `known` names."""
        method, path = self.name.split()
        known = known | OWN_VALUES.get(path.rpartition("/")[2], {})
        known = known | {"id": next((known[key] for key in known["ids of"] if key in path), known["change"])}
        given = {"path": {}, "query": {"project": known["project"]} if known["project"] else {}}
        for parameter in self.operation.get("parameters", []):
            if parameter.get("required"):
                given[parameter["in"]][parameter["name"]] = self._value(parameter["name"], parameter["schema"], known)
        body = {}
        for kind, content in self.operation.get("requestBody", {}).get("content", {}).items():
            fields = self._value("", content["schema"], known)
            body = {"json": fields} if kind == "application/json" else {"data": fields | {"csrf": csrf}}
        return client.request(method, path.format(**given["path"]), params=given["query"], **body)

    def _value(self, name, schema, known):
        if known.get(name):
            return known[name]
        if name and {"type": "null"} in schema.get("anyOf", ()):
            return None
        schema = schema.get("anyOf", [schema])[0]
        schema = self.schemas.get(schema.get("$ref", "").rpartition("/")[2], schema)
        if schema.get("type") == "object":
            fields = schema.get("properties", {})
            wanted = [one for one in fields if one in schema.get("required", ()) or known.get(one)]
            return {one: self._value(one, fields[one], known) for one in wanted}
        if "enum" in schema:
            return schema["enum"][0]
        return {"integer": 1, "number": 1, "boolean": False, "array": []}.get(schema.get("type"), "dough")


def routes_of(app):
    for route in iter_route_contexts(app.routes):
        original, described = route.original_route, {}
        if isinstance(original, APIRoute):
            shown = copy.copy(original)
            shown.include_in_schema = True
            described = get_openapi(title="One route", version="1", routes=[shown])
        operations = next(iter(described.get("paths", {}).values()), {})
        for method in (route.methods or {"MOUNT"}) - {"HEAD"}:
            name = f"{method} {re.sub(r':[a-z]+}', '}', route.path)}"
            schemas = described.get("components", {}).get("schemas", {})
            yield Route(name, isinstance(original, PageRoute), operations.get(method.lower(), {}), schemas)


def stocked(scene):
    """What a request about this project's own things would name."""
    entry, change, job = scene.learn(RULES[0]), scene.propose(RULES[1]), scene.fail_job()
    [dropped] = scene.drop(RULES[3])
    ids = {"/memor": entry, "/dropped": dropped.id, "/jobs": job, "/runs": change.run_id, "/session": "day/1"}
    return ids | {
        "ids of": list(ids),
        "project": PROJECT,
        "change": change.id,
        "ids": [change.id],
        "memory_id": entry,
        "start": entry,
        "session": "day/1",
        "session_id": "day/1",
        "text": "Always proof the dough overnight.",
        "mark": "pin",
        "worklog": {"goal": "Proof the dough."},
        "transcript": [{"role": "user", "content": "Good morning."}],
    }


def rows(scene):
    with scene.runtime.store.read() as db:
        owned = [(table, table.c.get("project", table.c.get("name"))) for table in TABLES]
        return [db.execute(select(table).where(owner == PROJECT)).all() for table, owner in owned if owner is not None]


class Caller:
    """Uses the API with a token, and the console with a cookie if the token can get one."""

    def __init__(self, site, token):
        self._api, self._browser = site.client(token), site.client()
        if token and self._browser.post("/sign-in", data={"token": token}).is_error:
            self._browser = self._api
        self._csrf = self._browser.csrf()

    def ask(self, route, known):
        answer = route.ask(self._browser if route.is_page else self._api, known, self._csrf)
        signed_out = answer.is_redirect and "/sign-in" in answer.headers["location"] and route.name != LAST[0]
        return 401 if signed_out else answer.status_code, answer.text


def _place(route):
    return LAST.index(route.name) if route.name in LAST else -1


def guarded(site):
    routes = list(routes_of(site.app))
    assert {*PUBLIC, *LEAST} <= {route.name for route in routes}
    return sorted((route for route in routes if route.name not in PUBLIC), key=_place)


def test_no_route_answers_without_a_token_or_to_a_lesser_role(site, scene):
    scene = scene.project(PROJECT)
    known, routes = stocked(scene), guarded(site)
    tokens = {"no token": None, "a wrong token": "wrong"} | {role: scene.token(role, PROJECT) for role in ROLES}
    callers, before = {who: Caller(site, token) for who, token in tokens.items()}, rows(scene)
    wrong = []

    for route in routes:
        lesser = ROLES[: ROLES.index(LEAST.get(route.name, "reviewer"))]
        for who, expected in {"no token": 401, "a wrong token": 401, **dict.fromkeys(lesser, 403)}.items():
            if (status := callers[who].ask(route, known)[0]) != expected:
                wrong.append((route.name, who, status))

    assert wrong == [] and rows(scene) == before


def test_every_route_serves_its_role_and_those_above(site, scene):
    """This also shows that the refusals in the other two tests are not of malformed requests."""
    scene = scene.project(PROJECT)
    known, wrong = stocked(scene), []

    for role in ROLES:
        caller = Caller(site, scene.token(role, PROJECT, RENAMED))
        for route in guarded(site):
            if ROLES.index(role) >= ROLES.index(LEAST.get(route.name, "reviewer")):
                status, text = caller.ask(route, known)
                if status >= 400 and status != 409:
                    wrong.append((route.name, role, status, text[-300:]))

    assert wrong == []


def test_no_route_shows_or_changes_anything_for_another_projects_admin(site, scene):
    scene.propose(RULES[2])
    scene = scene.project(PROJECT)
    known, routes = stocked(scene), guarded(site)
    stranger, before = Caller(site, scene.token("admin", "demo")), rows(scene)
    wrong = []

    for route in routes:
        status, _ = stranger.ask(route, known)
        if status not in (403, 404) and route.name not in OF_NO_PROJECT:
            wrong.append((route.name, status))
    for route in routes:
        for project in ("demo", None):  # Our ids under their project's name, or under none.
            status, text = stranger.ask(route, known | {"project": project})
            if status >= 500 or any(private in text for private in (PROJECT, *RULES[:2])):
                wrong.append((route.name, project, status))

    assert wrong == [] and rows(scene) == before
