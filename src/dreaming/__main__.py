"""The entry point of the `dreaming` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 5:  # An agent is waiting, so typer is not loaded.
        _hook(*sys.argv[2:])
        return
    from dreaming.cli.app import run

    run()


def _hook(action: str, agent: str, target: str) -> None:
    """`target` is a hook folder, or an agent's list of repositories."""
    folder: str | None = target
    if target.endswith(".json"):
        from dreaming.hooks.repositories import hooks_here

        folder = hooks_here(target, agent)
    if action == "mcp":
        from dreaming.cli.recall import serve_for_hooks

        serve_for_hooks(agent, folder)
    elif folder is None:
        sys.stdin.buffer.read()  # Or the agent finds its pipe broken.
    elif action == "remind":  # On every tool call, so it loads least of all.
        from dreaming.hooks import remind

        remind.answer(agent, folder)
    else:
        from dreaming.hooks.main import answer

        answer(action, agent, folder)


if __name__ == "__main__":
    main()
