"""What is known of a checkout, in a form that a client can send to a server that does not have it."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel, Field

from dreaming.records import Record


class RepoFacts(Record):
    """A name is `path:FILE`, `script:NAME`, `make:TARGET`, `just:RECIPE` or `dependency:NAME`."""

    present: list[str]
    gone: dict[str, AwareDatetime] = Field(default_factory=dict)
    """What once existed and does not now, with when it went."""
    renamed: dict[str, str] = Field(default_factory=dict)
    """Old file paths, with where each is now."""
    has_history: bool = False
    all_parsed: bool = True
    """False when a manifest is broken just now, so that what it lacks proves nothing."""

    def after(self, earlier: "RepoFacts | None", now: datetime) -> "RepoFacts":
        """A folder without git history has a past too: what we saw of it on earlier nights."""
        if self.has_history or earlier is None or earlier.has_history:
            return self
        if not self.all_parsed:
            return earlier
        present = set(self.present)
        known = dict.fromkeys(earlier.present, now) | earlier.gone
        return self.model_copy(update={"gone": {name: at for name, at in known.items() if name not in present}})


class NightlyRequest(BaseModel):
    project: str
    facts: RepoFacts | None = Field(None, description="What a client found in a checkout that the server lacks.")
    as_of: AwareDatetime | None = None
