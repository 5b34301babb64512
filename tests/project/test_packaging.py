"""An editable install finds every file, so no other test notices one that the wheel leaves out."""

import os
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_takes_every_module_and_every_data_file():
    told = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    source, data = ROOT / "src", told["package-data"]
    taken = {
        file
        for package in told["packages"]
        for pattern in ("*.py", *data["*"], *data.get(package, ()))
        for file in source.joinpath(*package.split(".")).glob(pattern)
    }
    there = {
        Path(folder, name)
        for folder, _, names in os.walk(source / "dreaming", followlinks=True)
        for name in names
        if "__pycache__" not in folder and not name.startswith(".")
    }
    assert len(there) > 100
    assert sorted(there - taken) == []
