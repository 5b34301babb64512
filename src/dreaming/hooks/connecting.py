"""Connecting agents to a whole repository, with its subfolders and worktrees, and undoing that."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.hooks import repositories
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.folder import HookFolder, save
from dreaming.hooks.homes import home_of
from dreaming.hooks.install import forget_if_unused, has_hooks, hook_folder_of, hooks_in, remove_from_checkout
from dreaming.hooks.mcp import McpServers
from dreaming.places import main_checkout, root_of, worktrees
from dreaming.settings import Settings, save_private


def hook_folder_for(settings: Settings, folder: Path) -> HookFolder:
    """The one in this data folder that the repository has already, as after a move; else a new one."""
    known = (home_of(agent).hooks_for(folder) for agent in AGENTS)
    kept = next((one for one in known if one and one.is_relative_to(settings.home)), None)
    return HookFolder(kept) if kept else hook_folder_of(settings, main_checkout(folder))


def connect(hooks: HookFolder, folder: Path, agent: str) -> list[str]:
    """Returns the files that changed. A checkout's own hooks go, or they would run as well."""
    home = home_of(agent)
    before, own = home.listed(), hooks_in(home.hooks, agent)
    own.check()
    written = [str(home.mcp)] if home.mcp and McpServers(home.mcp, agent).add(home.list_file) else []
    if hooks_in(home.hooks, agent).add(home.list_file):  # Read again, since it may be the same file.
        written.append(str(home.hooks))
    key = repositories.key_of(str(folder))
    listed = _without(before, folder) | {key: {"marker": repositories.marker_of(key), "hooks": str(hooks.folder)}}
    if listed != before:
        save_private(home.list_file, listed)
        written.append(str(home.list_file))
    written += [file for root in _checkouts(folder) for file in remove_from_checkout(root, [agent])]
    return list(dict.fromkeys(written))


def disconnect(folder: Path, agents: Sequence[str]) -> list[str]:
    """Returns the files that changed. With its last repository, all that is ours leaves an agent's settings."""
    written = []
    for agent in agents:
        home = home_of(agent)
        if not (hooks := home.hooks_for(folder)):
            continue
        if left := _without(home.listed(), folder):
            save_private(home.list_file, left)
        else:
            written += [str(home.hooks)] * hooks_in(home.hooks, agent).remove()
            written += [str(home.mcp)] if home.mcp and McpServers(home.mcp, agent).remove() else []
            home.list_file.unlink()
            for emptied in (home.hooks.parent, home.folder):
                with suppress(OSError):
                    emptied.rmdir()
        written.append(str(home.list_file))
        forget_if_unused(HookFolder(hooks), main_checkout(folder))
    return list(dict.fromkeys(written))


def connections(folder: Path) -> Iterator[tuple[str, Path, HookFolder]]:
    """Each agent that has hooks in this folder, with the file that should hold them, and what they use."""
    root = root_of(folder)
    for agent, about in AGENTS.items():
        if hooks := (home := home_of(agent)).hooks_for(folder):
            yield agent, home.hooks, HookFolder(hooks)
        elif has_hooks(root, agent) and (command := hooks_in(root / about.settings, agent).command()):
            yield agent, root / about.settings, HookFolder(Path(command[-1]))


def other_stores(settings: Settings, folder: Path) -> set[str]:
    """Those that the folder's hooks use in place of this one. What is wrong with the hooks, `doctor` says."""
    with suppress(BadInput):
        homes = {home.folder: home for _, _, home in connections(folder)}.values()
        return {Settings.load(home.load({})[1]).place for home in homes} - {settings.place}
    return set()


def drop_login(settings: Settings, url: str) -> list[str]:
    """Have the hooks that kept their own token for this server use the saved login, or none.

    Returns the checkouts whose hooks name another store, and go on using it.
    """
    others = []
    for file in sorted(settings.home.glob("hooks/*/settings.json")):
        try:
            profile = json.loads(file.read_bytes())
            variables = profile["variables"]
            if variables.get("DREAMING_URL", "").rstrip("/") == url:
                kept = {
                    name: text for name, text in variables.items() if name not in ("DREAMING_URL", "DREAMING_TOKEN")
                }
                save(file, profile | {"variables": kept})
            elif "DREAMING_URL" in variables or "DREAMING_DATABASE_URL" in variables:
                others.append(profile["folder"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise BadInput(f"{file} cannot be brought up to date: {error}. Remove it.") from error
    return others


def _without(listed: repositories.Listed, folder: Path) -> repositories.Listed:
    ours = repositories.find(listed, str(folder))
    return {key: one for key, one in listed.items() if key != ours}


def _checkouts(folder: Path) -> set[Path]:
    return {root_of(folder), *worktrees(folder)}
