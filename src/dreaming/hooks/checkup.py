"""For `doctor`: whether this repository's hooks can run, and what they use when no shell has set anything."""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dreaming.client.checkouts import Checkouts
from dreaming.client.server import Server
from dreaming.errors import DreamingError
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.connecting import connections
from dreaming.hooks.folder import HookFolder
from dreaming.hooks.homes import home_of
from dreaming.hooks.install import hooks_in
from dreaming.hooks.mcp import McpServers
from dreaming.hooks.spool import SpooledSession
from dreaming.hooks.start import SERVER_SECONDS, settings_of
from dreaming.ops.doctor import Check, check_database, check_model, check_server
from dreaming.settings import Settings

_AGAIN = "Run `dreaming init` again."
_MODEL = ("model", "base_url", "api_key")


def examine_hooks(settings: Settings, folder: Path) -> list[Check]:
    try:
        found = list(connections(folder))
        if not found:
            return [Check("hooks", True, "No agent is connected in this folder.", "To connect them: `dreaming init`.")]
        homes = {home.folder: home for _, _, home in found}.values()
        return [_check_agent(*one) for one in found] + [one for home in homes for one in _uses(settings, folder, home)]
    except DreamingError as error:
        return [Check("hooks", False, str(error))]


def _check_agent(agent: str, file: Path, home: HookFolder) -> Check:
    own = home_of(agent)
    if not (command := hooks_in(file, agent).command()):
        return Check(agent, False, f"Its hooks are gone from {file}.", _AGAIN)
    if not shutil.which(command[0]):
        return Check(agent, False, f"Its hooks run {command[0]}, which is gone.", _AGAIN)
    if file == own.hooks and own.mcp and not McpServers(own.mcp, agent).is_there:
        return Check(agent, False, f"Its MCP server is gone from {own.mcp}.", _AGAIN)
    if any(session.agent == agent for session in _sessions(home)):
        return Check(agent, True, f"Its hooks in {file} have run this week.")
    return Check(agent, True, f"Its hooks in {file} have not run here lately.", AGENTS[agent].advice)


def _uses(ours: Settings, folder: Path, home: HookFolder) -> Iterator[Check]:
    """What differs from this shell's is tried too."""
    theirs, project = settings_of(home, {})
    here, user, their_user = Checkouts(ours).of(folder).project, _user(ours.with_user(folder)), _user(theirs)
    told = f"They use project {project} in {theirs.place}, as {their_user}"
    if theirs.place != ours.place:
        yield Check("hooks", False, f"{told}, but this shell uses {ours.place}.", _agreeing(theirs))
    elif their_user != user:
        yield Check("hooks", False, f"{told}, but in this shell you are {user}.", _AGAIN)
    else:
        named = home.load()[0]["project"] not in (None, here)
        advice = f"Commands here use project {here}. To agree: dreaming projects use {project}" * named
        yield Check("hooks", True, f"{told}. Their log is {home.log_file}.", advice)
    checks = []
    if (theirs.place, theirs.token) != (ours.place, ours.token):
        checks.append(check_server(theirs) if theirs.url else check_database(theirs))
    if not theirs.url and (ours.url or any(getattr(theirs, name) != getattr(ours, name) for name in _MODEL)):
        checks.append(check_model(theirs))
    for one in checks:
        yield Check(f"hooks' {one.name}", one.ok, one.detail, f"To give them this shell's settings: {_AGAIN}")
    due = [one for one in _sessions(home) if one.ended and one.is_due(0)]
    if waiting := [one for one in due if one.failures or one.quiet_seconds() > 3600]:
        detail = f"Sessions that failed, or ended over an hour ago, and are not dreamed: {len(waiting)}."
        yield Check("spool", False, detail, f"{home.log_file} says why. The next session's start tries them again.")


def _user(settings: Settings) -> str:
    """A token that is bound to a user decides. What is wrong with the server, its own check says."""
    with suppress(DreamingError):
        if settings.url and (who := Server.of(settings, SERVER_SECONDS).identity()) and who.user:
            return who.user
    return settings.user


def _agreeing(theirs: Settings) -> str:
    login = f"To use theirs everywhere: `dreaming login {theirs.url}`. " * bool(theirs.url)
    return f"{login}To give them this shell's: `dreaming init --undo`, and then `dreaming init`."


def _sessions(home: HookFolder) -> Iterator[SpooledSession]:
    for file in home.sessions.glob("*.json"):
        try:
            yield SpooledSession(**json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            continue  # The background process has just removed it, or will set it aside.
