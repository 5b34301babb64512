"""Records as a person reads them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dreaming.cli import triggers
from dreaming.cli.terminal import line
from dreaming.vocabulary import Op, State

if TYPE_CHECKING:
    from dreaming.pipelines.dream import Dream
    from dreaming.records import Change, Evidence, Job, Memory, Outcomes, SessionResult, Step, Usage
    from dreaming.worklog import Worklog

_VERBS = {Op.ADD: "learned", Op.REINFORCE: "known", Op.REFINE: "refined", Op.SUPERSEDE: "replaced"}


def change(change: "Change") -> None:
    if change.state == State.APPLIED:
        label = (_VERBS.get(change.op, change.op), "cyan" if change.op == Op.REINFORCE else "green")
    else:
        label = (f"{change.state} {change.op}", "yellow")
    by_rules = "  rule-based" if change.signal.startswith("rule:") else ""
    line(label, "  ", change.text, (f"  [{change.id}]{by_rules}", "dim"), indent=2)
    for evidence in change.evidence[-2:]:
        if evidence.turn is not None:
            quote(evidence, indent=6)
    if change.targets and change.op != Op.REINFORCE:
        line((change.reason, "dim"), indent=6)
    if change.state == State.PENDING:
        line((f"Waits: {change.hold}", "yellow"), indent=6)


def change_in_full(one: "Change") -> None:
    change(one)
    decided = f", decided by {one.decided_by}" if one.decided_by else ""
    line((f"Memory {one.memory_id}, run {one.run_id}, {one.created_at:%Y-%m-%d}{decided}. {one.note}", "dim"), indent=6)


def changes(changes: Sequence["Change"]) -> None:
    for one in changes:
        change(one)


def quote(evidence: "Evidence", indent: int) -> None:
    where = evidence.session_id if evidence.turn is None else f"turn {evidence.turn} of {evidence.session_id}"
    source = f" - {evidence.origin}, {where}, {evidence.at:%Y-%m-%d}"
    line((f'"{" ".join(evidence.quote.split())}"', "italic"), (source, "dim"), indent=indent)


def memory_line(memory: "Memory") -> None:
    marks = [memory.kind, memory.tier if memory.status == "active" else memory.status, f"support {memory.support}"]
    marks += ["pinned"] * memory.pinned + [f"for {name}" for name in (memory.user, memory.agent) if name]
    line((memory.id, "dim"), "  ", memory.text, (f"  ({', '.join(marks)})", "dim"))


def memory(memory: "Memory") -> None:
    memory_line(memory)
    if memory.reason:
        line(f"Why: {memory.reason}", indent=2)
    if memory.successor:
        line(f"Replaced by {memory.successor}.", indent=2)
    line((f"Found by {memory.signal}; last said or seen on {memory.event_at:%Y-%m-%d}.", "dim"), indent=2)
    when_told(memory)
    if memory.given or memory.untold or memory.helped or memory.wrong:
        line(f"Did it help: {outcomes(memory)}.", indent=2)
    for evidence in memory.evidence:
        quote(evidence, indent=2)


def when_told(memory: "Memory") -> None:
    limits = {"until": memory.until and f"{memory.until:%Y-%m-%d %H:%M} UTC", "on": memory.branch, "in": memory.folder}
    if holds := [f"{word} {limit}" for word, limit in limits.items() if limit]:
        line(f"It holds only {' and '.join(holds)}.", indent=2)
    for trigger in memory.triggers:
        triggers.show(trigger)


def outcomes(counts: "Memory | Outcomes") -> str:
    reminders = (
        f"; {counts.reminded} by a reminder, of which {counts.stopped} stopped a call and {counts.worked} worked"
    )
    untold = f"; the problem came back in {counts.untold} more that were not told"
    return (
        f"{counts.given} given to sessions, {counts.missed} missed (the problem came back), "
        f"{counts.helped} helped, {counts.wrong} wrong{reminders * bool(counts.reminded)}{untold * bool(counts.untold)}"
    )


def step(step: "Step") -> None:
    undone = " (undone)" if step.undone else ""
    line((f"{step.at:%Y-%m-%d %H:%M}", "dim"), f"  {step.actor}: {step.action} {step.op}{undone}  ", step.text)
    line((f"change {step.change_id}, run {step.run_id}", "dim"), indent=4)
    for edit in step.edits[:5]:
        moves = [
            f"{name} {edit.before[name]} -> {now}"
            for name, now in edit.after.items()
            if name not in ("version", "event_at")
        ]
        line((f"{edit.memory_id}: {'; '.join(moves) or 'more evidence'}", "dim"), indent=4)


def worklog(worklog: "Worklog") -> None:
    if worklog.goal:
        line(("Goal: ", "dim"), worklog.goal, indent=2)
    for name, items in worklog.sections():
        line((f"{name.title()}: ", "dim"), " | ".join(items), indent=2)


def dream(dream: "Dream") -> None:
    line((f"Session {dream.id}", "bold"), (f"  project {dream.project}", "dim"))
    if dream.status != "dreamed":
        failure = (f"failed  {dream.error} The transcript is kept, and the next run picks it up.", "red")
        line(failure if dream.error else ("Dreamed before, and nothing is new.", "dim"), indent=2)
        return
    if dream.worklog:
        worklog(dream.worklog)
    changes(dream.changes)
    for dropped in dream.dropped:
        line(("dropped", "magenta"), "  ", dropped.text or "(no text)", indent=2)
        line((dropped.reason, "dim"), indent=6)
    if not dream.changes:
        line(("Nothing new to learn.", "dim"), indent=2)
    for text in dream.notes:
        line((f"Note: {text}", "yellow"), indent=2)


def session(session: "SessionResult") -> None:
    from dreaming.worklog import Worklog

    line((f"Session {session.id}", "bold"), (f"  project {session.project}, {session.status}", "dim"))
    if session.error:
        line((session.error, "red"), indent=2)
    worklog(Worklog.model_validate(session.worklog or {}))
    changes(session.changes)
    line((f"Dropped: {len(session.dropped)}. Cost: {cost(session.usage)}.", "dim"), indent=2)


def job(job: "Job") -> None:
    what = f"session {job.session_id}" if job.session_id else "nightly pass"
    line((job.id, "dim"), f"  {job.project}, {what}, {job.status}, attempts: {job.attempts}")
    if job.error:
        line((job.error, "red"), indent=4)


def cost(usage: "Usage") -> str:
    if not usage.calls:
        return "no model calls"
    price = "price unknown (set DREAMING_PRICE)" if usage.cost is None else f"${usage.cost:.4f}"
    calls = f"{usage.calls} model call{'s' * (usage.calls != 1)}"
    return f"{calls}, {usage.prompt_tokens:,} tokens in and {usage.completion_tokens:,} out, {price}"
