"""The brief for a session that is starting."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dreaming.client.checkouts import Checkouts
from dreaming.errors import Unavailable
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.folder import HookFolder
from dreaming.scope import Scope
from dreaming.settings import Settings

SERVER_SECONDS = 3


def settings_of(home: HookFolder, environ: Mapping[str, str] = os.environ) -> tuple[Settings, str]:
    """With the user filled in, and the project's name."""
    profile, environment = home.load(environ)
    settings = Settings.load(environment).with_user(profile["folder"])
    project = profile["project"] or Checkouts(settings).of_session(profile["folder"], None)[0]
    if not settings.url and (file := sqlite_file(settings)):
        from dreaming.hooks.snapshot import current_name

        project = current_name(file, project)
    return settings, project


def brief_for(home: HookFolder, agent: str, session_id: str) -> tuple[str, dict[str, int], bool]:
    """Its text, the version of each memory in it, and whether a server has recorded that it was given."""
    settings, project = settings_of(home)
    scope = Scope(project, settings.user or None, agent)
    budget = min(settings.hot_tokens * 3 // 2, AGENTS[agent].tokens)
    if settings.url:
        from dreaming.client.server import Server

        asked = vars(scope) | {"session_id": session_id, "budget": budget}
        answer = Server.of(settings, SERVER_SECONDS).post("/v1/recall", asked)
        return answer["text"], {memory["id"]: memory["version"] for memory in answer["memories"]}, True
    if file := sqlite_file(settings):
        from dreaming.hooks.snapshot import brief

        try:
            return (*brief(file, scope, budget, datetime.now(UTC)), False) if file.exists() else ("", {}, False)
        except Unavailable:
            pass  # The store itself upgrades its format, or explains what is wrong.
    from dreaming.client.connect import connect

    recall = connect(project, agent=agent, settings=settings).recall(budget=budget)
    return recall.text, {memory.id: memory.version for memory in recall.memories}, False


def news_for(settings: Settings, project: str, agent: str, now: datetime) -> dict[str, Any]:
    """The fields of `records.News`."""
    scope = Scope(project, settings.user or None, agent)
    if settings.url:
        from dreaming.client.server import Server

        return dict(Server.of(settings, SERVER_SECONDS).get("/v1/news", **vars(scope)))
    if file := sqlite_file(settings):
        from dreaming.hooks.snapshot import asking
        from dreaming.recall.news import news

        if not file.exists():
            return {"learned": 0, "waiting": 0, "failed": 0, "error": None}
        with suppress(Unavailable), asking(file) as ask:
            return news(ask, scope, now)
    from dreaming.client.connect import connect

    return connect(project, agent=agent, settings=settings).news().model_dump()


def sqlite_file(settings: Settings) -> Path | None:
    url = settings.database_url
    if url.startswith("sqlite:///") and "?" not in url and "%" not in url:
        return Path(url.removeprefix("sqlite:///")).absolute()
    return None if url else settings.home / "dreaming.db"
