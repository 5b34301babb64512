"""The story of a quote: the task, the turn before it, and the failure with its fix. It spares opening a transcript."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.pipelines.signals.failures import REACH, Failure, find_failures
from dreaming.records import Evidence, Trigger
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.redline import Piece
from dreaming.transcripts import codec
from dreaming.transcripts.model import Action, Role, Turn

_AROUND = 160
"""A quote is shown with this many characters of its turn on each side."""
_LINE = 240
_LEAD = 60
_SOON = 4
"""The agent's remark is about a failure if it comes within this many turns."""
_KEPT = 2000


class Key(NamedTuple):
    """A turn, with the words that were quoted from it, or else those of a trigger that would have fired on it."""

    session_id: str
    turn: int | None
    quote: str = ""
    trigger: str = ""


@dataclass(frozen=True)
class Attempt:
    call: str
    error: str


@dataclass(frozen=True)
class Story:
    task: str
    before: tuple[Role, str] | None = None
    """Who spoke or ran something last, and the end of it."""
    passage: list[Piece] | None = None
    """The quote, marked, among the words around it."""
    failed: Attempt | None = None
    worked: Sequence[str] = ()
    """The calls that got past the failure, as the dream matched them."""
    escalated: bool = False
    """The call that worked was run outside the sandbox, with permission."""
    unchanged: bool = False
    """The call that failed worked later just as it was."""
    other_call: str = ""
    """The last edit before an unchanged call worked. If nothing worked, the next call of that program to succeed."""
    turn: Attempt | None = None
    """For a trigger: the turn's call or message, and its error if it failed."""


_kept: dict[tuple[object, ...], Story] = {}
"""Opening a transcript is slow. A story is kept under what tells its session's copy from any other."""


def key_of(quote: Evidence) -> Key:
    return Key(quote.session_id, quote.turn, quote.quote)


def firings(triggers: Iterable[Trigger]) -> list[Key]:
    """The turns at which triggers would have fired."""
    return [Key(at.session_id, at.turn, trigger=one.text) for one in triggers if one.tried for at in one.tried.examples]


def stories_at(db: Session, project: str, quotes: Iterable[Key]) -> dict[Key, Story]:
    """A quote has no story if it came from no session. It has only a task once retention took the transcript."""
    wanted = {key for key in quotes if key.turn is not None}
    columns = (SessionRow.id, SessionRow.worklog, SessionRow.received_at, SessionRow.transcript.is_not(None))
    named = select(*columns).filter_by(project=project).where(SessionRow.id.in_({key.session_id for key in wanted}))
    found = {}
    for session_id, worklog, *copy in db.execute(named).all():
        turns: Sequence[Turn] | None = None
        for key in (one for one in wanted if one.session_id == session_id):
            if (story := _kept.get((project, *copy, *key))) is None:
                turns = _turns(db, project, session_id) if turns is None else turns
                story = _keep((project, *copy, *key), _story(turns, key.turn or 0, key.quote, key.trigger))
            found[key] = replace(story, task=_start((worklog or {}).get("goal") or story.task))
    return found


def _keep(key: tuple[object, ...], story: Story) -> Story:
    if len(_kept) >= _KEPT:
        _kept.clear()
    _kept[key] = story
    return story


def _turns(db: Session, project: str, session_id: str) -> Sequence[Turn]:
    stored = db.scalar(select(SessionRow.transcript).filter_by(project=project, id=session_id))
    return codec.decode(stored).turns if stored else ()


def _story(turns: Sequence[Turn], number: int, quote: str, trigger: str) -> Story:
    task = _start(next((turn.text for turn in turns if turn.role is Role.HUMAN), ""))
    if number >= len(turns):
        return Story(task)
    if not quote:
        turn = turns[number]
        error = next((one.error.line for one in find_failures([turn])), _end(turn.text)) if turn.failed else ""
        whole = turn.call.input if turn.call and turn.call.action is Action.SHELL else "" if turn.call else turn.text
        return Story(task, turn=Attempt(_around(whole, trigger) or _call(turn), _start(error)))
    near = turns[max(0, number - REACH) : number + REACH + 1]
    place = min(number, REACH)
    story = Story(task, _before(near[:place]), _passage(turns[number], quote))
    failure = _failure_behind(near, place)
    return _with_failure(story, near, place, failure) if failure else story


