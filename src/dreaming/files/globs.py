"""The paths that a rule is for, as globs from the top of the checkout. No globs means every path."""

import re
from collections.abc import Iterable, Sequence

from dreaming.triggers.paths import choices, covers, is_glob, parts_of

MOST, LONGEST = 64, 300
_EVERYTHING = ("*", "**", "**/*")
_LISTED = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_WHOLE_FOLDER = re.compile(r"/\*\*(?:/\*)?$")


def listed(text: str) -> tuple[str, ...]:
    """The globs of `a, b`, of `["a", "b"]` or of one on each line. An exception, `!a`, cannot be kept."""
    text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    found = (one.strip(" \t\"'`") for one in _LISTED.findall(text))
    return tidy(one for one in found if not one.startswith("!") and one not in ("null", "~"))


def tidy(globs: Iterable[str]) -> tuple[str, ...]:
    """In order, with braces spelled out, and each on one line."""
    spelled = (choice for glob in globs for choice in choices(" ".join(glob.replace("`", "").split())))
    found = {"/".join(parts_of(f"{one}**" if one.endswith("/") else one))[:LONGEST] for one in spelled}
    return () if found.intersection(_EVERYTHING) else tuple(sorted(found - {""})[:MOST])


def under(folder: str, globs: Sequence[str] = ()) -> tuple[str, ...]:
    """Globs that are written from `folder`; with none, all of that folder."""
    if not folder:
        return tuple(globs)
    return tidy(f"{folder}/{glob}" if "/" in glob else f"{folder}/**/{glob}" for glob in globs) or tidy([f"{folder}/"])


def limit_of(globs: Sequence[str]) -> str | None:
    """A memory's `folder`, which is matched as a glob: `web`, or `{*.sql,db}`."""
    names = sorted({_WHOLE_FOLDER.sub("", glob) for glob in tidy(globs)})
    return f"{{{','.join(names)}}}" if len(names) > 1 else next(iter(names), None)


def of_memory(folder: str | None, triggers: Sequence[str]) -> tuple[str, ...]:
    """Where both a memory's limit and one of its path triggers hold."""
    if not folder:
        return tidy(triggers)
    if is_glob(folder) or "{" in folder:
        return tidy([folder])
    narrowed = [(one,) if covers(folder, one) else under(folder, [one]) for one in tidy(triggers)]
    return tidy(glob for globs in narrowed for glob in globs) or under(folder)
