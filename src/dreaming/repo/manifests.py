"""The scripts, targets and dependencies that a project's manifests declare."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from typing import Any

_TABLES = re.compile(r"(?i)dependenc(ies|y-groups)$|^require(-dev)?$")


def declared(path: str, text: str) -> set[str] | None:
    """None when the file does not parse, which proves nothing about what it declares."""
    try:
        return set(_reader(path)(text.removeprefix("\ufeff"))) if is_manifest(path) else set()
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None


def is_manifest(path: str) -> bool:
    return any(fnmatch(path.rpartition("/")[2].lower(), pattern) for pattern in READERS)


def dependency(name: str) -> str:
    return "dependency:" + name.lower().replace("_", "-")


def _reader(path: str) -> Callable[[str], Iterator[str]]:
    return next(read for pattern, read in READERS.items() if fnmatch(path.rpartition("/")[2].lower(), pattern))


def _package_json(text: str) -> Iterator[str]:
    package = json.loads(text)
    yield from (f"script:{name}" for name in package.get("scripts") or ())
    yield from _dependencies(package)


def _dependencies(table: dict[str, Any], inside: bool = False) -> Iterator[str]:
    """Both `name = version` tables and lists of requirements, wherever the manifest nests them."""
    for key, value in table.items():
        if isinstance(value, list) and (inside or _TABLES.search(key)):
            yield from _requirements("\n".join(item for item in value if isinstance(item, str)))
        elif inside:
            yield dependency(key)
        elif isinstance(value, dict):
            yield from _dependencies(value, bool(_TABLES.search(key)))


def _requirements(text: str) -> Iterator[str]:
    return (dependency(name) for name in re.findall(r"(?m)^[ \t]*([A-Za-z0-9][\w.-]*)(?![\w.+-]*[:+])", text))


def _makefile(text: str) -> Iterator[str]:
    for targets in re.findall(r"(?m)^([\w./ -]+)::?(?![:=])", text):
        yield from (f"make:{target}" for target in targets.split())


def _justfile(text: str) -> Iterator[str]:
    for recipe, alias in re.findall(r"(?m)^@?([\w-]+)(?: [^:\n]*)?:(?!=)|^alias +([\w-]+)", text):
        yield f"just:{recipe or alias}"


READERS: dict[str, Callable[[str], Iterator[str]]] = {
    "package.json": _package_json,
    "composer.json": _package_json,
    "pyproject.toml": lambda text: _dependencies(tomllib.loads(text)),
    "cargo.toml": lambda text: _dependencies(tomllib.loads(text)),
    "requirements*.txt": _requirements,
    "go.mod": lambda text: map(dependency, re.findall(r"(?m)^(?:require |\t)(\S+/\S+) v", text)),
    "gemfile": lambda text: map(dependency, re.findall(r"""(?m)^[ \t]*gem ["']([\w.-]+)""", text)),
    "makefile": _makefile,
    "gnumakefile": _makefile,
    "*.mk": _makefile,
    "justfile": _justfile,
    ".justfile": _justfile,
    "*.just": _justfile,
}
