"""The WORKLOG: what one session set out to do, and where it got to."""

from pydantic import BaseModel, ConfigDict

from dreaming.text.controls import bullet


class Worklog(BaseModel):
    model_config = ConfigDict(frozen=True)

    goal: str = ""
    constraints: list[str] = []
    done: list[str] = []
    next: list[str] = []
    unknowns: list[str] = []
    verify: list[str] = []

    def sections(self) -> list[tuple[str, list[str]]]:
        """The lists that have something in them, by name."""
        return [(name, items) for name, items in self if name != "goal" and items]

    def summary(self) -> str:
        """One paragraph, which is what a search of past episodes sees."""
        return " ".join([self.goal, *(f"{name.title()}: {'; '.join(items)}." for name, items in self.sections())])

    def redacted(self) -> "Worklog":
        from dreaming.redaction import clean, redact  # Late, since a start hook loads this module.

        lists = {name: [redact(clean(item)) for item in items] for name, items in self.sections()}
        return Worklog(goal=redact(clean(self.goal)), **lists)


def worklog_text(worklog: Worklog) -> str:
    lines = [f"Goal: {worklog.goal}"] if worklog.goal else []
    for name, items in worklog.sections():
        lines += [f"{name.title()}:", *map(bullet, items)]
    return "\n".join(lines)
