"""The entry point of the `dreaming` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and len(sys.argv) == 5:  # An agent is waiting, so typer is not loaded.
        from dreaming.hooks.main import answer

        answer(*sys.argv[2:])
        return
    from dreaming.cli.app import run

    run()


if __name__ == "__main__":
    main()
