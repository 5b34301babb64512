"""Short ways to write a session."""

import zlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def human(text):
    return Turn(Role.HUMAN, text)


def assistant(text):
    return Turn(Role.ASSISTANT, text)


def injected(text):
    return Turn(Role.INJECTED, text)


def shell(command, output="", failed=False):
    return Turn(Role.TOOL, output, call=Call("Bash", Action.SHELL, command), failed=failed)


def session(name, *turns, day=0):
    """The turns are a minute apart, `day` days after START. Sessions with different names never share a time."""
    start = START + timedelta(days=day, microseconds=zlib.crc32(name.encode()) % 999_983)
    timed = tuple(replace(turn, at=start + timedelta(minutes=place)) for place, turn in enumerate(turns))
    return Transcript(name, "test", timed)


def dream(memory, transcript):
    return memory.dream(memory.receive(transcript)[0])


def texts(memory, **options):
    return [entry.text for entry in memory.memories(**options).items]