def _before(turns: Sequence[Turn]) -> tuple[Role, str] | None:
    last = next((one for one in reversed(turns) if one.role is not Role.INJECTED and one.full_text.strip()), None)
    if last is None:
        return None
    return last.role, _call(last) if last.call else _end(last.text)


def _passage(turn: Turn, quote: str) -> list[Piece] | None:
    head, found, tail = turn.full_text.partition(quote)
    if not found:
        return None
    head = head if len(head) <= _AROUND else "…" + head[-_AROUND:].partition(" ")[2]
    tail = tail if len(tail) <= _AROUND else tail[:_AROUND].rpartition(" ")[0] + "…"
    return [Piece(head.lstrip(), False), Piece(quote, True), Piece(tail.rstrip(), False)]


def _failure_behind(turns: Sequence[Turn], place: int) -> Failure | None:
    """The failure that the quoted turn shows, or mends, or remarks on."""
    if turns[place].role is Role.HUMAN:
        return None
    earlier = [one for one in reversed(find_failures(turns)) if one.turn <= place and turns[one.turn].call]
    its_own = (one for one in earlier if place in (one.turn, one.passed))
    return next(its_own, None) or next((one for one in earlier if place - one.turn <= _SOON), None)


def _with_failure(story: Story, turns: Sequence[Turn], place: int, failure: Failure) -> Story:
    failed, quoted = turns[failure.turn], "".join(piece.text for piece in story.passage or () if piece.marked)
    shows_error = place == failure.turn and quoted in failed.text and quoted
    story = replace(
        story,
        before=_before(turns[: failure.turn]),
        passage=None if place in (failure.turn, failure.passed) else story.passage,
        failed=Attempt(_call(failed, failure.command), _start(shows_error or failure.error.line)),
    )
    if failure.passed is not None:
        setup = [_start(failure.remedy)] if failure.setup else []
        again, between = turns[failure.passed], turns[failure.turn + 1 : failure.passed]
        if again.call == failed.call and not setup:
            edits = [one for one in between if one.call and one.call.action is Action.EDIT]
            return replace(story, unchanged=True, other_call=_call(edits[-1]) if edits else "")
        worked = [*setup, _call(again, "" if setup else failure.remedy)]
        return replace(story, worked=worked, escalated=bool(again.call and again.call.escalated))
    program = (failure.command or _call(failed)).split()[:1]
    later = (_call(one) for one in turns[failure.turn + 1 :] if one.call and not one.failed)
    return replace(story, other_call=next((one for one in later if set(program) <= set(one.split())), ""))


def _call(turn: Turn, part: str = "") -> str:
    """A call as it was made. Of a long command line, it is only `part`, where that is known."""
    assert turn.call
    line = turn.call.input.strip()
    if turn.call.action is not Action.SHELL:
        line = " ".join([turn.call.name, *line.splitlines()[:1]])
    line = part if part and len(line) > _LINE else line
    return line if len(line) <= _LINE else line[:_LINE] + "…"


def _around(text: str, words: str) -> str:
    """The start of the text, or the part that shows the words if they come later."""
    text = " ".join(text.split())
    found = (re.search(rf"(?<!\w){re.escape(one)}", text, re.I) for one in (words, *words.split()))
    at = next((one.start() for one in found if one), 0)
    return _start(text if at <= _LEAD else "…" + text[at - _LEAD : at].partition(" ")[2] + text[at:])


def _start(text: str) -> str:
    text = " ".join(text[: 4 * _LINE].split())
    return text if len(text) <= _LINE else text[:_LINE] + "…"


def _end(text: str) -> str:
    text = " ".join(text[-4 * _LINE :].split())
    return text if len(text) <= _LINE else "…" + text[-_LINE:].partition(" ")[2]
