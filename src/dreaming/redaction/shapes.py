"""Secrets that are known by their own shape, or by their place in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

PLACEHOLDER = "[REDACTED:"


class Span(NamedTuple):
    start: int
    end: int
    kind: str


Rule = Callable[[str, int, int], Span | None]
"""Given a text and where a trigger word starts and ends in it, the secret that it points to."""

_URLSAFE = r"[\w-]"
_ALNUM = "[A-Za-z0-9]"
# The kind, the prefixes, and what follows a prefix.
_TOKENS = (
    ("dreaming-token", "drm_", rf"{_URLSAFE}{{43,}}"),
    ("webhook-secret", "whsec_", r"[\w+/=-]{16,}"),
    ("anthropic-key", "sk-ant-", rf"{_URLSAFE}{{16,}}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", rf"{_URLSAFE}{{16,}}"),
    (
        "api-key",
        "sk- sk_",
        rf"(?!ant-|proj-|svcacct-|admin-|live_|test_)(?=[\w-]{{0,60}}?(?:{_ALNUM}{{16}}|\d[a-z]{{0,3}}\d{{2}}))[\w-]{{20,}}",
    ),
    ("api-key", "gsk_ xai- pplx- r8_ fw_ csk- pcsk_ tvly- nvapi- lsv2_pt_ lsv2_sk_", rf"(?:dev-)?{_ALNUM}{{20}}[\w-]*"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", rf"(?:\d{{1,12}}_)?{_ALNUM}{{20,}}(?:[._-]{_ALNUM}{{8,}})*"),
    ("github-token", "github_pat_", r"\w{30,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- gloas- glcbt-", rf"{_URLSAFE}{{20,}}(?:\.\w\w\.\w{{8,}})?"),
    ("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aws-key", "ABSK bedrock-api-key-", r"[A-Za-z0-9+/=]{40,}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp-", r"[\w%+/=-]{10,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", rf"{_ALNUM}{{10,}}"),
    ("google-key", "AIza", rf"{_URLSAFE}{{30,}}"),
    ("google-key", "GOCSPX- ya29. AQ.Ab 1//0", r"[\w-]{24,}(?:\.[\w-]{8,})*"),
    ("google-key", "ya29.c.", r"[\w-]{24,}"),
    ("huggingface-token", "hf_", rf"{_ALNUM}{{30,}}"),
    ("npm-token", "npm_", rf"{_ALNUM}{{30,}}"),
    ("pypi-token", "pypi-AgE", rf"{_URLSAFE}{{30,}}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    ("twilio-key", "SK", r"[0-9a-f]{32}\b"),
    ("mailgun-key", "key-", r"[0-9a-f]{32}\b"),
    ("telegram-token", ":AA", r"[\w-]{32,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{40,}"),
    ("vault-token", "hvs. hvb.", rf"{_ALNUM}[\w-]{{23,}}(?<![a-z_]{{16}})"),
    ("token", "dckr_pat_ ATATT3 sntrys_ sntryu_ sq0atp- sq0csp- sb_secret_ tskey- ops_eyJ", r"[\w+/=-]{20,}"),
    ("token", "pscale_tkn_ pscale_pw_ glsa_ glc_ fo1_ fm2_ figd_ PMAK- NRAK- xkeysib-", r"[\w+/=-]{24,}"),
    ("token", "dop_v1_ doo_v1_ shpat_ shpss_ shpca_ sbp_ dapi rubygems_ pul-", r"[0-9a-f]{32,}"),
    ("token", "lin_api_ ntn_ secret_ dp.pt. nfp_ vcp_ phx_", rf"{_ALNUM}{{36,}}"),
    ("jwt", "eyJ", r"(?<![_-]eyJ)[\w-]{8,4000}+\.[\w-]{4,}+(?:\.[\w-]*){1,3}(?<!\.)"),
)
# Not inside a word, though an escaped newline or a URL-encoded sign may come just before.
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`]{1,200}))"""
# The kind, the triggers, and what follows a trigger, with the secret in a group.
_PLACES = (
    (
        "password",
        ("://",),
        r"""[^\s:/?#\[\]"'<>]{0,100}:(?!\d{1,5}[/?,])([^\s"<>]{1,200}?)@"""
        r"""(?![\w.-]{0,20}/[\w!]{1,20}@)(?=[\w\[$<{][^\s@/"',]{0,200}(?:[\s/"',]|$))""",
    ),
    ("token", ("://",), r"(?<!ssh://)((?=[A-Za-z_-]{0,40}\d)[\w-]{24,200})(?::|:x-oauth-basic)?@"),
    (
        "token",
        ("Bearer ", "bearer ", "BEARER "),
        r" {0,4}((?=[A-Za-z._~+/-]{0,60}\d|[A-Za-z]{24})[\w.~+/-]{8,}=*)(?<!\.)",
    ),
    (
        "token",
        ("uthorization", "UTHORIZATION"),
        r"""[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}"""
        r"(?i:basic|bearer|token|bot|apikey) ([\w.~+/-]{6,}=*)",
    ),
    ("token", ("uthorization: ",), r"((?=[A-Za-z_-]{0,40}\d)[\w.~+/-]{20,}=*)"),
    ("cookie", ("Cookie: ", "cookie: "), r"""([\w.-]{1,60}=[^\s;"']{8}[^\n"'\\]{0,4000})"""),
    ("token", ("&sig=", "?sig=", "-Signature="), r"([\w%+/=-]{20,})"),
    ("webhook-url", ("hooks.slack.com/",), r"(?:services|workflows|triggers)/([\w/]{20,})"),
    ("webhook-url", ("/api/webhooks/",), r"\d{10,25}/([\w-]{30,})"),
    (
        "aws-key",
        ("AKIA", "ASIA"),
        r"[A-Z0-9]{16}[^/+]{0,60}?[\s,:\"'`]((?![0-9a-f]{40})[A-Za-z0-9+][A-Za-z0-9/+]{39})(?![\w/+])",
    ),
    (
        "password",
        ("curl ",),
        r"""(?:(?!curl )(?:[^\s|;]{1,300}+|(?<=\\)\n|[ \t])){0,60}?"""
        r"""(?<= )(?:-u ?|--user[ =])["']?[^\s:"']{1,100}:([^\s"'`]{1,200})""",
    ),
    ("password", ("mysql", "mariadb"), rf"[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    ("password", ("sshpass",), rf" -p ?{_ARGUMENT}"),
    ("password", ("docker login", "podman login", "az login", "mongosh "), rf"[^\n|;&]{{0,200}}? -p {_ARGUMENT}"),
    ("password", ("redis-cli",), rf"[^\n|;&]{{0,200}}? -a {_ARGUMENT}"),
    ("password", ("IDENTIFIED BY ", "PASSWORD "), r"'([^'\n]{1,200})'"),
)
_STAND_IN = re.compile(
    r"\\?\$(?:[{(]|[A-Za-z_]+$|[A-Z_][A-Z0-9_]*$|\d$|env:)|[#%]?\{[\w .()\[\]'-]*\}|\{\{|<.*>"
    r"|%[sv(]|%\w+%$|\[[\w .-]*\]$|[*xX.…•_-]+$"
    r"|(?i:your[_ -]|my[_-](?:token|api|key)|redacted$|placeholder$|pass(?:word)?$|pwd$|token$)"
    r"|[A-Z]+(?:_[A-Z]+)+$|.{0,12}(?:\.\.\.|…|\*\*\*)"
)
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_OPENING = re.compile(_KEY_LABEL)
_KEY_CLOSING = re.compile(f"-----END{_KEY_LABEL}")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20}")
_KEY_BODY = re.compile(r"(?:[^A-Za-z]{0,24}(?:(?:Proc-Type|DEK-Info): [\w,-]{1,80}|[A-Za-z0-9+/=]{16,}+)(?:\\[rn])*)+")
_KEY_CHARS = 8_000


