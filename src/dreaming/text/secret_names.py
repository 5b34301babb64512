"""Secrets that are known only by what they are called: assignments, flags and plain sentences.

Code is full of these names, so the value decides: a literal goes, a reference or a type stays.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from dreaming.text.secret_shapes import Rule, Span, is_stand_in

_WORDS = {
    "password": "password passwd passphrase passcode pass pwd passwort kennwort "
    "contraseña senha пароль 密码 密碼 パスワード 비밀번호",
    "secret": "secret credential credentials",
    "token": "token auth 令牌",
    "key": "key 密钥",
}
_VALUE = (
    r"""(?:\\"(?P<escaped>[^"\\\n]{1,500})\\"|[bu]?"(?P<double>(?:[^"\\\n]|\\.){1,2000}+)"|"""
    r"""[bu]?'(?P<single>[^'\n]{1,2000}+)'"""
    r"""|`(?P<ticked>[^`\n]{1,500}+)`|"""
    r"""["']?(?P<bare>(?:[!#-%(-:<-\[\]-_a-~À-ɏ]|[;&](?=[!-~])(?![&;]|[\w -]{1,40}=)){1,2000}+))"""
)
_SUFFIX = r"(?:[_-]?(?i:base|value|prod|production|staging|dev|live|old|new|b64|\d{1,2}))?"
_FOLLOWS = re.compile(
    rf"""{_SUFFIX}(?:(?P<assigned>[\\"'`\]*]{{0,3}}(?:: (?:str|string) (?==))?[ \t]{{0,24}}"""
    rf"(?::=|=>|=(?![=~])|:(?!:)|：)(?:\*\*)?[ \t]{{0,24}}"
    r"""|"?\r?\n {1,40}value: )|(?P<element>>)(?=[^<>\s]{1,200}</)"""
    r"|(?P<said>(?: (?:for|of|on|to)(?: [^\s=]{1,60}){1,5}?)? (?:is|was|to|ist|es|est|é)"
    r"(?: now| still| set to)?:? | ?[是为は] ?)"
    rf"|(?P<spaced> {{1,2}})){_VALUE}"
)
_NAME = re.compile(r"[A-Za-z0-9_.-]*")
_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|signing|encryption|master|license|account|auth|client|app|service|role"
    r"|subscription|admin|deploy|openai|anthropic|stripe)[_. -]?key$|密钥"
)
_HARMLESS_NAME = re.compile(
    r"(?:by|com|sur|tres|first_?|second_?|render_?)pass$|oldpwd$|pub(?:lic|lishable)?[_-]?key$"
)
_EXPRESSION = re.compile(r"[-&*!(\[{@:=]|[A-Za-z_][\w?!]*(?:(?:\.|::|->)[A-Za-z_][\w?!]*)*[(\[<{]")
_ATTRIBUTE = re.compile(r"[A-Za-z_][A-Za-z_?]*\d{0,2}(?:(?:\.|::|->)[A-Za-z_][A-Za-z_?!]*\d{0,3})+")
_LOCATION = re.compile(
    r"(?:~|\.{1,2}|[A-Z]:)[/\\]|[a-z]{2,12}://|/[a-z.][\w.-]*(?:/[\w.-]*)*$|/Users/"
    r"|[\w./-]+\.(?:pem|key|json|txt|go|py|[jt]s|md|ya?ml)(?::\d+)*$"
)
_IDENTIFIER = re.compile(r"[A-Za-z_-]+\??")
_HASH_OR_UUID = re.compile(
    r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9+/]{16,}")
_CLAUSE_END = re.compile(r"""[.,!]?["'`]?[ \t]*(?:$|[\r\n#])|[.,!;] | (?:and|but|so) """)
_ORDINARY = re.compile(
    r"(?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string|text|bytes|int|int32|int64|bool|boolean|any"
    r"|number|object|secretstr|varchar|optional|empty|blank|unset|set|missing|wrong|right|(?:in)?correct|(?:in)?valid"
    r"|weak|strong|secure|safe|long|short|same|different|fine|ok|good|bad|here|there|unknown|hidden|secret|stale"
    r"|present|absent|mandatory|sensitive|private|public|read|write|sent|kept|shown|given|lost|reset|gone|new|old"
    r"|it|this|that|them|use|work|login|await|base64|sha256|sha512|argon2(?:id)?|oauth2?|utf-?8|[a-z]+(?:ed|ing|ly|ble))"
)


def rules() -> Iterator[tuple[str, Rule]]:
    for kind, words in _WORDS.items():
        for word in words.split():
            for spelling in {word, word.capitalize(), word.upper()}:
                yield spelling, partial(_named, kind)
    yield "mot de passe", partial(_named, "password")


