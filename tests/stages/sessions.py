"""Short sessions, written turn by turn."""

from dataclasses import replace
from datetime import UTC, datetime

from dreaming.pipelines.extract.offline import extract_offline
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.types import Candidate
from dreaming.pipelines.verify import Verifier
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn
from dreaming.vocabulary import Kind

ENDED = datetime(2026, 6, 1, tzinfo=UTC)


def session(*turns):
    return Transcript("s", "messages", turns)


def human(text, at=None):
    return Turn(Role.HUMAN, text, at)


def assistant(text, at=None):
    return Turn(Role.ASSISTANT, text, at)


def injected(text):
    return Turn(Role.INJECTED, text)


def ran(command, output="done"):
    return Turn(Role.TOOL, output, call=Call("Bash", Action.SHELL, command))


def failed(command, output):
    return Turn(Role.TOOL, output, call=Call("Bash", Action.SHELL, command), failed=True)


def edited(path, text=""):
    return Turn(Role.TOOL, "saved", call=Call("Edit", Action.EDIT, f"{path}\n{text}"))


def read(path, content):
    return Turn(Role.TOOL, content, call=Call("Read", Action.READ, path))


def verified(turns, candidates=None, noticed=(), zone=UTC, **about):
    """What verification makes of candidates, by default of those that the offline rules find."""
    transcript = replace(session(*turns), **about)
    row = SessionRow(project="p", id="s", user="ana", agent="codex", ended_at=ENDED, dreamed_turns=0)
    moments = find_moments(transcript)
    candidates = extract_offline(transcript, moments) if candidates is None else candidates
    return Verifier(row, transcript, moments, zone, ENDED).verify(candidates, list(noticed))


def offline(*turns):
    return verified(turns).lessons


def checked(turns, text, quote, turn=0, **more):
    """What verification makes of one candidate from a model: a Lesson or a Dropped."""
    found = verified(turns, [Candidate(text, Kind.CONVENTION, turn, quote, **more)])
    (outcome,) = [*found.lessons, *found.dropped]
    return outcome
