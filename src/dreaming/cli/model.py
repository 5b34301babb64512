"""Choosing the model, and saving it for the commands, the hooks and MCP alike."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import replace

import typer

from dreaming.cli.login import read_secret
from dreaming.cli.terminal import note, warn
from dreaming.errors import BadInput, ModelError
from dreaming.settings import OFFLINE, Settings

PLAN = (
    "Dreams will run your own Claude Code on this machine, with no tools. That draws on your plan, and Anthropic's "
    "terms apply. Dreaming never reads your login."
)
MODEL = ("DREAMING_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY", "DREAMING_PRICE")
_CHOICES = {
    OFFLINE: "No model. Rules learn only plain instructions and what repeats. Free.",
    "openai": f"{Settings.model}, with your OpenAI key.",
    "other": "Any OpenAI-compatible server, such as a local one.",
    "claude-code": "Your own Claude Code. It draws on your plan, and Anthropic's terms apply.",
}


def choose(settings: Settings, model: str | None, base_url: str | None, *, may_ask: bool) -> None:
    """A choice is tried before it is saved. With none, the model that this shell has set is saved."""
    if settings.url:
        if model or base_url:
            raise BadInput(f"You use {settings.place}, which has its own model. Leave out --model and --base-url.")
        return
    if base_url and not model:
        raise BadInput("--base-url needs --model, the name of a model on that server.")
    if not model and may_ask and settings.offline and settings.model != OFFLINE:
        model, base_url = _ask()
    if not model:
        in_force = Settings.in_force()
        save_and_say(settings, {name: in_force.get(name) for name in MODEL})
        return
    chosen = _tried(settings, model, base_url, may_ask=may_ask)
    variables: dict[str, str | None] = {"DREAMING_MODEL": model}
    if not (chosen.offline or chosen.uses_claude_code):
        price = Settings.in_force().get("DREAMING_PRICE") if chosen.price and model == settings.model else None
        variables = dict(zip(MODEL, (model, chosen.base_url or None, chosen.api_key or None, price), strict=True))
    save_and_say(settings, variables)
    for name in MODEL[:2]:
        if os.environ.get(name, "").strip() not in ("", variables.get(name, os.environ.get(name))):
            warn(f"{name} is set to something else in this shell, and wins. Unset it.")


def save_and_say(settings: Settings, variables: Mapping[str, str | None]) -> None:
    saved = settings.saved()
    if changed := [name for name, text in variables.items() if saved.get(name) != text]:
        settings.save(variables)
        note(f"Saved {', '.join(changed)} in {settings.saved_file}, which only you can read.")


def described(settings: Settings) -> str:
    if settings.url:
        return "the server's"
    if settings.offline:
        return "none, so rules find the lessons. To choose one: dreaming init --model NAME"
    return settings.model


def _ask() -> tuple[str, str | None]:
    """The model and its server."""
    choices = [name for name in _CHOICES if name != "claude-code" or shutil.which("claude")]
    typer.echo("Which model should read your sessions?", err=True)
    for number, name in enumerate(choices, 1):
        typer.echo(f"  {number}. {_CHOICES[name]}", err=True)
    while not 1 <= (number := typer.prompt("Your choice", default=1, type=int, err=True)) <= len(choices):
        warn(f"Choose from 1 to {len(choices)}.")
    if (name := choices[number - 1]) != "other":
        return Settings.model if name == "openai" else name, None
    base_url = typer.prompt("Its address, such as http://localhost:11434/v1", err=True).strip()
    return typer.prompt("The model's name", err=True).strip(), base_url


def _tried(settings: Settings, model: str, base_url: str | None, *, may_ask: bool) -> Settings:
    from dreaming.ops.doctor import check_model

    chosen = replace(settings, model=model)
    if base_url and base_url.rstrip("/") != settings.base_url.rstrip("/"):  # The key that we have is another's.
        key = read_secret("Its key, if it needs one") if may_ask else ""
        chosen = replace(chosen, base_url=base_url, api_key=key, price=None)
    if chosen.offline and model != OFFLINE:
        chosen = replace(chosen, api_key=read_secret("Your OpenAI key") if may_ask else "")
        if not chosen.api_key:
            raise BadInput(f"The model {model} needs OPENAI_API_KEY, or --base-url for another server.")
    if chosen.uses_claude_code:
        warn(PLAN)
    if not (check := check_model(chosen)).ok:
        raise ModelError(f"The model {model} was not saved. {check.detail} {check.remedy}")
    return chosen
