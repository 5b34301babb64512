"""The commands and code in the README and the docs are run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from dreaming.runtime import utc_now
from dreaming.store import tokens
from tests.support.checkout import Checkout
from tests.support.command import agent_folders
from tests.support.service import Service
from tests.support.sessions import dream, human, session

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# .ci/run runs the scripts and installs the wheel. No Docker engine is assumed: tests/service checks the compose file.
ELSEWHERE = ("scripts/", "pipx install", "docker ", "cp .env.example")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


class Reader:
    """Somebody who types a page's commands in a checkout, with real values where the page has placeholders."""

    def __init__(self, cli, memory, request, stack):
        self.cli, self.memory, self.request, self.stack = cli, memory, request, stack
        self.address, self.made = "", 0
        Checkout(cli.cwd)
        shutil.copytree(ROOT / "examples", cli.cwd / "examples")
        cli.environment |= agent_folders(cli.home.parent / "user")
        cli.environment["PATH"] = f"{Path(sys.executable).parent}:{cli.environment['PATH']}"

    def type(self, line):
        if line.startswith("dreaming serve"):
            service = self.stack.enter_context(Service(self.cli.home.parent))
            self.address, self.cli.environment["TOKEN"] = service.url, service.token
            return ""
        line = line.replace("http://127.0.0.1:8000", self.address).replace("curl ", "curl -sS --fail-with-body ")
        line = re.sub(r"postgresql://\S+", lambda _: self.request.getfixturevalue("postgres").new_database(), line)
        line = re.sub(r"\bID\b", lambda _: self.an_id(line), line)
        if line.startswith("dreaming ") and not re.search(r"[|>$*&]|\b(?:init|hooks|mcp)\b", line):
            return self.cli(*shlex.split(line, comments=True)[1:]).stdout  # No shell is needed, nor a new process.
        return self.run("bash", "-c", line)

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.cli.cwd, env=self.cli.environment, capture_output=True, text=True, input=""
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def an_id(self, line):
        self.made += 1
        if " token " in line:
            with self.memory.runtime.store.write() as db:
                return tokens.issue(db, f"spare-{self.made}", "agent", [], utc_now())[0].id
        if " take-up " in line:
            said = human(f"That broke it. Never edit the file lock{self.made}, ok?")
            dream(self.memory, session(f"s{self.made}", said))
            return self.memory.dropped().items[0].id
        one, other = f"tool{self.made}a", f"tool{self.made}b"
        entry = self.memory.remember(f"Use {one}, not {other}.", pin=True)
        if " review " in line:
            return self.memory.remember(f"Use {other}, not {one}.").id
        return entry.id if " undo " in line else entry.memory_id


@pytest.mark.parametrize("page", [one for one in PAGES if blocks(one, "(?:sh|python)")], ids=lambda page: page.name)
def test_what_a_page_tells_you_to_run_works(page, cli, memory, request):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    with ExitStack() as stack:
        reader = Reader(cli, memory, request, stack)
        for line in lines:
            if not line.startswith(ELSEWHERE):
                reader.type(line)
        for code in blocks(page, "python"):
            reader.run(sys.executable, "-c", code)


def test_the_readme_shows_real_output(cli):
    def without_ids(text):
        return re.sub(r"\[c\w{15}\]", "", text).splitlines()

    printed = without_ids(cli("dream", ROOT / "examples" / "sessions").stdout)
    shown = [line for line in without_ids(blocks(ROOT / "README.md", "text")[0]) if line.strip() != "..."]
    assert len(shown) > 5
    assert [line for line in shown if line not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
