"""Trying each thing that Dreaming depends on, and saying what to do about one that fails."""

import secrets
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from dreaming.errors import BadAnswer, DreamingError, ModelError, Unavailable
from dreaming.runtime import utc_now
from dreaming.settings import Settings
from dreaming.store import jobs as queue
from dreaming.store import migrations, projects
from dreaming.store.base import new_id
from dreaming.store.database import Store
from dreaming.vocabulary import JobKind

_MODEL_SECONDS = 60
_TRIAL_BYTES = 256 * 1024


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    remedy: str = ""


class _Probe(BaseModel):
    ok: bool


def examine(settings: Settings) -> list[Check]:
    if settings.url:
        return [check_server(settings)]
    return [check_database(settings), check_redis(settings), check_model(settings), check_embedder()]


def check_server(settings: Settings) -> Check:
    from dreaming.client.server import Server

    try:
        server = Server(settings.url, settings.token)
        ready, who = server.get("/readyz"), server.identity()
    except DreamingError as error:
        return Check("server", False, str(error), "Run `dreaming login URL`, or check DREAMING_URL and DREAMING_TOKEN.")
    if ready["status"] != "ok":
        detail = f"{settings.url} accepts sessions, but its Redis is down."
        return Check("server", False, detail, "Run `dreaming doctor` on the server.")
    bound = f", which is bound to {who.user}" if who and who.user else ""
    return Check("server", True, f"{settings.url} is ready, and takes your token{bound}.")


def check_database(settings: Settings) -> Check:
    try:
        with closing(Store.open(settings)) as store, store.read() as db:
            place = store.engine.url.set(query={}).render_as_string(hide_password=True)
            revision, count = migrations.revision_of(db.connection()), len(projects.names(db))
            problem = write_problem(store)
    except Unavailable as error:
        detail = str(error).removesuffix(" Try `dreaming doctor`.")
        remedy = "Start the database, and check DREAMING_DATABASE_URL. If it is damaged, see `dreaming restore`."
        return Check("database", False, detail, remedy)
    except DreamingError as error:
        return Check("database", False, str(error), "Check DREAMING_DATABASE_URL and DREAMING_HOME.")
    if problem:
        return Check("database", False, problem, "Make room on its disk, and check that it is not read-only.")
    return Check("database", True, f"{place}, format {revision}, projects: {count}.")


def write_problem(store: Store, *, only_on_a_sign: bool = False) -> str | None:
    """Why a session could not be stored now. Reads work on a full disk, so this writes a row and removes it.

    Callers that ask all the time write `only_on_a_sign`: a write of this process failed, or SQLite's disk is tight.
    """
    tight = store.engine.name == "sqlite" and _free_bytes(store) < 64 * _TRIAL_BYTES
    if only_on_a_sign and not (store.write_failed or tight):
        return None
    try:
        with store.write_if_free() as db:
            trial = queue.add(db, "", JobKind.NIGHTLY, new_id("k"), utc_now())
            trial.error = secrets.token_hex(_TRIAL_BYTES // 2)
            db.flush()
            db.delete(trial)
    except Unavailable as error:
        if "database is locked" not in str(error) and "lock timeout" not in str(error):
            return f"Sessions cannot be stored: {str(getattr(error.__cause__, 'orig', error)).splitlines()[0]}."
    else:
        store.write_failed = False
    return None


def _free_bytes(store: Store) -> int:
    return shutil.disk_usage(Path(str(store.engine.url.database)).parent).free


def check_redis(settings: Settings) -> Check:
    if not settings.redis_url:
        return Check("redis", True, "Not used: `dreaming serve` runs the jobs itself.")
    from redis import RedisError

    from dreaming.worker.app import redis_for

    try:
        with redis_for(settings) as redis:
            policy = redis.info("memory").get("maxmemory_policy", "noeviction")
    except (DreamingError, RedisError, ValueError) as error:
        remedy = "Start Redis, and check DREAMING_REDIS_URL. Sessions are kept, and wait until it is back."
        return Check("redis", False, str(error), remedy)
    advice = "" if policy == "noeviction" else "Set its maxmemory-policy to noeviction, or jobs may start late."
    return Check("redis", True, f"It answers, with the memory policy {policy}.", advice)


def check_model(settings: Settings) -> Check:
    """One small request, since only an answer shows that the key, the model and the quota are all good."""
    if settings.offline:
        remedy = "To use a model, run `dreaming init --model NAME`, or set OPENAI_API_KEY or OPENAI_BASE_URL."
        return Check("model", True, "Offline: lessons are found by rules.", remedy)
    from dreaming.llm.answers import CutOff, parse, schema_of
    from dreaming.llm.chat import Chat

    chat = Chat(replace(settings, model_timeout=min(settings.model_timeout, _MODEL_SECONDS)))
    room = min(2000, chat.window // 4)
    try:
        ask = partial(chat.complete, "Answer in JSON.", 'Answer {"ok": true}.', schema_of(_Probe), room)
        reply = ask()
        parse(ask() if reply.ran_out_reasoning else reply, _Probe)  # The second request leaves room for reasoning.
    except CutOff as error:
        return Check("model", False, str(error), "The model works, but needs more room than it was given.")
    except BadAnswer as error:
        return Check("model", False, str(error), "Set DREAMING_MODEL to a model that can answer in JSON.")
    except ModelError as error:
        what = "that `claude` works in a terminal" if settings.uses_claude_code else "OPENAI_BASE_URL, OPENAI_API_KEY"
        return Check("model", False, str(error), f"Check {what} and DREAMING_MODEL.")
    if settings.uses_claude_code:
        return Check("model", True, "Your Claude Code answers. It draws on your plan, and Anthropic's terms apply.")
    return Check("model", True, f"{chat.model} answers.", "" if chat.price else "Set DREAMING_PRICE to see costs.")


def check_embedder() -> Check:
    from dreaming.llm.embed import Embedder

    embedder = Embedder()
    if embedder.embed(["a check"]) is None:
        return Check("embedder", False, "Matching uses words only.", embedder.problem or "")
    return Check("embedder", True, f"{embedder.name} is loaded.")
