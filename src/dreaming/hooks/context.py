"""What one agent's context holds already. Each thing is an empty file, so hooks that run together tell it once."""

import os
import zlib

BRIEF, _READ = "brief", "read"


class Context:
    """A sub-agent has a context of its own."""

    def __init__(self, folder: str, agent: str, session_id: str, sub_agent: object = None) -> None:
        name = f"{agent} {session_id} {sub_agent or ''}".encode(errors="replace")
        self._folder = os.path.join(folder, "told", f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}")

    def holds(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._folder, name))

    def add(self, name: str) -> bool:
        """Returns whether it is new. `name` is a memory's id, perhaps with an ending."""
        if not name.replace(".", "", 1).isalnum():
            raise ValueError(f"{name!r} is not the id of a memory.")
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        try:
            open(os.path.join(self._folder, name), "x").close()
        except FileExistsError:
            return False
        return True

    def bytes_read(self) -> int:
        """How much of the session's transcript has been looked through."""
        try:
            with open(os.path.join(self._folder, _READ)) as stream:
                return int(stream.read())
        except (FileNotFoundError, ValueError):
            return 0

    def note_read(self, count: int) -> None:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        with open(os.open(os.path.join(self._folder, _READ), os.O_WRONLY | os.O_CREAT, 0o600), "w") as stream:
            stream.write(f"{count:20}")  # Over the old number, so that another hook never finds the file empty.

    def clear(self) -> None:
        import shutil

        shutil.rmtree(self._folder, ignore_errors=True)