def _named(kind: str, text: str, start: int, end: int) -> Span | None:
    if not (found := _FOLLOWS.match(text, end)):
        return None
    group = found.lastgroup or "bare"
    value = found[group]
    if group == "bare":
        value = value.partition("</")[0].rstrip(",.)]}>" if found["said"] is None else ",.)?:")
    if len(value) < 4 or _is_reference(value, bare=group == "bare"):
        return None
    phrase = text[max(0, start - 60) : end]
    name = _NAME.findall(phrase[: start - end][::-1])[0][::-1] + text[start:end]
    if _HARMLESS_NAME.search(phrase.lower()) or not _judge(kind, name, phrase)(name, value, found):
        return None
    return Span(found.start(group), found.start(group) + len(value), kind)


def _judge(kind: str, name: str, phrase: str) -> Callable[[str, str, re.Match[str]], bool]:
    """Most things called a key are not secret, so there the value alone must show it."""
    if name.lower() == "auth" or (kind == "key" and not _SECRET_KEY.search(phrase.lower())):
        return _is_random_literal
    return _is_password if kind == "password" else _is_token


def _is_reference(value: str, *, bare: bool) -> bool:
    if is_stand_in(value) or _LOCATION.match(value) or _ORDINARY.fullmatch(value):
        return True
    return bare and bool(_EXPRESSION.match(value) or _ATTRIBUTE.fullmatch(value)) and not _is_random(value)


def _is_random(value: str) -> bool:
    """Names change between letters and digits a few times at most; generated strings do it all along."""
    return any(len(re.findall(r"\d+", run)) >= 3 for run in _RANDOM_RUN.findall(value))


def _is_random_literal(name: str, value: str, found: re.Match[str]) -> bool:
    if found["assigned"] is None or " " in value or _HASH_OR_UUID.fullmatch(value):
        return False
    return _is_random(value) and (name.isupper() or not re.search(r"[:.]|/.*[_-]|[_-].*/", value))


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d|[!@#$%^&*+]", value) and re.search("[A-Za-z]", value))


def _is_setting(name: str, found: re.Match[str]) -> bool:
    """A flag or an environment variable, where a bare word is a literal and cannot be a variable."""
    if name.startswith("--"):
        return found["assigned"] == "="
    return name.isupper() and found["assigned"] in ("=", ": ") and name not in ("PASS", "TOKEN")


def _is_password(name: str, value: str, found: re.Match[str]) -> bool:
    quoted, explicit = found["bare"] is None, name.lower() != "pass"
    if found["spaced"] is not None and not name.startswith("--"):
        return (
            explicit
            and len(value) >= 6
            and " " not in value
            and bool(re.search(r"\d", value))
            and _is_mixed(value)
        )
    if not explicit:
        return name != "PASS" and found["said"] is None and " " not in value and _is_mixed(value)
    if quoted:
        return not (" " in value and re.search(r"(?i)pass|^[ ,+)]|[:.] ?$", value))
    if not _IDENTIFIER.fullmatch(value) or _is_setting(name, found) or found["element"]:
        return True
    return _is_plain_word_password(name, value, found)


def _is_plain_word_password(name: str, value: str, found: re.Match[str]) -> bool:
    text, end = found.string, found.start("bare") + len(value)
    if found["assigned"] is None:
        return (
            value.count("-") > 1
            or _CLAUSE_END.match(text, end) is not None
            or (name.startswith("--") and text.startswith(" -", end))
        )
    if (re.search(r"(?i)pass|pw|secret|_", value) and "-" not in value) or text.startswith((",", ")"), end):
        return False
    if found["assigned"] == "=":
        return True
    return (
        "=" not in found["assigned"]
        and not text.startswith(";", end)
        and _CLAUSE_END.match(text, end) is not None
    )


def _is_token(name: str, value: str, found: re.Match[str]) -> bool:
    if len(value) < 6 or " " in value:
        return False
    if found["assigned"] is None and not found["element"] and not name.startswith("--"):
        long_enough = len(value) >= (8 if found["said"] else 16)
        return (
            long_enough
            and bool(re.search(r"\d", value))
            and _is_mixed(value)
            and (bool(found["said"]) or (_is_random(value) and not _HASH_OR_UUID.fullmatch(value)))
        )
    if value.isdigit():
        return len(value) >= 12
    if re.search(r"\d", value) or _is_setting(name, found) or (name.isupper() and found["assigned"] == "="):
        return True
    if found["bare"] is not None:
        return len(value) >= 20 and not re.search(r"(?i)token|key|secret|cred|auth|_", value)
    return len(value) >= (16 if name.lower() in ("token", "credentials") else 8)
