"""What the work needs from outside: settings, the database, the models and the clock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING

from dreaming.settings import Settings
from dreaming.store import projects
from dreaming.store.database import Store
from dreaming.store.ledger import Ledger

if TYPE_CHECKING:
    from dreaming.llm.chat import Chat
    from dreaming.llm.embed import Embedder
    from dreaming.llm.meter import Meter
    from dreaming.search.catalog import Catalog
    from dreaming.store.deliveries import Deliveries


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Runtime:
    """One per process, shared by its threads. The models load on first use, so light commands stay quick."""

    settings: Settings
    store: Store
    clock: Callable[[], datetime] = field(default=utc_now)
    accounts: Store | None = None
    """Where model calls are recorded when `store` is only a scratch copy."""

    @classmethod
    def open(cls, settings: Settings | None = None) -> "Runtime":
        settings = settings or Settings.load()
        return cls(settings, Store.open(settings))

    @cached_property
    def chat(self) -> "Chat | None":
        from dreaming.llm.chat import Chat

        return None if self.settings.offline else Chat(self.settings)

    @property
    def embedder(self) -> "Embedder":
        return _embedder()

    @cached_property
    def catalog(self) -> "Catalog":
        from dreaming.search.catalog import Catalog

        return Catalog()

    @cached_property
    def deliveries(self) -> "Deliveries":
        from dreaming.store.deliveries import Deliveries

        return Deliveries(self.store)

    def meter(self, project: str, session_id: str | None = None, *, saving: bool = True) -> "Meter | None":
        """The model for one job; None when Dreaming runs offline. Work that is never retried need not save answers."""
        from dreaming.llm.meter import Meter

        if self.chat is None:
            return None
        store = self.accounts or self.store
        return Meter(self.chat, self.settings, store, self.clock, project, session_id, saving=saving)

    def settings_of(self, project: str) -> Settings:
        with self.store.read() as db:
            return projects.settings_of(db, project, self.settings)

    @contextmanager
    def ledger(self, project: str, kind: str, actor: str) -> Iterator[Ledger]:
        """One run, in one transaction."""
        with self.store.write() as db:
            yield Ledger(db, project, kind, actor, self.clock())


@cache
def _embedder() -> "Embedder":
    from dreaming.llm.embed import Embedder

    return Embedder()
