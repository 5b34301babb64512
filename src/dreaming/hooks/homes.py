"""Each agent's own settings, which it reads in every folder."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from dreaming import places
from dreaming.errors import BadInput
from dreaming.hooks import repositories
from dreaming.hooks.agents import AGENTS


@dataclass(frozen=True)
class Home:
    folder: Path
    hooks: Path
    mcp: Path | None

    @property
    def list_file(self) -> Path:
        return self.folder / repositories.LIST

    def listed(self) -> repositories.Listed:
        try:
            return repositories.read(str(self.list_file))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise BadInput(
                f"{self.list_file} cannot be read: {error}. Remove it, and run `dreaming init` in each repository."
            ) from error

    def hooks_for(self, folder: Path) -> Path | None:
        """The hook folder of the repository, if `init` has connected this agent to it."""
        key = repositories.find(listed := self.listed(), str(folder))
        return Path(listed[key]["hooks"]) if key else None


def home_of(agent: str) -> Home:
    claude, codex = places.claude_projects().parent, places.codex_home()
    gemini, pi = places.gemini_projects().parent, places.pi_sessions().parent
    opencode = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    claude_state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    return {
        "claude-code": Home(claude, claude / "settings.json", claude_state),
        "codex": Home(codex, codex / "hooks.json", codex / "config.toml"),
        "gemini-cli": Home(gemini, gemini / "settings.json", gemini / "settings.json"),
        "pi": Home(pi, pi / "extensions" / "dreaming.js", None),
        "opencode": Home(opencode, opencode / "plugins" / "dreaming.js", opencode / "opencode.json"),
    }[agent]


def installed_agents() -> list[str]:
    """One that an editor brings along has its folder, but is not on the PATH."""
    return [name for name, agent in AGENTS.items() if shutil.which(agent.program) or home_of(name).folder.is_dir()]
