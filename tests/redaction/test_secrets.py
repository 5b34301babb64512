import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.redaction import clean, redact


def made_up(length, alphabet=string.ascii_letters + string.digits * 2):
    return "".join(random.Random(length).choices(alphabet, k=length))


# Built at run time, so that no scanner takes this file for a leak.
TOKENS = [
    "sk-" + made_up(48),
    "sk-proj-" + made_up(40) + "_-" + made_up(80),
    "sk-ant-api03-" + made_up(95),
    "sk-or-v1-" + made_up(64, "0123456789abcdef"),
    "ghp_" + made_up(36),
    "github_pat_" + made_up(22) + "_" + made_up(59),
    "glpat-" + made_up(20),
    "AKIA" + made_up(16, string.ascii_uppercase + "234567"),
    "xoxb-" + "1234567890-" * 2 + made_up(24),
    "sk_live_" + made_up(24),
    "AIza" + made_up(35),
    "ya29." + made_up(90),
    "hf_" + made_up(34),
    "npm_" + made_up(36),
    "SG." + made_up(22) + "." + made_up(43),
    "eyJ" + made_up(30) + ".eyJ" + made_up(60) + "." + made_up(43),
    "drm_" + made_up(41) + "-_",
    "pat" + made_up(14) + "." + made_up(64, "0123456789abcdef"),
    "re_" + made_up(8) + "_" + made_up(24),
    "napi_" + made_up(64),
    "glagent-" + made_up(50),
    "whsec_" + made_up(30) + "+/=",
]
PLACES = [
    "postgres://app:{}@db.internal:5432/app",
    "redis://:{}@cache",
    "Authorization: Bearer {}",
    'curl -H "Authorization: Basic {}" localhost',
    "curl -s -u deploy:{} localhost",
    "mysql -u root -p{} shop",
    "sshpass -p '{}' ssh box",
    "export DB_PASSWORD={}",
    "AWS_SECRET_ACCESS_KEY={}",
    "SECRET_KEY_BASE={}",
    '{{"client_secret": "{}"}}',
    '"{{\\"apiKey\\": \\"{}\\"}}"',
    "db:\n  password: {}\n  port: 5432",
    "- name: API_TOKEN\n  value: {}",
    "password: str = '{}'",
    "deploy --token {} --force",
    "deploy --api-key={}",
    "<password>{}</password>",
    "Server=db;Pwd={};Database=shop",
    "GET /hook?access_token={}&page=2",
    "the password is {}.",
    "The password for the staging database is `{}`, keep it safe",
    "log in with password {} and retry",
    "my API key is {}",
    "**Password:** {}",
    "Password for the prod box: {}",
    "| password | {} |",
    'setenv("DB_PASSWORD", "{}")',
    "ENV API_TOKEN {}",
    "数据库密码是{}，别忘了",
    "CREATE USER app WITH PASSWORD '{}';",
]
HARMLESS = [
    "fixed in 3f2a9c1d5e7b8a6f4c3d2e1f0a9b8c7d6e5f4a3b",
    "key: 3f2a9c1d5e7b8a6f4c3d2e1f0a9b8c7d6e5f4a3b",
    'idempotency_key = "7c9e6679-7425-40de-944b-e07fc1f90ae7"',
    "PRIVATE_KEY=/etc/ssl/private/site2.pem",
    "PWD=/home/sam/app2",
    "TOKEN=$GITHUB_TOKEN",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    "postgres://app:${DB_PASSWORD}@db/app",
    "https://example.org:8443/users/sam@example.org",
    "Authorization: Bearer $TOKEN",
    'password = os.environ["DB_PASSWORD"]',
    "connect(user=user, password=password)",
    "Token: cfg.Source.Token,",
    "password: string;",
    "token = next_token",
    "max_tokens=100000",
    "[REDACTED:github-token]: error404page",
    "api_key=None",
    "The password is required, and the token is stored in the vault.",
    "The password is wrong.",
    "The password is case-sensitive, so never send the password to Slack.",
    "def load(private_key: Ed25519PrivateKey, password=None):",
    "urn:ietf:params:oauth:token-type:x509",
    "Use bearer authentication for the API.",
    "--- PASS: TestSync2 (0.01s)",
    "the tests pass on python3.12",
    "docker login --password-stdin",
    "git checkout task-1234567890abcdefghij && pip install sk-learn-extras-for-everyone",
    "drm_connector_attach_encoder(connector)",
    "re_compile_every_pattern_once_at_start_2 napi_create_reference_with_finalizer_and_hint_v8",
    "git@example.org:team/app.git",
    'if line == "-----BEGIN RSA PRIVATE KEY-----":',
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
@pytest.mark.parametrize("sentence", ["use {} here", '"a\\n{}"', "é{}，"])
def test_a_known_token_goes_wherever_it_stands(token, sentence):
    before, after = sentence.split("{}")
    redacted = redact(sentence.format(token))
    assert redacted.startswith(before + "[REDACTED:")
    assert redacted.partition("]")[2] == after


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["tulip42garden", made_up(40)])
def test_a_secret_is_known_by_its_place_and_the_rest_stays(place, secret):
    before, after = place.format("\0").split("\0")
    redacted = redact(place.format(secret))
    assert redacted.startswith(before + "[REDACTED:")
    assert redacted[len(before) :].partition("]")[2] == after


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("the password is swordfish", "swordfish"),
        ("password=!Marm4lade", "Marm"),
        ("API_TOKEN=" + "a1" * 400 + "tail", "tail"),
        ("POSTGRES_PASSWORD: marmalade", "marmalade"),
        ('passphrase = "four plain words here"', "plain"),
        ("amqp://app:p@ss/w0rd!@queue/", "w0rd"),
        ("PASSWORD=Tr0ub4dor&3xyz", "3xyz"),
    ],
    ids=lambda value: value[:20],
)
def test_passwords_need_not_look_random(text, secret):
    assert secret not in redact(text)


@pytest.mark.parametrize("separator", ["\n", "\\n", "\n    12→"])
@pytest.mark.parametrize("closed", [True, False])
def test_a_private_key_goes_whole_even_when_cut_off(separator, closed):
    lines = ["-----BEGIN RSA PRIVATE" + " KEY-----", made_up(64), made_up(63)]
    lines += ["-----END RSA PRIVATE KEY-----"] * closed
    assert redact("see " + separator.join(lines) + " ok") == "see [REDACTED:private-key] ok"


def test_the_tail_of_a_private_key_goes():
    assert (
        redact(f"$ tail id\n{made_up(64)}\nAb==\n-----END EC PRIVATE KEY-----") == "$ tail id\n[REDACTED:private-key]"
    )


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_paths_references_and_code_survive(text):
    assert redact(text) == text


def test_bad_bytes_are_cleaned_and_cannot_hide_a_token():
    assert clean("a\0b\ud83d c 😀") == "ab\ufffd c 😀"
    assert redact("gh\0p_" + made_up(36)) == "[REDACTED:github-token]"


PIECES = [*TOKENS, *HARMLESS, *(part for place in PLACES for part in place.split("{}")), "hunter22", " ", '"']


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once
    once.encode()
