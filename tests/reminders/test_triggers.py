import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreaming.triggers import WATCHES, Event, Trigger, matching, shell
from dreaming.triggers.cues import cues_of, searched


def fires(trigger, event):
    """Every case also checks that the quick test by cues rules out nothing that fires."""
    fired = matching.fires(trigger, event)
    assert not fired or all(cue in searched(event) for cue in cues_of(trigger))
    return fired


COMMIT = "git commit -m \"$(cat <<'EOF'\nDon't run (ever\ngit push --force\nEOF\n)\""


@pytest.mark.parametrize(
    ("wanted", "line"),
    [
        ("git push --force", "git push origin main --force"),
        ("git push --force", "cd api && git -C . push --force 2>&1 | tail -3"),
        ("git push", f"{COMMIT} && git push"),
        ("git push", "cat > notes <<EOF\ntext\nEOF\ngit push"),
        ("git push", "git \\\n  push"),
        ("git push", "(cd a; git push)"),
        ("git push", "if true; then git push; fi"),
        ("git push", 'echo "done: $(git push)"'),
        ("git push", "echo `git push`"),
        ("git push", "bash -lc 'cd a && git push'"),
        ("git push", "bash <<EOF\ngit push\nEOF"),
        ("git push", "A=1 B='x y' sudo -u deploy timeout -s KILL 10 /usr/bin/git \"push\""),
        ("pytest", "uv run --with rich python3.12 -m pytest -q"),
        ("pytest", "docker compose exec -T web pytest"),
        ("cargo test", "mise exec rust@1.80 -- cargo test"),
        ("uv run", "uv run pytest"),
        ("./build.sh", "bash build.sh"),
        ("./build.sh", "/srv/app/build.sh --fast"),
        ("scripts/test", "./scripts/test"),
        ("git add *.md", "git add src docs/a.md"),
        ("git add .env", "git add api/.env"),
        ("grep --include", "grep -rn x --include=*.py ."),
        ("rm -rf", "find . | xargs -n 1 rm -fr"),
        ("rm -rf build", "rm -rf ./build/"),
        ("curl | sh", "curl -s localhost/i | sudo sh"),
        ("* --no-verify", "git commit --no-verify"),
    ],
)
def test_a_command_fires(wanted, line):
    assert fires(Trigger("command", wanted), Event("command", line))


@pytest.mark.parametrize(
    ("wanted", "line"),
    [
        ("git push --force", "git push --force-with-lease"),
        ("git push --force", "git push && rm --force x"),
        ("git push", COMMIT),
        ("git push", "git commit -m 'then git push'"),
        ("git push", "git commit -m push"),
        ("git push", "echo git push"),
        ("git push", "ls # and; git push"),
        ("git push", "cat <<-'END' > a.sh\n\tgit push\n\tEND"),
        ("git push", "python - <<EOF\ngit push\nEOF"),
        ("git push", "grep 'a; git push' x"),
        ("git push", "git log > push"),
        ("git *.md", "git tag -a v1 -m 'Mend README.md'"),
        ("python", "python3 x.py"),
        ("pytest", "command -v pytest"),
        ("pytest", "pip install pytest"),
        ("scripts/test", "test -f x"),
        ("curl | sh", "curl localhost"),
        ("", "ls"),
    ],
)
def test_a_command_does_not_fire(wanted, line):
    assert not fires(Trigger("command", wanted), Event("command", line))


@pytest.mark.parametrize(
    ("line", "failed", "expected"),
    [
        ("make", True, True),
        ("make", False, False),
        ("make", None, True),
        ("cd a && make 2>&1 | tail -5", False, True),
        ("make; echo $?", False, True),
        ("make || true", False, True),
        ("make && ls\npwd", False, True),
        ("bash -c 'make | tail'", False, True),
        ("make && cat old.log", False, False),
        ("make &&\n cat old.log\n", False, False),
        ("cat build.log", None, False),
        ("cd a; tail -99 build.log | grep -i 'no rule'", False, False),
        ("git --no-pager log -p | head", False, False),
        ("docker compose logs web | tail", False, False),
    ],
)
def test_an_error_fires_unless_it_was_only_shown(line, failed, expected):
    output = "building\nmake: *** \x1b[31mNo rule\x1b[0m to\n  make target 'all'"
    assert fires(Trigger("error", "no rule to make target"), Event("result", line, output, failed)) is expected


def test_a_command_that_only_shows_text_can_fail_too():
    trigger, output = Trigger("error", "no matches found"), "zsh:1: no matches found: *.rst"
    assert fires(trigger, Event("result", "ls *.rst | head", output))
    assert not fires(trigger, Event("result", "cat ci.log | head", output))


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.sql", "/srv/app/db/a.sql", True),
        ("*.sql", "a.sqlite", False),
        ("db/*.sql", "./db/a.sql", True),
        ("db/*.sql", "C:\\app\\db\\a.sql", True),
        ("db/*.sql", "mydb/a.sql", False),
        ("db/*.sql", "db/old/a.sql", False),
        ("db/**/*.sql", "db/a.sql", True),
        ("db/**", "db/old/a.sql", True),
        ("db/", "db/old/a.sql", True),
        ("**/*.{ts,tsx}", "web/a.tsx", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("", "a", False),
    ],
)
def test_a_path_fires_by_its_glob(glob, path, expected):
    assert fires(Trigger("path", glob), Event("edit", path)) is expected


@pytest.mark.parametrize(
    ("topic", "prompt", "expected"),
    [
        ("release notes", "Write a note for the Release.", True),
        ("release notes", "Cut a release", False),
        ("dependency", "bump the dependencies", True),
        ("PR", "open two PRs", True),
        ("PR", "print the price", False),
        ("c++", "is it C++?", True),
        ("миграция", "Нужна МИГРАЦИЯ базы", True),
        ("déploiement", "le de\u0301ploiement", True),
        ("发布 npm", "请发布npm包", True),
        ("कम", "कमी है", False),
        (" ", "anything", False),
    ],
)
def test_a_topic_fires_on_whole_words(topic, prompt, expected):
    assert fires(Trigger("topic", topic), Event("prompt", prompt)) is expected


def test_a_trigger_fires_only_on_its_own_kind_of_event_and_when_on():
    assert not fires(Trigger("command", "make"), Event("prompt", "make"))
    assert not fires(Trigger("command", "make", off=True), Event("command", "make"))


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in shell.split(shlex.join(words))] == [words]


SHELLISH = st.lists(st.sampled_from([*"'\"\\$`;&|()<>#{}[*\n ", "$(", "<<", "$((", "sh -c ", "eval ", "a"])).map(
    "".join
)


@settings(max_examples=400)
@given(st.sampled_from(sorted(WATCHES)), SHELLISH, SHELLISH)
def test_cues_rule_out_nothing_that_fires(on, wanted, more):
    fires(Trigger(on, wanted), Event(WATCHES[on], f"{wanted} {more}", wanted + more, failed=True))


@pytest.mark.parametrize("piece", ["$(", "(", "eval ", "sudo ", "'", "a;"])
def test_a_line_of_any_depth_gets_an_answer(piece):
    assert not fires(Trigger("command", "make"), Event("command", piece * 4000))
