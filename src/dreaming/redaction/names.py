"""Secrets that are known only by what they are called: assignments, flags and plain sentences.

Code is full of these names, so the value decides: a literal goes, a reference or a type stays.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dreaming.redaction.shapes import Rule, Span, is_stand_in

_WORDS = {
    "password": "password passwd passphrase passcode pass pwd passwort kennwort contraseña senha пароль "
    "密码 密碼 パスワード 비밀번호",
    "secret": "secret credential credentials",
    "token": "token auth 令牌",
    "key": "key 密钥",
}
_BARE = r"(?:(?!\[REDACTED:)[!#-%(-:<-\[\]-_a-~À-ɏ]|[;&](?=[!-~])(?![&;]|[\w -]{1,40}=))"
_FOLLOWS = re.compile(
    rf"""(?:[_-]?(?i:base|value|prod|production|staging|dev|live|old|new|b64|\d{{1,2}}))?
    (?: (?P<assigned>
            [\\"'`\]*]{{0,3}} (?::[ ](?:str|string)[ ](?==))? [ \t]{{0,24}} (?::=|=>|=(?![=~])|:(?!:)|：)
            (?:\*\*)? (?:[ ][|>]-?\r?\n)? [ \t]{{0,24}}
          | "?\r?\n[ ]{{1,40}}value:[ ] )
      | (?P<element> >(?=[^<>\s]{{1,200}}</) )
      | (?P<said>
            (?:[ ](?:for|of|on|to)(?:[ ][^\s=:]{{1,60}}){{1,5}}?)?
            (?:[ ](?:is|was|ist|es|est|é)(?:[ ]now|[ ]still|[ ]set[ ]to)?:?|'s)[ ]
          | [ ]?[是为は][ ]? )
      | (?P<beside>
            [ ](?:for|of|on|to)(?:[ ][^\s=:]{{1,60}}){{1,5}}?(?::|[ ]to)[ ]
          | [ ](?:to|->|→|-|\|)[ ] | [ ]\( | ["'],[ ](?=["']) | [ ]{{1,2}} ) )
    (?: \\"(?P<escaped>[^"\\\n]{{1,500}}+)\\" | [bu]?"(?P<double>(?:[^"\\\n]|\\.){{1,500}}+)"
      | [bu]?'(?P<single>[^'\n]{{1,500}}+)' | `(?P<ticked>[^`\n]{{1,500}}+)`
      | ["']?(?P<bare>{_BARE}{{1,120}}+) )""",
    re.X,
)
_REST = re.compile(f"{_BARE}*+")
_NAME = re.compile(r"[A-Za-z0-9_.-]*")
_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|signing|encryption|master|license|account|auth|client|app|service|role"
    r"|subscription|admin|deploy|openai|anthropic|stripe)[_. -]?key$|密钥"
)
_HARMLESS_NAME = re.compile(
    r"(?:by|com|sur|tres|first_?|render_?)pass$|oldpwd$|redacted:[a-z-]+$|pub(?:lic|lishable)?[_-]?key$"
)
_CALL = r"[A-Za-z_][\w?!]*(?:(?:\.|::|->)[A-Za-z_][\w?!]*)*[(\[<{](?!\w*[)\]>}]\w)"
_EXPRESSION = re.compile(rf"[-(\[{{:=]|[&*!@]+[A-Za-z_.]*(?:$|[(\[])|{_CALL}")
_ATTRIBUTE = re.compile(r"[A-Za-z_][A-Za-z_?]*\d{0,2}(?:(?:\.|::|->)[A-Za-z_][A-Za-z_?!]*\d{0,3})+")
_TYPE = re.compile(r"(?:[\w.]*\.)?[A-Z]\w*(?:Key|Token|Secret|Credentials?)")
_LOCATION = re.compile(
    r"(?:~|\.{1,2}|[A-Z]:)[/\\]|[a-z]{2,12}://|/[a-z.][a-z0-9_.-]*(?:/[\w.-]*)*$|/Users/"
    r"|[\w./-]+\.(?:pem|key|json|txt|go|py|[jt]s|md|ya?ml)(?::\d+)*$"
)
_IDENTIFIER = re.compile(r"[A-Za-z_-]+\??")
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_CLAUSE_END = re.compile(r"""[.,!]?["'`]?[ \t]*(?:$|[\r\n#])|[.,!;] | (?:and|but|so) """)
_ORDINARY = re.compile(
    r"true|false|null|none|nil|undefined|yes|no|on|off|str|string|text|bytes|int|int32|int64|bool|boolean"
    r"|any|number|object|secretstr|varchar|optional|empty|blank|unset|set|missing|wrong|right|(?:in)?correct"
    r"|(?:in)?valid|weak|strong|secure|safe|long|short|same|different|fine|ok|good|bad|here|there|unknown"
    r"|hidden|secret|stale|present|absent|mandatory|private|public|read|write|sent|kept|shown|given|lost"
    r"|reset|gone|new|old|it|this|that|them|await|base64|sha256|sha512|argon2(?:id)?|oauth2?|utf-?8"
    r"|#[0-9a-f]{6}|(?:[a-z]+\d{0,3}-)?[a-z]+(?:ed|ing|ly|ble|ive)",
    re.I,
)


class _Mention(NamedTuple):
    name: str
    value: str
    quoted: bool
    sign: str
    """What assigns the value, such as "=" or ": ". Empty in a sentence."""
    said: bool
    after: str

    @property
    def is_setting(self) -> bool:
        """A flag, an element or an environment variable, where a bare word cannot be a variable's name."""
        if self.name.startswith("--"):
            return self.sign == "="
        return self.sign == ">" or (self.name.isupper() and self.name != "PASS" and self.sign in ("=", ": "))

    @property
    def is_loose(self) -> bool:
        """The value only stands near the name."""
        return not (self.sign or self.said or self.name.startswith("--"))


def rules() -> Iterator[tuple[str, Rule]]:
    for kind, words in _WORDS.items():
        for word in words.split():
            for spelling in sorted({word, word.capitalize(), word.upper()}):
                yield spelling, partial(_named, kind)
    yield "mot de passe", partial(_named, "password")


def _named(kind: str, text: str, start: int, end: int) -> Span | None:
    if not (found := _FOLLOWS.match(text, end)):
        return None
    group = found.lastgroup or "bare"
    quoted, value, opens = group != "bare", found[group], found.start(group)
    if not quoted:
        value = value.partition("</")[0].rstrip(",.:)]}>" if found["said"] is None else ",.:)?")
    if len(value) < 3 or is_stand_in(value) or _ORDINARY.fullmatch(value) or _LOCATION.match(value):
        return None
    phrase, closes = text[max(0, start - 60) : end], opens + len(value)
    name = _NAME.findall(phrase[: start - end][::-1])[0][::-1] + text[start:end]
    sign = found["assigned"] or found["element"] or ""
    mention = _Mention(name, value, quoted, sign, found["said"] is not None, text[closes : closes + 40])
    if _is_code(mention, phrase) or not _is_secret(kind, mention, phrase.lower()):
        return None
    rest = _REST.match(text, found.end()) if not quoted else None
    return Span(opens, rest.end() if rest and rest[0] else closes, kind)


def _is_code(mention: _Mention, phrase: str) -> bool:
    value = mention.value
    if _HARMLESS_NAME.search(phrase.lower()) or (mention.sign == ":" and phrase.endswith(f":{mention.name}")):
        return True
    if mention.quoted:
        return False
    dotted = _ATTRIBUTE.fullmatch(value) and not (mention.said and value[0].isupper())
    return bool(_TYPE.fullmatch(value) or ((_EXPRESSION.match(value) or dotted) and not _is_random(value)))


def _is_secret(kind: str, mention: _Mention, phrase: str) -> bool:
    # Most things called a key are not secret, so there the value alone must show it.
    if mention.name.lower() == "auth" or (kind == "key" and not _SECRET_KEY.search(phrase)):
        return _is_random_literal(mention)
    return _is_password(mention) if kind == "password" else _is_token(mention)


def _is_random(value: str) -> bool:
    """Names change between letters and digits or cases now and then; generated strings do it all along."""
    runs = re.findall(r"[A-Za-z0-9+/]{16,}", value)
    return any(len(re.findall(r"\d+|[a-z][A-Z]{2}", run)) >= 3 for run in runs)


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and " " not in value


def _is_random_literal(mention: _Mention) -> bool:
    value = mention.value
    if mention.is_loose or " " in value or _HASH_OR_UUID.fullmatch(value):
        return False
    return _is_random(value) and (mention.name.isupper() or not re.search(r"[:.]|/.*[_-]|[_-].*/", value))


def _is_password(mention: _Mention) -> bool:
    value = mention.value
    if mention.name.lower() == "pass":
        return mention.name != "PASS" and bool(mention.sign) and value[0].isalpha() and _is_mixed(value)
    if mention.is_loose:
        return len(value) >= 6 and _is_mixed(value.replace(" ", "") if mention.quoted else value)
    if mention.quoted:
        return not (" " in value and re.search(r"(?i)password|^[ ,+)]|[:.] ?$", value))
    if mention.is_setting:
        return True
    return len(value) >= 4 and (not _IDENTIFIER.fullmatch(value) or _is_plain_word_password(mention))


def _is_plain_word_password(mention: _Mention) -> bool:
    value, after = mention.value, mention.after
    if not mention.sign:
        before_flag = mention.name.startswith("--") and after.startswith(" -")
        return value.count("-") > 1 or before_flag or _CLAUSE_END.match(after) is not None
    if (re.search(r"(?i)pass|pw|secret|_", value) and "-" not in value) or after.startswith((",", ")")):
        return False
    return mention.sign == "=" or _ends_yaml_line(mention)


def _ends_yaml_line(mention: _Mention) -> bool:
    return "=" not in mention.sign and mention.after.lstrip(" ")[:1] in ("", "\r", "\n", "#")


def _is_token(mention: _Mention) -> bool:
    name, value = mention.name, mention.value
    if len(value) < 6 or (" " in value and not mention.is_setting):
        return False
    if mention.is_loose:
        named = name.isupper() or "_" in name or mention.quoted
        return (
            len(value) >= 12
            and _is_mixed(value)
            and not _HASH_OR_UUID.fullmatch(value)
            and (_is_random(value) or (value.isalnum() and (named or len(re.findall(r"\d+", value)) > 1)))
        )
    if value.isdigit():
        return len(value) >= 12
    if _is_mixed(value) or mention.is_setting:
        return True
    if mention.quoted:
        return not mention.said and len(value) >= (16 if name.lower() in ("token", "credentials") else 8)
    if not mention.sign:
        return len(value) >= 24 and value.isalpha()
    return (
        len(value) >= 12 and value.isalpha() and value.islower() and (mention.sign == "=" or _ends_yaml_line(mention))
    )
