"""The one line that a person sees as a session starts: the news, or a fault and its remedy."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dreaming.errors import DreamingError, Unavailable
from dreaming.hooks.folder import HookFolder
from dreaming.text.controls import harmless

_LONGEST_CAUSE = 400


def line(home: HookFolder, agent: str) -> str:
    news, doubt = _news(home, agent)
    if news is None:
        parts = ["Dreaming: connected."]
    else:
        waiting = f", {news['waiting']} waiting (`dreaming review`)" if news["waiting"] else ""
        parts = [f"Dreaming: {news['learned'] or 'nothing'} learned since yesterday{waiting}."]
        if news["failed"]:
            sessions = "1 session was" if news["failed"] == 1 else f"{news['failed']} sessions were"
            parts.append(f"{sessions} not dreamed: {_short(news['error'])} See `dreaming doctor`.")
    with suppress(FileNotFoundError):
        parts.append(_short(home.setback.read_text("utf-8")))
        home.setback.unlink()
    return harmless(" ".join([*parts, doubt]).strip())


def fault(home: HookFolder, error: Exception, *, has_brief: bool) -> str:
    cause = (
        _short(str(error)) if isinstance(error, DreamingError) else f"The hook failed, and {home.log_file} says how."
    )
    remedy = "" if "`dreaming " in cause else " See `dreaming doctor`."
    return harmless(f"Dreaming: {'' if has_brief else 'this session has no memory. '}{cause}{remedy}")


def _news(home: HookFolder, agent: str) -> tuple[dict[str, Any] | None, str]:
    """With any doubt about which project this is. A server of an older release has no news."""
    from dreaming.client.checkouts import Checkouts
    from dreaming.hooks.start import news_for, settings_of

    settings, project = settings_of(home)
    try:
        news = news_for(settings, project, agent, datetime.now(UTC))
    except Unavailable as error:
        if "answered 404" not in str(error):
            raise
        news = None
    if unsure := (checkouts := Checkouts(settings)).untold(project):
        checkouts.mark_told(unsure)
    return news, unsure.doubt if unsure else ""


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_CAUSE else f"{text[:_LONGEST_CAUSE]}..."
