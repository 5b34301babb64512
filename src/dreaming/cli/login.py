"""`login` and `logout`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli.options import Json
from dreaming.cli.terminal import answer, line, warn
from dreaming.errors import BadInput

if TYPE_CHECKING:
    from dreaming.records import Identity
    from dreaming.settings import Settings

app = typer.Typer()


@app.command()
def login(url: Annotated[str, typer.Argument(metavar="URL", help="The team server.")], as_json: Json = False) -> None:
    """Use a team server from now on, in commands, hooks and MCP. The token is read from a prompt or stdin.

    It is tried first, and then saved in the data folder, in a file that only you can read.
    """
    from dreaming.client.server import Server, checked_url
    from dreaming.settings import Settings

    settings, url = Settings.load(), checked_url(url)
    token = read_secret(f"Token for {url}")
    if not token:
        raise BadInput("No token was given. Type it at the prompt, or pipe it in.")
    who = Server(url, token).identity()
    settings.save({"DREAMING_URL": url, "DREAMING_TOKEN": token})
    _bring_hooks_along(settings, url)
    told = f"Logged in to {url}{_as_whom(who)}. Saved in {settings.saved_file}."
    answer({"url": url, "identity": who, "file": settings.saved_file}, as_json, lambda _: line(told))
    _warn_of_environment({"DREAMING_URL": url, "DREAMING_TOKEN": token, "DREAMING_DATABASE_URL": ""})
    if who and who.user:
        _warn_of_environment({"DREAMING_USER": who.user})
        settings.save({"DREAMING_USER": None})


@app.command()
def logout(as_json: Json = False) -> None:
    """Forget the saved server and token, and go back to the local store. The token is not revoked."""
    from dreaming.settings import Settings

    settings = Settings.load()
    url = settings.saved().get("DREAMING_URL")
    if url:
        settings.save({"DREAMING_URL": None, "DREAMING_TOKEN": None})
        _bring_hooks_along(settings, url)
    told = f"Logged out of {url}." if url else "You were not logged in."
    answer({"url": url}, as_json, lambda _: line(f"{told} Memory is now in {Settings.load().place}."))
    _warn_of_environment({"DREAMING_URL": ""})


def read_secret(prompt: str) -> str:
    """Never from an argument, which other users and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, err=True, default="", show_default=False)).strip()
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()


def _bring_hooks_along(settings: "Settings", url: str) -> None:
    from dreaming.hooks.connecting import drop_login

    for folder in drop_login(settings, url):
        warn(f"The hooks in {folder} were installed for another store, and keep it. Run `dreaming init` there.")


def _as_whom(who: "Identity | None") -> str:
    if who is None:
        return ""
    return f" as {who.user} ({who.role})" if who.user else f" with the token {who.name} ({who.role}, bound to no user)"


def _warn_of_environment(wanted: dict[str, str]) -> None:
    for name, text in wanted.items():
        if os.environ.get(name, "").strip().rstrip("/") not in ("", text):
            warn(f"{name} is set to something else in this shell, and wins. Unset it.")
