"""The way to one project's memory: on the team server if DREAMING_URL is set, and else in the local store."""

import getpass

from dreaming.client.backend import Backend
from dreaming.scope import Scope
from dreaming.settings import Settings


def connect(
    project: str,
    *,
    user: str | None = None,
    agent: str | None = None,
    settings: Settings | None = None,
    is_agent: bool = False,
) -> Backend:
    """`user` defaults to DREAMING_USER. With `is_agent`, what is remembered has an agent's trust."""
    settings = settings or Settings.load()
    scope = Scope(project, (settings.user or None) if user is None else user, agent)
    if settings.url:
        from dreaming.client.remote import Remote
        from dreaming.client.server import Server

        return Remote(Server(settings.url, settings.token), scope, is_agent=is_agent)
    from dreaming.client.local import Local
    from dreaming.runtime import Runtime

    actor = (scope.agent or "agent") if is_agent else actor_of(scope)
    return Local(Runtime.open(settings), scope, actor, is_agent=is_agent)


def actor_of(scope: Scope) -> str:
    """The name that the history gives to a person on this machine."""
    try:
        return scope.user or getpass.getuser()
    except (KeyError, OSError):
        return "local"
