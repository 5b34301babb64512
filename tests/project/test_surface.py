"""A program written against a release keeps working in every later one."""

import json

from tests.project.reference import PAGE, SNAPSHOT, grown, page
from tests.project.surface import surface

REGENERATE = "run: python -m tests.project.reference"


def breaks(released, now):
    for name, parts in released.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        yield from (f"{name} has lost {part}" for part in parts if part not in now[name])
        yield from (
            f"{name} now needs {part}" for part, required in now[name].items() if required and not parts.get(part)
        )


def test_nothing_released_is_gone_or_newly_required():
    assert list(breaks(json.loads(SNAPSHOT.read_text()), surface())) == []


def test_each_kind_of_break_is_caught():
    released = {"a": {}, "b": {"--x": False, "--y": False}}
    found = list(breaks(released, {"b": {"--y": True, "--z": False}}))
    assert found == ["a is gone", "b has lost --x", "b now needs --y"]


def test_what_is_new_is_in_the_snapshot_and_the_reference():
    released = json.loads(SNAPSHOT.read_text())
    assert grown(released, surface()) == released, REGENERATE
    assert PAGE.read_text() == page(), REGENERATE
