"""Makes text safe to store, log and send."""

import re

_TOKEN = re.compile(r"\b(?:sk-|ghp_|drm_|whsec_)[\w-]{20,}")


def clean(text: str) -> str:
    """Drop NULs and replace lone surrogates, which databases and JSON encoders refuse."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def redact(text: str) -> str:
    return _TOKEN.sub("[REDACTED:token]", text)
