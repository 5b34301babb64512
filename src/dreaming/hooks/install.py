"""Putting our hooks into the agents' settings for one checkout, and taking them out."""

import hashlib
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.folder import HookFolder, save
from dreaming.hooks.homes import home_of
from dreaming.hooks.plugin import MARK, Plugin
from dreaming.hooks.settings_file import OURS, Hooks
from dreaming.scope import git_output
from dreaming.settings import Settings

_SERVER_ONLY = ("DREAMING_ADMIN_TOKEN", "DREAMING_WEBHOOK_SECRET", "DREAMING_REDIS_URL")


@dataclass
class Installed:
    log: str
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def hook_folder_of(settings: Settings, root: Path) -> HookFolder:
    return HookFolder(settings.home / "hooks" / hashlib.blake2b(bytes(root), digest_size=6).hexdigest())


def shell_variables() -> dict[str, str]:
    """Those of this shell that a client uses."""
    names = (name for name in Settings.variables() if name not in _SERVER_ONLY)
    return {name: text for name in names if (text := os.environ.get(name, "").strip())}


def install(settings: Settings, root: Path, agents: Sequence[str], project: str | None) -> Installed:
    """An agent that `init` has connected gets no second set of hooks."""
    home, connected = hook_folder_of(settings, root), [agent for agent in agents if home_of(agent).hooks_for(root)]
    files = {agent: _file_of(root, agent) for agent in agents if agent not in connected}
    for hooks in files.values():
        hooks.check()
    variables = shell_variables()
    save_profile(settings, home, root, project, variables, agents)
    done = Installed(str(home.log_file), notes=[f"`dreaming init` has connected {one} already." for one in connected])
    for agent, hooks in files.items():
        if hooks.add(home.folder):
            done.written.append(str(hooks.file.path))
            done.notes += filter(None, [AGENTS[agent].advice, _kept_out_of_git(root, AGENTS[agent].settings)])
    if secrets := [name for name in ("DREAMING_TOKEN", "OPENAI_API_KEY") if name in variables]:
        done.notes.append(f"The hooks read {' and '.join(secrets)} from {home.profile}, which only you can open.")
    return done


def save_profile(
    settings: Settings,
    home: HookFolder,
    root: Path,
    project: str | None,
    variables: Mapping[str, str],
    adding: Collection[str],
) -> None:
    variables = {**variables, "DREAMING_HOME": str(settings.home)}
    reminded = [agent for agent in AGENTS if agent in adding or _has_reminders(root, agent)]
    try:
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        save(home.profile, {"folder": str(root), "project": project, "variables": variables, "reminders": reminded})
        shutil.rmtree(home.folder / "triggers", ignore_errors=True)  # They may be another store's.
    except OSError as error:
        raise BadInput(f"{home.profile} cannot be written: {error.strerror}. Check DREAMING_HOME.") from error


def uninstall(settings: Settings, root: Path, agents: Sequence[str]) -> Installed:
    home = hook_folder_of(settings, root)
    done = Installed(str(home.log_file), remove_from_checkout(root, agents))
    forget_if_unused(home, root)
    return done


def remove_from_checkout(root: Path, agents: Sequence[str]) -> list[str]:
    """Returns the files that changed."""
    files = [_file_of(root, agent) for agent in agents if has_hooks(root, agent)]
    written = [hooks.file.path for hooks in files if hooks.remove()]
    for path in written:
        with suppress(OSError):  # The folder holds the agent's other files.
            for folder in path.parents[: len(path.relative_to(root).parts) - 1]:
                folder.rmdir()
    return list(map(str, written))


def forget_if_unused(home: HookFolder, root: Path) -> None:
    if not any(has_hooks(root, agent) or home_of(agent).hooks_for(root) == home.folder for agent in AGENTS):
        home.profile.unlink(missing_ok=True)
        shutil.rmtree(home.folder / "triggers", ignore_errors=True)


def has_hooks(root: Path, agent: str) -> bool:
    """Whether the checkout's own settings hold ours."""
    text = TextFile.read(root / AGENTS[agent].settings).text
    return bool(OURS.search(text)) or text.startswith(MARK)


def hooks_in(path: Path, agent: str) -> Hooks | Plugin:
    return (Hooks if AGENTS[agent].hooks else Plugin)(path, agent)


def _file_of(root: Path, agent: str) -> Hooks | Plugin:
    return hooks_in(root / AGENTS[agent].settings, agent)


def _has_reminders(root: Path, agent: str) -> bool:
    with suppress(BadInput):  # It is not an agent that we were asked about.
        text = TextFile.read(root / AGENTS[agent].settings).text
        return " -m dreaming hook remind " in text or text.startswith(MARK) or bool(home_of(agent).hooks_for(root))
    return False


def _kept_out_of_git(root: Path, name: str) -> str:
    """The command names paths of this machine, which are of no use to anybody else. Returns a warning if any."""
    if git_output(root, "ls-files", "--", name):
        return f"{name} is in git. Do not commit Dreaming's hooks in it: they name paths of this machine."
    exclude = git_output(root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    if exclude and not git_output(root, "check-ignore", "--", name):
        file = TextFile.read(Path(exclude))
        file.write(f"{file.text.rstrip()}\n/{name}\n".lstrip())
    return ""
