"""The groups by which a reviewer narrows the proposals, in the console and in a terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dreaming.vocabulary import Op

if TYPE_CHECKING:
    from dreaming.records import Change

Risk = Literal["high", "medium", "low"]
Source = Literal["model", "rules", "patterns", "agents", "people", "upkeep"]

RISKS = {"high": range(50, 101), "medium": range(30, 50), "low": range(30)}
SOURCES = {
    "model": ("model",),
    "rules": ("rule",),
    "patterns": ("pattern",),
    "agents": ("agent", "feedback"),
    "people": ("remember", "file", "person"),
    "upkeep": ("nightly", "repository", "age", "prune", "missed", "trigger"),
}
"""The families of signal in each source. A signal's family is the part before its colon."""


@dataclass(frozen=True)
class Selection:
    op: Op | None = None
    risk: Risk | None = None
    source: Source | None = None
    run: str | None = None
    search: str | None = None

    def holds(self, change: "Change") -> bool:
        shown = " ".join([change.id, change.text, *(one.user or "" for one in change.evidence)]).lower()
        return (
            self.op in (None, change.op)
            and self.run in (None, change.run_id)
            and (self.risk is None or change.risk in RISKS[self.risk])
            and (self.source is None or change.signal.partition(":")[0] in SOURCES[self.source])
            and all(word in shown for word in (self.search or "").lower().split())
        )
