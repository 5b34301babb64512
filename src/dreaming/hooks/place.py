"""The branch and the folder that a session works in, read from git's files, since starting git takes too long."""

from pathlib import Path

from dreaming.triggers import Place


def place_of(cwd: str) -> Place:
    here = Path(cwd)
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    return Place(_branch(top), here.relative_to(top).as_posix()) if top else Place()


def _branch(top: Path) -> str | None:
    git = top / ".git"
    try:
        if git.is_file():  # A worktree or a submodule.
            git = top / git.read_text(errors="replace").removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text(errors="replace").strip()
    except OSError:
        return None
    branch = head.partition("refs/heads/")[2]
    return branch if branch not in ("", ".invalid") else None  # Detached, or kept in a reftable.
