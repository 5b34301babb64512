"""What the first lines of an agent's session file say, without reading the rest."""

import json
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import zstandard

_CWD = re.compile(rb'"cwd"\s*:\s*"((?:[^"\\]|\\.){1,4000})"')
CLINE_TASK = "api_conversation_history.json"
_CLINE_CWD = re.compile(rb"# Current Work(?:ing|space) Directory \(([^\n]{1,1000}?)\) Files")
_OPENING_LINES, _LONGEST_LINE = 50, 1_000_000


def cwd_of(file: Path) -> str:
    """The folder that a session began in; empty if its opening names none."""
    opening: Iterable[bytes]

    with suppress(OSError, ValueError, zstandard.ZstdError), file.open("rb") as stream:
        if file.suffix == ".zst":
            with closing(zstandard.ZstdDecompressor().stream_reader(stream)) as plain:
                opening = [plain.read(_LONGEST_LINE // 10)]
        else:
            opening = islice(iter(lambda: stream.readline(_LONGEST_LINE), b""), _OPENING_LINES)
        pattern = _CLINE_CWD if file.name == CLINE_TASK else _CWD
        if found := next(filter(None, map(pattern.search, opening)), None):
            return str(json.loads(b'"%s"' % found[1]))
    return ""
