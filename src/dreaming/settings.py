"""Settings, read from the environment and from what `login` and `init` saved.

Each field's `help` is its entry in the manual.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from platformdirs import user_data_path

from dreaming.errors import BadInput
from dreaming.scope import default_user
from dreaming.vocabulary import Policy

OFFLINE = "offline"
_GOES_WITH = {
    "DREAMING_URL": ("DREAMING_TOKEN",),
    "OPENAI_BASE_URL": ("OPENAI_API_KEY", "DREAMING_MODEL", "DREAMING_PRICE"),
}
"""What was saved for one address is never used for another."""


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
        default="",
        metadata=_about("Who you are. Default: your token's user, git's `user.email`, or your login."),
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
        metadata=_about(
            "The chat model. `claude-code` or `claude-code:MODEL` runs your own Claude Code; `offline` uses none."
        ),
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
    requests_per_minute: int = field(
        default=6000,
        metadata=_about("What one token may ask of one `serve` process. Past it: 429. 0 sets no limit.", at_least(0)),
    )
    queue_limit: int = field(
        default=10_000,
        metadata=_about(
            "The jobs of one project that may wait. Past it a new session gets 429. 0: no limit.", at_least(0)
        ),
    )
    lease_seconds: float = field(
        default=60,
        metadata=_about(
            "How long a silent worker keeps its job. Waits between attempts scale with it.", at_least(0.5, float)
        ),
    )
    user_is_assumed: bool = False
    """No variable sets this. An assumed user gives way to a token's own."""

    @property
    def offline(self) -> bool:
        return self.model == OFFLINE or not (self.api_key or self.base_url or self.uses_claude_code)

    @property
    def uses_claude_code(self) -> bool:
        return self.model.partition(":")[0] == "claude-code"

    @property
    def saved_file(self) -> Path:
        return self.home / "settings.json"

    @property
    def place(self) -> str:
        """The store in words, without a password."""
        if self.url:
            return f"the server {self.url}"
        address = re.sub(r"(?<=//).*@|\?.*", "", self.database_url)
        return f"the local store {address or self.home / 'dreaming.db'}"

    def with_user(self, folder: str | Path = ".") -> "Settings":
        """For a client: if no user is set, the person who works in the folder is assumed."""
        return self if self.user else replace(self, user=default_user(folder), user_is_assumed=True)

    def saved(self) -> dict[str, str]:
        """The saved variables."""
        try:
            found = json.loads(self.saved_file.read_bytes())
            return {name: text.strip() for name, text in found.items() if name != "DREAMING_HOME"}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, AttributeError) as error:
            raise BadInput(
                f"{self.saved_file} cannot be read as a JSON object of texts: {error}. Mend it or remove it."
            ) from error

    def save(self, variables: Mapping[str, str | None]) -> None:
        """Change some of the saved variables. None removes one."""
        save_private(self.saved_file, {name: text for name, text in {**self.saved(), **variables}.items() if text})

    @classmethod
    def variables(cls) -> dict[str, Any]:
        """Each environment variable's name, with its field."""
        return {
            item.metadata["variable"] or f"DREAMING_{item.name.upper()}": item for item in fields(cls) if item.metadata
        }

    @classmethod
    def load(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        """The environment wins over what is saved in the data folder."""
        return cls._parsed(cls.in_force(environ))

    @classmethod
    def in_force(cls, environ: Mapping[str, str] = os.environ) -> dict[str, str]:
        given = {name: text for name in cls.variables() if (text := environ.get(name, "").strip())}
        return _combined(cls._parsed(given).saved(), given)

    @classmethod
    def _parsed(cls, environ: Mapping[str, str]) -> "Settings":
        values = {}
        for variable, item in cls.variables().items():
            if text := environ.get(variable):
                try:
                    values[item.name] = item.metadata["parse"](text)
                except ValueError as error:
                    raise BadInput(f"{variable}={text!r} cannot be used: {error}.") from error
        return cls(**values)


def _combined(saved: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    unused = {"DREAMING_URL"} if "DREAMING_DATABASE_URL" in given else set()
    for address, companions in _GOES_WITH.items():
        if address in given and given[address].rstrip("/") != saved.get(address, "").rstrip("/"):
            unused.update(companions)
    if saved.get("DREAMING_MODEL", "").partition(":")[0] in (OFFLINE, "claude-code"):  # They need no address.
        unused.discard("DREAMING_MODEL")
    if "OPENAI_BASE_URL" in saved and "OPENAI_BASE_URL" not in given:  # Then a key in the environment is OpenAI's.
        given = {name: text for name, text in given.items() if name != "OPENAI_API_KEY"}
    return {name: text for name, text in saved.items() if name not in unused} | given


def save_private(file: Path, value: object) -> None:
    """As JSON, whole or not at all, and for this user's eyes only."""
    import tempfile

    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, suffix=".tmp", delete=False) as fresh:
            json.dump(value, fresh, indent=2)
        Path(fresh.name).replace(file)
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}. Check DREAMING_HOME.") from error
