import random
import subprocess
import sys

from dreaming.redaction.scan import Scanner

WORDS = ["pass", "password", "ssw", "pw", "密码", "пароль", "://", "github_pat_"]


def test_every_occurrence_is_found_in_short_and_long_texts():
    rng, scanner = random.Random(3), Scanner(WORDS)
    for pieces in (0, 1, 5, 200, 40_000, 200, 5):
        text = "".join(rng.choices([*WORDS, "p", "s", " ", "é", "😀", "Űŷ"], k=pieces))
        expected = sorted((at, word) for at in range(len(text)) for word in WORDS if text.startswith(word, at))
        assert scanner.find(text) == expected


def test_a_process_that_redacts_little_does_not_load_numpy():
    code = "import sys, dreaming.redaction as r; r.redact('token ' * 2000); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
