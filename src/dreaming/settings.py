"""Settings, read from the environment. Each field's `help` is its entry in the manual."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from platformdirs import user_data_path

from dreaming.errors import BadInput
from dreaming.vocabulary import Policy


def at_least(least: float, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not (number := kind(text)) >= least:
            raise ValueError(f"it must be at least {least}")
        return number

    return parse


def policy(text: str) -> Policy:
    if text.lower() not in tuple(Policy):
        raise ValueError(f"it must be one of {', '.join(Policy)}")
    return Policy(text.lower())


def cron(text: str) -> str:
    from datetime import UTC, datetime

    from cronsim import CronSim, CronSimError

    try:
        CronSim(text, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"{error}; write five cron fields, such as '0 3 * * *'") from error
    return text


def time_zone(text: str) -> str:
    try:
        return ZoneInfo(text).key
    except (KeyError, OSError, ValueError) as error:
        raise ValueError("write an IANA time zone, such as Europe/Lisbon") from error


def _price(text: str) -> tuple[float, float]:
    if text.count(",") != 1:
        raise ValueError("write two prices, such as 0.10,0.50")
    prompt, answer = map(at_least(0, float), text.split(","))
    return prompt, answer


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]\S*", text):
        raise ValueError("write a URL that starts with https:// or http://")
    return text


def _signing_secret(text: str) -> str:
    if not re.fullmatch(r"whsec_(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2,3}={0,2})?", text):
        raise ValueError("write whsec_ and then random bytes in base64")
    return text


def _folder(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _about(help: str, parse: Callable[[str], Any] = str, variable: str = "") -> dict[str, Any]:
    return {"help": help, "parse": parse, "variable": variable}


@dataclass(frozen=True, repr=False)
class Settings:
    home: Path = field(default_factory=lambda: user_data_path("dreaming"), metadata=_about("The data folder.", _folder))
    database_url: str = field(
        default="", metadata=_about("A `postgresql://` or `sqlite:///` URL. Unset: SQLite in the data folder.")
    )
    redis_url: str = field(default="", metadata=_about("Celery's broker. Unset: `serve` runs the jobs itself."))
    url: str = field(
        default="", metadata=_about("A team server. When set, commands and hooks use it, not a local store.")
    )
    token: str = field(default="", metadata=_about("Your token for the team server."))
    user: str = field(
        default="", metadata=_about("Who you are, so that your own preferences stay yours and follow you.")
    )
    policy: Policy = field(
        default=Policy.AUTO, metadata=_about("`auto`, or `review` to hold every change of wording or status.", policy)
    )
    api_key: str = field(default="", metadata=_about("The model provider's key.", variable="OPENAI_API_KEY"))
    base_url: str = field(
        default="",
        metadata=_about(
            "Any OpenAI-compatible server. With no key and no URL, Dreaming runs offline.", variable="OPENAI_BASE_URL"
        ),
    )
    model: str = field(
        default="gpt-6-luna",
        metadata=_about("The chat model. `claude-code` or `claude-code:MODEL` runs your own Claude Code."),
    )
    reasoning_effort: str = field(
        default="", metadata=_about("How hard the model thinks, such as `low`. Unset: the provider's default.")
    )
    service_tier: str = field(
        default="", metadata=_about("The provider's service tier. OpenAI's `flex` is slower, at half the price.")
    )
    context_tokens: int = field(
        default=32_000, metadata=_about("The most tokens in one call, prompt and answer together.", at_least(2048))
    )
    model_timeout: float = field(default=600, metadata=_about("Seconds to wait for one answer.", at_least(0.1, float)))
    price: tuple[float, float] | None = field(
        default=None,
        metadata=_about("Dollars per million tokens in and out, as `0.10,0.50`. Known for the default model.", _price),
    )
    prompts: Path | None = field(
        default=None, metadata=_about("A folder whose files replace the built-in prompts of the same name.", _folder)
    )
    job_tokens: int = field(
        default=400_000, metadata=_about("The most tokens that one dream or nightly pass may use.", at_least(2048))
    )
    daily_tokens: int = field(
        default=5_000_000,
        metadata=_about("Each project's tokens per UTC day. Past them, work waits for the next day.", at_least(0)),
    )
    schedule: str = field(default="0 3 * * *", metadata=_about("When the nightly pass runs, as cron.", cron))
    timezone: str = field(default="UTC", metadata=_about("The schedule's time zone.", time_zone))
    hot_tokens: int = field(
        default=1500, metadata=_about("The size budget of the hot tier, which every session loads.", at_least(50))
    )
    idle_hours: float = field(
        default=12,
        metadata=_about("A session with no end is dreamed this long after its last checkpoint.", at_least(0, float)),
    )
    retention_days: int = field(
        default=0,
        metadata=_about("Remove dreamed transcripts after this many days; quotes stay. 0 keeps them.", at_least(0)),
    )
    admin_token: str = field(
        default="", metadata=_about("An admin token for every project. Unset: `serve` makes one on first start.")
    )
    webhook_secret: str = field(
        default="", metadata=_about("A Standard Webhooks secret (`whsec_...`) that is good for every project.")
    )
    notice_url: str = field(
        default="",
        metadata=_about(
            "A Slack-compatible webhook, told when a night leaves proposals or jobs keep failing.", _web_address
        ),
    )
    notice_secret: str = field(
        default="", metadata=_about("A Standard Webhooks secret (`whsec_...`) to sign notices with.", _signing_secret)
    )
    lease_seconds: float = field(
        default=60,
        metadata=_about(
            "How long a silent worker keeps its job. Waits between attempts scale with it.", at_least(0.5, float)
        ),
    )

    @property
    def offline(self) -> bool:
        return not (self.api_key or self.base_url or self.uses_claude_code)

    @property
    def uses_claude_code(self) -> bool:
        return self.model.partition(":")[0] == "claude-code"

    @classmethod
    def variables(cls) -> dict[str, Any]:
        """Each environment variable's name, with its field."""
        return {item.metadata["variable"] or f"DREAMING_{item.name.upper()}": item for item in fields(cls)}

    @classmethod
    def load(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        values = {}
        for variable, item in cls.variables().items():
            if text := environ.get(variable, "").strip():
                try:
                    values[item.name] = item.metadata["parse"](text)
                except ValueError as error:
                    raise BadInput(f"{variable}={text!r} cannot be used: {error}.") from error
        return cls(**values)
