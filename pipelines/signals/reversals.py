"""What a person took back later in the same session."""

import re
from collections.abc import Sequence

from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.speech import own_spans
from dreaming.pipelines.signals.statements import Signal, objects, plain
from dreaming.text.wording import polarity, subject
from dreaming.transcripts.model import Role, Turn

_TAKES_BACK = re.compile(
    r"\b(?:(?:scratch|forget|ignore|disregard|undo|revert|cancel) (?:that|this|it"
    r"|what i (?:just )?said)\b(?! (?!rule)\w)"
    r"|never ?mind|i take (?:that|it) back|i was wrong|changed my mind|change (?:of|in) plans?"
    r"|on second thought)"
)
_REVISES = re.compile(
    r"\b(?:actually|instead|sorry|correction|i meant|after all|no longer|any ?more|switch\w* to"
    r"|back to|rather|en realidad|mejor|doch|finalement)\b|改用|改成|やっぱり"
)
_VALUE = re.compile(r"\b(?:with|use|in|as) (\S+)")
_MOST_LATER = 200


def surviving(turns: Sequence[Turn], moments: list[Moment]) -> list[Moment]:
    """The moments that no later word of the person reverses."""
    stated = [moment for moment in moments if turns[moment.turn].role is Role.HUMAN]
    first = stated[0].turn if stated else len(turns)
    said = [(at, _own(turn.text)) for at, turn in enumerate(turns[first:], first) if turn.role is Role.HUMAN]
    place = {at: index for index, (at, _) in enumerate(said)}
    gone = {
        moment
        for index, moment in enumerate(stated)
        if _taken_back(moment, said[place[moment.turn] : place[moment.turn] + 4])
        or any(_replaces(later, moment) for later in stated[index + 1 : index + _MOST_LATER])
    }
    return [moment for moment in moments if moment not in gone]


def _own(text: str) -> str:
    return " ".join(text[start:end] for start, end in own_spans(text[:20_000]))


def _taken_back(moment: Moment, said: list[tuple[int, str]]) -> bool:
    """By the rest of its own turn, or in one of the person's next few."""
    about = subject(moment.quote)
    following = [said[0][1].partition(moment.quote)[2], *(text for _, text in said[1:])]
    for distance, text in enumerate(following):
        low = plain(text[:600])
        named = subject(_TAKES_BACK.sub("", low))
        same = len(about & named) * 2 >= min(len(about), len(named)) > 0
        if _TAKES_BACK.search(low) and (same or (distance <= 1 and len(named) <= 4)):
            return True
        if distance and (_REVISES.search(low) or objects(text)) and _differs(moment.quote, text[:600]):
            return True
    return False


def _replaces(later: Moment, earlier: Moment) -> bool:
    about, now = subject(earlier.quote), subject(later.quote)
    if later.signal is Signal.WITHDRAWAL:
        return bool(about & now) and len(about & now) * 2 >= min(len(about), len(now))
    if later.turn == earlier.turn or not about & now:
        return False
    revises = bool(_REVISES.search(plain(later.quote))) and _differs(earlier.quote, later.quote)
    return revises or _opposed(earlier.quote, later.quote) or _resets(earlier.quote, later.quote)


def _resets(old: str, new: str) -> bool:
    """The same rule but for its value: "From now on indent with spaces" after "Indent with tabs"."""
    if not re.search(r"\bnow\b|\bforward\b", plain(new)) or polarity(old)[1] or polarity(new)[1]:
        return False
    gone, come = subject(old) - subject(new), subject(new) - subject(old)
    was, becomes = (subject(" ".join(_VALUE.findall(plain(text)))) for text in (old, new))
    return len(gone) == len(come) == 1 and gone <= was and come <= becomes


def _opposed(old: str, new: str) -> bool:
    """Whether one forbids all that the other asks for."""
    (wanted, banned), (now_wanted, now_banned) = polarity(old), polarity(new)
    return bool((now_banned and now_banned <= wanted - banned) or (banned and banned <= now_wanted - now_banned))


def _differs(old: str, new: str) -> bool:
    """Whether it speaks of the same thing and puts something else in its place."""
    before, after = subject(old), subject(new)
    shared = before & after
    swapped = bool(before - after) and bool(after - before) and not polarity(old)[1] & polarity(new)[1]
    return _opposed(old, new) or (swapped and bool(shared) and len(shared) * 2 >= min(len(before), len(after)))
