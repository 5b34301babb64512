"""Run by a fresh environment's Python: the installed package is whole, and does its main job."""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

import dreaming

source, sessions = map(Path, sys.argv[1:])
installed = {str(file) for file in files("dreaming")}
folders = {"src/dreaming": "dreaming", **{name: f"dreaming/{name}" for name in ("pipelines", "prompts", "worker")}}
wanted = {
    f"{place}/{file.relative_to(source / folder)}"
    for folder, place in folders.items()
    for file in (source / folder).rglob("*")
    if file.is_file()
}
assert not wanted - installed, f"missing from the package: {sorted(wanted - installed)}"
names = {file.split("/")[0] for file in installed if not file.startswith("..") and ".dist-info" not in file}
assert names == {"dreaming"}, names

with tempfile.TemporaryDirectory() as home:
    os.environ["DREAMING_HOME"] = home
    for module in pkgutil.walk_packages(dreaming.__path__, "dreaming."):
        if module.name != "dreaming.store.migrations.env":  # Only Alembic can run it.
            importlib.import_module(module.name)

    def run(*arguments):
        command = [Path(sys.executable).with_name("dreaming"), *arguments, "--project", "check", "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    run("dream", "--offline", sessions)
    assert "pnpm" in run("recall")["text"]
print(f"The installed package has all {len(wanted)} files, and dreams the examples.")
