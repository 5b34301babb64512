"""The entry point of the `dreaming` command."""


def main() -> None:
    from dreaming.cli.app import run

    run()


if __name__ == "__main__":
    main()
