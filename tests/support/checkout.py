"""A git repository that a test changes."""

import os
import subprocess


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.git("init", "-q")

    def git(self, *arguments, at=None):
        dates = {"GIT_COMMITTER_DATE": at.isoformat()} if at else {}
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull} | dates
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, env=environment, check=True)

    def commit(self, files, at=None):
        """Writes each file, or deletes it where the text is None."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).unlink() if text is None else (self.folder / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change", at=at)
