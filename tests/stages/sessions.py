"""Short sessions, written turn by turn."""

from dreaming.pipelines.extract.offline import extract_offline
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.types import Candidate
from dreaming.pipelines.verify import verify
from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn
from dreaming.vocabulary import Kind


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


def offline(*turns):
    transcript = session(*turns)
    return verify(transcript, extract_offline(transcript, find_moments(transcript)))[0]


def checked(turns, text, quote, turn=0, **more):
    """What verification makes of one candidate from a model: a Lesson or a Dropped."""
    lessons, dropped = verify(session(*turns), [Candidate(text, Kind.CONVENTION, turn, quote, **more)])
    (outcome,) = [*lessons, *dropped]
    return outcome
