"""An evaluation and a backtest as a person reads them."""

from dreaming.cli import show
from dreaming.cli.terminal import line
from dreaming.evaluation.backtest import Backtest, Known, Trouble
from dreaming.evaluation.scores import Evaluation, PairScores, Share
from dreaming.records import Record

_NAMES = {
    "must_recall": "Recall of must lessons",
    "recall": "Recall of all lessons",
    "active_recall": "Recall, active without review",
    "precision": "Precision",
    "active_precision": "Precision of active memories",
    "non_lessons_offered": "Non-lessons offered",
    "non_lessons_active": "Non-lessons active",
    "must_quotes_shown": "Must quotes in the prompts",
    "quotes_shown": "All quotes in the prompts",
    "noticed": "Related pairs noticed",
    "settled": "Settled rightly without review",
    "wrongly_merged": "Wrongly merged",
    "wrongly_superseded": "Wrongly superseded",
    "needlessly_asked": "Distinct pairs sent to review",
    "current_kept": "Current rules active",
    "current_offered": "Current rules active or waiting",
    "stale_served": "Stale rules still served",
    "stale_served_unasked": "Stale, with no review asked for",
}
_MOST_UNKNOWN = 10


def evaluation(result: Evaluation) -> None:
    who = f"Model {result.model}" if result.model else "Offline rules"
    line((who, "bold"), (f"  context {result.context_tokens:,} tokens, prompts {result.prompt_version}", "dim"))
    if result.lessons:
        _figures(f"Lessons (files: {result.lessons.files})", result.lessons)
    if result.pairs:
        _figures(f"Pairs ({result.pairs.pairs})", result.pairs)
        _confusion(result.pairs)
    if one := result.sequences:
        _figures(f"Sequences (dialogues: {one.dialogues}, sessions: {one.sessions})", one)
    line()
    if result.failed:
        line((f"Failed, and left out of the figures: {len(result.failed)}", "bold red"))
    for failed in result.failed:
        line(f"{failed.case}: {failed.error}", indent=2)
    reused = f" Saved answers reused: {result.answers_reused}." if result.answers_reused else ""
    line(f"Cost: {show.cost(result.usage)}.{reused}")
    line(("--json lists each miss and each wrong memory.", "dim"))


def _figures(title: str, scores: Record) -> None:
    line()
    line((title, "bold"))
    for name, value in scores:
        if isinstance(value, Share):
            rate = "-" if value.rate is None else f"{value.rate:.0%}"
            line(f"{_NAMES[name]:32}{rate:>5}", (f"  {value.count} of {value.of}", "dim"), indent=2)


def _confusion(scores: PairScores) -> None:
    outcomes = next(iter(scores.confusion.values()))
    line((f"{'':10}{''.join(f'{name:>12}' for name in outcomes)}", "dim"), indent=2)
    for truth, counts in scores.confusion.items():
        line(f"{truth:10}{''.join(f'{count:12}' for count in counts.values())}", indent=2)


def backtest(result: Backtest) -> None:
    for trouble in result.troubles:
        if trouble.known:
            _known(trouble, trouble.known)
    _unknown([one for one in result.troubles if one.repeated and not one.known])
    who = f"with {result.model}" if result.model else "offline"
    counts = f"sessions: {result.sessions}, nights: {result.nights}, projects: {len(result.projects)}"
    line((f"Replayed {who} ({counts}).", "bold"))
    line((f"Forewarned: {result.forewarned} of {result.repeats} repeats.", "bold"), indent=2)
    for kind in ("failure", "correction"):
        _tally(kind, [one for one in result.troubles if one.kind == kind])
    line(f"Memory at the end: {result.active} active, {result.waiting} waiting for review.", indent=2)
    for failed in result.failed:
        line((f"Failed, so nothing was learned from {failed.case}: {failed.error}", "red"), indent=2)
    line(f"Cost: {show.cost(result.usage)}. Your own memory is unchanged.")


def _known(trouble: Trouble, known: Known) -> None:
    _heading(trouble)
    state = ("active", "green") if known.state == "active" else ("waiting for review", "yellow")
    line(f"Known since {known.evidence.at:%Y-%m-%d}, ", state, f": {known.text}", indent=2)
    told = "The agent had been told in time." if trouble.forewarned else "The agent had not been told in time."
    line((f"From turn {known.evidence.turn} of {known.evidence.session_id}. {told}", "dim"), indent=2)
    line()


def _unknown(troubles: list[Trouble]) -> None:
    for trouble in troubles[:_MOST_UNKNOWN]:
        _heading(trouble)
        line(("It had happened before, but memory held no lesson on it.", "dim"), indent=2)
        line()
    if len(troubles) > _MOST_UNKNOWN:
        line((f"{len(troubles) - _MOST_UNKNOWN} more repeats had no lesson; --json lists them.\n", "dim"))


def _heading(trouble: Trouble) -> None:
    seen = trouble.evidence
    where = f"  {trouble.project}, turn {seen.turn} of {seen.session_id}"
    line((f"{seen.at:%Y-%m-%d}  {trouble.kind}", "bold"), (where, "dim"))
    line((f'"{" ".join(seen.quote.split())}"', "italic"), indent=2)


def _tally(kind: str, troubles: list[Trouble]) -> None:
    states = [one.known.state for one in troubles if one.known]
    line(
        f"{kind.title()}s: {len(troubles)}, of which {sum(one.repeated for one in troubles)} had happened before. "
        f"Memory knew {len(states)}: {states.count('active')} active, {states.count('waiting')} waiting for review. "
        f"The agent had been told of {sum(one.forewarned for one in troubles)} in time.",
        indent=2,
    )
