"""The commands and file paths that a text names. In doubt, a thing is not an anchor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from dreaming.text.words import STOP, UNSPACED, wordset

_PACKAGES = wordset("add audit build ci dev exec i install link lint publish remove run start test update")
_PYTHON = wordset("add build compile freeze install lock pip publish remove run sync uninstall venv")
_CONTAINERS = wordset("build buildx compose down exec login logs ps pull push restart run stop up")
_SUBCOMMANDS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _PACKAGES | {"typecheck", "dlx"}),
    **dict.fromkeys(("pip", "pip3", "pipx", "uv", "poetry", "pdm", "conda"), _PYTHON),
    **dict.fromkeys(("docker", "docker-compose", "podman"), _CONTAINERS),
    **dict.fromkeys(("mvn", "gradle"), wordset("assemble build check clean install package test verify")),
    **dict.fromkeys(("apt", "apt-get", "brew", "gem", "composer"), wordset("install update upgrade")),
    **dict.fromkeys(("terraform", "tofu"), wordset("apply destroy fmt init plan validate")),
    "git": wordset("""add bisect blame checkout cherry-pick clean clone commit diff fetch log merge pull push
        rebase reset restore revert stash status submodule switch worktree"""),
    "cargo": wordset("add bench build check clippy doc fmt install nextest publish run test update"),
    "go": wordset("build fmt generate install mod run test vet"),
    "dotnet": wordset("build format publish restore run test"),
    "kubectl": wordset("apply delete describe exec get logs rollout"),
    "helm": wordset("install lint template upgrade"),
    "flutter": wordset("analyze build clean pub run test"),
    "bundle": wordset("exec install"),
    "ruff": wordset("check format"),
    "alembic": wordset("downgrade revision upgrade"),
    "pre-commit": wordset("autoupdate install run"),
}
_TARGETED = wordset("make just npx bunx uvx rake")
_ALONE = wordset("pytest tox nox mypy pyright tsc eslint prettier jest vitest rspec phpunit ctest gofmt")
_PROGRAMS = {*_SUBCOMMANDS, *_TARGETED, *_ALONE} | wordset("""
    aws bash bazel black buf cat cd chmod cmake cp curl deno export find gcloud gh grep java ls mix mkdir mv
    node php pod psql python python3 rails rg rm rsync ruby sed sh source ssh sudo swift systemctl tar task
    tilt wget xcodebuild
""")
_ENGLISH = wordset("make just go bundle find black export source task cat node swift mix pod tilt")
_TAKES_NAME = wordset("run exec compose mod pub nextest pip dlx -m")
_NOT_TARGET = STOP | wordset("sure certain sense changes one two things first again locally directly")
_EXTENSIONS = wordset("""
    adoc bash bat bazel c cc cfg cjs cmake conf cpp cs csproj css csv dart db env ex exs go gql gradle
    graphql h hcl hpp html ini ipynb java jinja js json jsonc jsonl jsx kt kts lock lua md mdx mjs mk mod
    nix php plist png prisma properties proto ps1 py pyi rb rs rst scala scss sh sql sqlite sum svelte svg
    swift tf tfvars toml ts tsv tsx txt vue xml yaml yml zig
""")
_FILES = wordset("Makefile Dockerfile Justfile justfile Gemfile Podfile Procfile Rakefile Jenkinsfile CODEOWNERS")
_FOLDERS = wordset("""
    app apps assets bin cmd config crates dist docs examples internal lib migrations node_modules packages
    pkg public scripts src static test tests tools vendor