def is_stand_in(value: str) -> bool:
    """A variable, a template slot or a masked example, which says where a secret goes."""
    return _STAND_IN.match(value) is not None


def rules() -> Iterator[tuple[str, Rule]]:
    for kind, prefixes, tail in _TOKENS:
        rule = partial(_token, kind, re.compile(tail, re.ASCII))
        yield from ((prefix, rule) for prefix in prefixes.split())
    for kind, triggers, pattern in _PLACES:
        rule = partial(_placed, kind, re.compile(pattern))
        yield from ((trigger, rule) for trigger in triggers)
    yield "-----BEGIN", _private_key
    yield "-----END", _private_key_tail


def _token(kind: str, tail: re.Pattern[str], text: str, start: int, end: int) -> Span | None:
    if not (_WORD_START.match(text, start) or text[start] == ":"):
        return None
    found = tail.match(text, end)
    return Span(start, found.end(), kind) if found else None


def _placed(kind: str, pattern: re.Pattern[str], text: str, _start: int, end: int) -> Span | None:
    found = pattern.match(text, end)
    if not found or is_stand_in(found[group := found.lastindex or 0]):
        return None
    return Span(*found.span(group), kind)


def _private_key(text: str, start: int, end: int) -> Span | None:
    if not (opening := _KEY_OPENING.match(text, end)):
        return None
    following = text.find("-----", opening.end(), end + _KEY_CHARS)
    closing = _KEY_CLOSING.match(text, following) if following >= 0 else None
    if closing and PLACEHOLDER not in (body := text[opening.end() : following]):
        is_key = _KEY_LINE.search(body) or re.fullmatch(r"(?:\s|\\n)[\w+/=\s\\]{8,}", body)
        return Span(start, closing.end(), "private-key") if is_key else None
    cut_off = _KEY_BODY.match(text, opening.end() + 2 * text.startswith("\\n", opening.end()))
    return Span(start, cut_off.end(), "private-key") if cut_off else None


def _private_key_tail(text: str, start: int, end: int) -> Span | None:
    """The end of a key whose opening was cut off."""
    if not (closing := _KEY_OPENING.match(text, end)):
        return None
    before = text[max(0, start - _KEY_CHARS) : start].rpartition("-----")[2][::-1]
    found = re.match(r"\s{1,9}[A-Za-z0-9+/=]{0,80}(?:\s{1,9}[A-Za-z0-9+/]{20,}+)+", before)
    return Span(start - found.end(), closing.end(), "private-key") if found else None
