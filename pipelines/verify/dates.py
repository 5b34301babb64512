"""Relative dates, counted from the speaker's own day, and the date on which a rule ends."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from dreaming.text.language import NUMBERS

_DAYS = {
    -1: "yesterday ayer gestern ontem ieri gisteren вчера 昨天 昨日 어제",
    0: "today tonight hoy heute hoje oggi aujourd'hui vandaag сегодня 今天 今日 오늘",
    1: "tomorrow demain amanhã domani завтра 明天 明日 내일",
}
_OFFSETS = {word: offset for offset, words in _DAYS.items() for word in words.split()}
_WEEKS = {
    **dict.fromkeys(("上周", "先週", "지난주", "letzte woche", "la semana pasada", "la semaine dernière"), -1),
    **dict.fromkeys(("下周", "来週", "nächste woche", "la próxima semana", "la semaine prochaine"), 1),
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_RELATIVE = re.compile(
    rf"(?<![a-zа-я_/.`-])(?:(?P<word>{'|'.join([*_OFFSETS, *_WEEKS])})"
    rf"|(?<!the )(?P<which>last|this|next) (?P<unit>week|month|year|{'|'.join(_WEEKDAYS)})"
    rf"|(?P<count>\d{{1,3}}|a|{'|'.join(NUMBERS)}) (?P<units>day|week|month|year)s? ago)(?![a-zа-я_(`]"
    r"|['’]s)",
    re.I,
)
_PREPOSITION = re.compile(r"\b(?:since|from|until|till|by|of|before|after|starting|for|on|in) $", re.I)
_ISO = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_UNTIL = re.compile(rf"\b(?:until|till|through) (?:\w+,? )?({_ISO.pattern})", re.I)
_WEEKDAY_END = re.compile(rf"\b(until|till) ({'|'.join(_WEEKDAYS)})\b(?!,? \(?\d)", re.I)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"\d{{4}}-\d\d(?:-\d\d)?|\b(?:\d\d? )?{_MONTH}(?: \d\d?,?)? \d{{4}}|\b\d\d? {_MONTH}|\b{_MONTH} \d\d?\b"
    r"|\d{4}年(?:\d\d?月)?(?:\d\d?日)?|\d\d?\.\d\d?\.\d{4}|\b20\d\d\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class _Period:
    first: date
    last: date
    name: str
    preposition: str


def is_relative(text: str) -> bool:
    return bool(_RELATIVE.search(text))


def names_today(text: str) -> bool:
    return any(_OFFSETS.get((match["word"] or "").lower()) == 0 for match in _RELATIVE.finditer(text))


def pin(text: str, said: date) -> str:
    """English phrases become dates. Other languages get the date in brackets, which suits any grammar."""

    def dated(match: re.Match[str]) -> str:
        period = _period(match, said)
        if match["word"] and match["word"].lower() not in ("yesterday", "today", "tonight", "tomorrow"):
            return match[0] if str(period.first) in text else f"{match[0]} ({period.first})"
        bare = _PREPOSITION.search(text[: match.start()])
        phrase = period.name if bare else f"{period.preposition} {period.name}"
        return phrase[0].upper() + phrase[1:] if match[0][0].isupper() else phrase

    return _RELATIVE.sub(dated, _WEEKDAY_END.sub(r"\1 this \2", text))


def recount(text: str, source: str, said: date) -> str:
    """Corrects a date that the model counted from the wrong day."""
    periods = [_period(match, said) for match in _RELATIVE.finditer(source)]
    if len(periods) != 1:
        return text
    first, last = str(periods[0].first), str(periods[0].last)
    alone = len(_ISO.findall(text)) == 1  # Then it stands for the relative one, even if it is the day of the remark.
    known = source if alone else f"{source} {said}"
    return _ISO.sub(lambda day: day[0] if first <= day[0] <= last or day[0] in known else first, text)


def end_of(text: str, given: str, zone: tzinfo) -> datetime | None:
    """When a rule ends: with the day that was `given` for it, or that its text names after "until"."""
    named = _UNTIL.search(text)
    for day in (given.strip()[:10], named[1] if named else ""):
        with suppress(ValueError):
            if 1970 < (last := date.fromisoformat(day)).year < 9000:
                return datetime.combine(last, time.max, zone)
    return None


def _period(match: re.Match[str], said: date) -> _Period:
    if word := (match["word"] or "").lower():
        return _shifted(said, "week", _WEEKS[word]) if word in _WEEKS else _shifted(said, "day", _OFFSETS.get(word, 0))
    if count := (match["count"] or "").lower():
        number = 1 if count == "a" else int(NUMBERS.get(count, count))
        return _shifted(said, match["units"].lower(), -number)
    unit, step = match["unit"].lower(), ("last", "this", "next").index(match["which"].lower()) - 1
    if unit not in _WEEKDAYS:
        return _shifted(said, unit, step)
    ahead = (_WEEKDAYS.index(unit) - said.weekday()) % 7
    return _shifted(said, "day", (ahead - 7, ahead, ahead or 7)[step + 1])


def _shifted(said: date, unit: str, by: int) -> _Period:
    if unit == "day":
        day = said + timedelta(days=by)
        return _Period(day, day, str(day), "on")
    if unit == "week":
        monday = said + timedelta(days=7 * by - said.weekday())
        return _Period(monday, monday + timedelta(days=6), f"the week of {monday}", "in")
    if unit == "year":
        return _Period(date(said.year + by, 1, 1), date(said.year + by, 12, 31), str(said.year + by), "in")
    year, month = divmod(said.year * 12 + said.month - 1 + by, 12)
    first = date(year, month + 1, 1)
    return _Period(first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1), f"{first:%Y-%m}", "in")
