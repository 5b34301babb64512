"""Walking through the queue, one proposal and one answer at a time."""

from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from dreaming.cli.proposal import proposal
from dreaming.cli.terminal import line, note, warn
from dreaming.errors import BadInput, Conflict, NotFound
from dreaming.text.controls import harmless
from dreaming.vocabulary import Op

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.records import Change, Memory

_ANSWERS = {"a": "approve", "e": "edit", "r": "reject", "b": "both", "s": "skip", "u": "undo", "q": "quit"}


def replaced(backend: "Backend", change: "Change") -> "Memory | None":
    with suppress(NotFound):  # Purged since the proposals were listed.
        return backend.memory(change.replaces) if change.replaces else None
    return None


class Walk:
    def __init__(self, backend: "Backend", proposals: list["Change"]) -> None:
        self._backend, self._total = backend, len(proposals)
        self._left = deque(proposals)
        self._decided: list[tuple[Change, str]] = []
        """Each with the run of its decision. Undoing that can never take back a colleague's later one."""

    def run(self) -> None:
        with suppress(EOFError, KeyboardInterrupt):
            while self._left and self._turn(self._left[0]):
                line()
        note(f"Decided on {len(self._decided)} of {self._total}. `dreaming undo ID` takes a decision back.")

    def _turn(self, change: "Change") -> bool:
        """False once the person wants to stop."""
        proposal(change, replaced(self._backend, change), f"[{self._total - len(self._left) + 1}/{self._total}] ")
        while (answer := self._ask(change)) != "quit":
            try:
                self._act(change, answer)
            except Conflict as error:
                warn(str(error))
                if answer != "undo":
                    self._left.popleft()
            except BadInput as error:
                warn(str(error))
                continue
            return True
        return False

    def _ask(self, change: "Change") -> str:
        unfit = {
            "edit": change.op in (Op.ARCHIVE, Op.FORGET),
            "both": change.replaces in (None, change.memory_id),
            "undo": not self._decided,
        }
        offered = {key: word for key, word in _ANSWERS.items() if not unfit.get(word)}
        prompt = ", ".join(f"{'keep ' * (word == 'both')}[{key}]{word[1:]}" for key, word in offered.items())
        while True:
            typed = input(f"{prompt}? ").strip().lower()
            if (answer := offered.get(typed, typed)) in offered.values():
                return answer

    def _act(self, change: "Change", answer: str) -> None:
        if answer == "undo":
            last, run_id = self._decided.pop()
            self._backend.undo(run_id)
            self._left.appendleft(last)
            return
        if answer != "skip":
            line((self._decide(change, answer), "bold"))
            self._decided.append((change, self._run_of(change)))
        self._left.popleft()

    def _run_of(self, change: "Change") -> str:
        return self._backend.history(change.id, limit=1).items[0].run_id

    def _decide(self, change: "Change", answer: str) -> str:
        if answer == "reject":
            self._backend.decide(change.id, "reject", note=input("Why (optional)? ").strip())
            return "Rejected."
        if answer == "both":
            self._backend.decide(change.id, "keep-both")
            return "Kept both."
        self._backend.decide(change.id, "approve", text=_reworded(change.text) if answer == "edit" else "")
        return "Approved."


def _reworded(text: str) -> str:
    """Where there is readline, the old wording is on the line to be edited."""
    try:
        import readline
    except ImportError:
        typed = input("New wording: ")
    else:
        readline.set_startup_hook(lambda: readline.insert_text(harmless(" ".join(text.split()))))
        try:
            typed = input("New wording: ")
        finally:
            readline.set_startup_hook()
    if not typed.strip():
        raise BadInput("The wording is empty, so nothing was approved.")
    return typed