""")
_ROOTED = re.compile(r"\.{1,2}/.|~/.|\.\w[\w-]*/|[A-Za-z]:\\|/(?:etc|opt|usr|var|tmp|home|mnt|srv|data|Users)/")
_DOTFILE = re.compile(r"\.(?:env(?:\.\w+)*|\w+(?:rc|ignore|config|attributes|modules)|[a-z]+-versions?)")
_PRODUCT = re.compile(
    r"[A-Z]\w*\.js|(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|day|moment)\.js|llama\.cpp"
    r"|(?:process|import\.meta)\.env|(?:console|res|req|response|request|self|this|np|os)\.\w+"
)
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai)/|docs\.rs")
_SPAN = re.compile(r"```[\w-]*\n(.*?)```|`+([^`\n]+)`+", re.S)
_WORD = re.compile(rf"[^\s{UNSPACED}，。、；：（）]+")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*=\S*")
_RUN = re.compile(r"\b(?:run|runs|running|rerun|ran|execute|invoke|via|with|use|using)\s+$", re.I)


@dataclass(frozen=True)
class Anchors:
    commands: tuple[str, ...]
    paths: tuple[str, ...]


def anchors(text: str) -> Anchors:
    commands: list[str] = []
    end = 0
    for span in _SPAN.finditer(text):
        before, end = text[end : span.start()], span.end()
        commands += _prose_commands(before)
        lines = (line.strip().removeprefix("$ ") for line in (span[1] or span[2] or "").splitlines())
        commands += [line for line in lines if _is_command(line.split(), before)]
    commands += _prose_commands(text[end:])
    words = (re.sub(r"(?::\d+)+$|::.*|'s$", "", _bare(word)) for word in _WORD.findall(text.replace("`", " ")))
    paths = (path for word in words if _is_path(path := _bare(word.rpartition("=")[2])) and "://" not in word)
    return Anchors(tuple(dict.fromkeys(commands)), tuple(dict.fromkeys(paths)))


def _bare(word: str) -> str:
    word = word.lstrip("(['\"“‘").rstrip(",;:!?)]'\"”’")
    return word if word.endswith("/...") else word.rstrip(".,;:!?)]'\"”’")


def _is_path(word: str) -> bool:
    if not re.fullmatch(r"(?:[A-Za-z]:\\)?[\w.~/\\+\[\]-]+", word) or _HOST.match(word) or "..." in word:
        return False
    parts = re.split(r"[/\\]", word)
    if word[0] == "-" or any(_PRODUCT.fullmatch(part) for part in (parts if len(parts) < 3 else ())[:1]):
        return False
    name, _, extension = parts[-1].rpartition(".")
    if (name and extension in _EXTENSIONS) or parts[-1] in _FILES or _DOTFILE.fullmatch(parts[-1]):
        return True
    # "test/build" is a choice of two words; "src/build" and "tests/unit/" are folders.
    in_folder = len(parts) > 1 and parts[0] in _FOLDERS - {"test", "app", "public", "internal", "static"}
    return in_folder or bool(_ROOTED.match(word)) or (len(parts) > 1 and bool(parts[0]) and not parts[-1])


def _is_command(words: list[str], before: str) -> bool:
    words = [word for word in words if not _VARIABLE.fullmatch(word)]
    if not words:
        return False
    told = bool(re.search(r"\b(?:run|running|rerun|execute)\s+$", before[-20:], re.I))
    if len(words) == 1:
        return words[0] in _ALONE or (told and (words[0] in _PROGRAMS or words[0].startswith("./")))
    if words[0] in _PROGRAMS or words[0].startswith("./"):
        return words[1] not in ("=", "not", "default", "const")
    flagged = any(re.match(r"--?[a-zA-Z]", word) for word in words[1:])
    return bool(re.fullmatch(r"[a-z][\w./-]*", words[0])) and (told or flagged)


def _prose_commands(text: str) -> Iterator[str]:
    found = list(_WORD.finditer(text))
    at = 0
    while at < len(found):
        start = found[at].start()
        words = []
        if _bare(found[at][0]) in _PROGRAMS or found[at][0].startswith("./"):
            line = text[start : start + 300].partition("\n")[0]
            words = _command(_WORD.findall(line), told=bool(_RUN.search(text[max(start - 20, 0) : start])))
        if words:
            yield " ".join(words)
        at += len(words) or 1


def _command(words: list[str], told: bool) -> list[str]:
    """The leading words that make a command; none when the program is only mentioned."""
    taken = [_bare(words[0])]
    for last, word in pairwise(words):
        if not last.endswith(taken[-1]) or not _continues(taken, _bare(word), told):
            break
        taken.append(_bare(word))
    alone = told and (taken[0] in _ALONE or taken[0].endswith(".sh"))
    return taken if len(taken) > 1 or alone else []


def _continues(taken: list[str], word: str, told: bool) -> bool:
    name = bool(re.fullmatch(r"[a-z][\w:.-]*", word)) and word not in _NOT_TARGET
    flag = bool(re.match(r"--?[a-zA-Z]", word))
    if len(taken) > 1:
        return flag or _is_path(word) or word == "./..." or (name and taken[-1] in _TAKES_NAME)
    program = taken[0]
    if program in _ENGLISH and not told:
        return flag or (program == "make" and word in ("test", "lint", "build", "install", "fmt"))
    if program in _TARGETED:
        return flag or name
    if program in ("pnpm", "yarn") and name and ":" in word:
        return True
    return flag or word in _SUBCOMMANDS.get(program, ()) or (program not in _SUBCOMMANDS and _is_path(word))
