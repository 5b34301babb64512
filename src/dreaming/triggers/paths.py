"""Path triggers: a glob, read as in `.gitignore`, but from any folder, since paths come absolute or relative."""


def covers(glob: str, path: str) -> bool:
    """Whether the glob names the path, or a folder that it is in."""
    parts = parts_of(path)
    return any(_within(parts_of(choice), parts) for choice in choices(glob))


def is_glob(word: str) -> bool:
    return "*" in word or "?" in word or "[" in word


def like(pattern: str, word: str) -> bool:
    if pattern == word or not is_glob(pattern):
        return pattern == word
    from fnmatch import fnmatchcase

    return fnmatchcase(word, pattern)


def choices(glob: str) -> list[str]:
    """The globs that `*.{ts,tsx}` stands for; at most 64."""
    found = [""]
    while "}" in glob.partition("{")[2]:
        before, _, rest = glob.partition("{")
        options, _, glob = rest.partition("}")
        found = [start + before + option.strip() for start in found for option in options.split(",")][:64]
    return [start + glob for start in found]


def parts_of(path: str) -> list[str]:
    return [part for part in path.strip().replace("\\", "/").split("/") if part not in ("", ".")]


def _within(patterns: list[str], parts: list[str]) -> bool:
    places = set(range(len(parts)))
    for pattern in patterns:
        if pattern == "**":
            places = set(range(min(places, default=len(parts)), len(parts)))
        else:
            places = {place + 1 for place in places if place < len(parts) and like(pattern, parts[place])}
    return bool(patterns and places)
