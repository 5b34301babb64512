"""A scratch copy of the store, on which a dry run does everything for real."""

import tempfile
from dataclasses import replace
from pathlib import Path

from sqlalchemy import URL

from dreaming.runtime import Runtime
from dreaming.store.copying import copy_project
from dreaming.store.database import Store


class DryRun:
    """Model calls are still paid for, so they go on the real store's account, where a later dream finds the answers."""

    def __init__(self, real: Runtime) -> None:
        self._real, self._copied = real, set[str]()
        self._folder = tempfile.TemporaryDirectory(prefix="dreaming-")
        scratch = Store(URL.create("sqlite", database=str(Path(self._folder.name, "scratch.db"))))
        scratch.upgrade()
        self._runtime = replace(real, store=scratch, accounts=real.store)

    def runtime_for(self, project: str) -> Runtime:
        if project not in self._copied:
            with self._real.store.read() as source, self._runtime.store.write() as target:
                copy_project(source, target, project)
            self._copied.add(project)
        return self._runtime

    def close(self) -> None:
        self._runtime.store.close()
        self._folder.cleanup()
