"""The `dreaming` command with its time and peak memory."""

import json
import subprocess
import sys
import time

from tests.support.command import COMMAND, clean_environment

# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, file=sys.stderr)"
)


def timed(*arguments, **variables):
    """Its JSON, its seconds and its megabytes."""
    command = [sys.executable, "-c", _MEASURED, *COMMAND, *map(str, arguments), "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, env=clean_environment(**variables), capture_output=True, text=True, check=True)
    return json.loads(done.stdout), time.perf_counter() - start, int(done.stderr.split()[-1])
