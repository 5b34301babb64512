"""Prompt text as files. A file of the same name in `DREAMING_PROMPTS` replaces the one here."""

import hashlib
from pathlib import Path
from string import Template

from dreaming.errors import BadInput

BUILT_IN = Path(__file__).parent


def render(name: str, overrides: Path | None, **values: str) -> str:
    """The prompt with its `$placeholders` filled. A value is never itself read as a template."""
    file = _file(f"{name}.md", overrides)
    template = Template(_read(file))
    if missing := values.keys() - template.get_identifiers():
        raise BadInput(f"The prompt {file} must use ${min(missing)}.")
    try:
        return template.substitute(values)
    except (KeyError, ValueError) as error:
        raise BadInput(
            f"The prompt {file} has an unknown placeholder ({error}). Write $$ for a dollar sign."
        ) from error


def version(overrides: Path | None) -> str:
    """A digest of the prompts in force, which each run records."""
    texts = [_read(_file(file.name, overrides)) for file in sorted(BUILT_IN.glob("*.md"))]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def _file(name: str, overrides: Path | None) -> Path:
    if overrides and not overrides.is_dir():
        raise BadInput(f"DREAMING_PROMPTS names {overrides}, which is not a folder.")
    return overrides / name if overrides and (overrides / name).exists() else BUILT_IN / name


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot read the prompt {file} as UTF-8 text: {error}.") from error
