"""The entry point of the `dreaming` command."""

import sys


def main() -> None:
    if sys.argv[1:3] == ["hook", "remind"] and len(sys.argv) == 5:  # On every tool call, so it loads least of all.
        from dreaming.hooks import remind

        remind.answer(*sys.argv[3:])
        return
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 5:  # An agent is waiting, so typer is not loaded.
        from dreaming.hooks.main import answer

        answer(*sys.argv[2:])
        return
    from dreaming.cli.app import run

    run()


if __name__ == "__main__":
    main()
