"""The way to one project's memory: on the team server if there is one, and else in the local store."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dreaming.client.backend import Backend
from dreaming.scope import Scope
from dreaming.settings import Settings

if TYPE_CHECKING:
    from dreaming.client.local import Local
    from dreaming.runtime import Runtime


def connect(
    project: str,
    *,
    user: str | None = None,
    agent: str | None = None,
    settings: Settings | None = None,
    is_agent: bool = False,
) -> Backend:
    """`user` defaults to the person at this machine. With `is_agent`, what is remembered has an agent's trust."""
    settings = settings or Settings.load()
    if settings.url:
        from dreaming.client.remote import Remote
        from dreaming.client.server import Server

        settings = settings.with_user() if user is None else replace(settings, user=user, user_is_assumed=False)
        return Remote(Server.of(settings), Scope(project, settings.user, agent), is_agent=is_agent)
    from dreaming.runtime import Runtime

    return local(Runtime.open(settings), project, user=user, agent=agent, is_agent=is_agent)


def local(
    runtime: "Runtime", project: str, *, user: str | None = None, agent: str | None = None, is_agent: bool = False
) -> "Local":
    from dreaming.client.local import Local

    user = runtime.settings.with_user().user if user is None else user
    return Local(runtime, Scope(project, user, agent), (agent or "agent") if is_agent else user, is_agent=is_agent)
