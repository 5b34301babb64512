"""A backtest as a person reads it."""

from dreaming.cli import show
from dreaming.cli.terminal import line
from dreaming.evaluation.backtest import Backtest, Known, Trouble

_MOST_UNKNOWN = 10


def backtest(result: Backtest) -> None:
    for trouble in result.troubles:
        if trouble.known:
            _known(trouble, trouble.known)
    _unknown([one for one in result.troubles if one.repeated and not one.known])
    who = f"with {result.model}" if result.model else "offline"
    counts = f"sessions: {result.sessions}, nights: {result.nights}, projects: {len(result.projects)}"
    line((f"Replayed {who} ({counts}).", "bold"))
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
    line((f"From turn {known.evidence.turn} of {known.evidence.session_id}.", "dim"), indent=2)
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
        f"Memory knew {len(states)}: {states.count('active')} active, {states.count('waiting')} waiting for review.",
        indent=2,
    )
