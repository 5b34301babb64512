"""Secrets that are known only by what they are called: settings, assignments and plain sentences.

After a telling name the value goes whatever it looks like, unless it says where the secret is. Code and prose are full
of these names too, so the looser a value is tied to the name, the more it must look like a secret.
"""

import re
from collections.abc import Iterator
from functools import partial

from dreaming.redaction import mentions, values
from dreaming.redaction.mentions import Mention, Tie
from dreaming.redaction.values import Rule, Span

_WORDS = {
    "password": "password passwd passphrase passcode pass pwd pw psw pswd psk masterauth passwort kennwort wachtwoord "
    "contraseña senha hasło пароль 密码 密碼 パスワード 비밀번호",
    "secret": "secret credential credentials creds salt pepper",
    "token": "token auth 令牌",
    "key": "key 密钥",
}
_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|signing|encryption|master|license|account|auth|client|app|service|role|shared"
    r"|subscription|admin|deploy|session|hmac|jwt|openai|anthropic|stripe)[_. -]?key$|密钥"
)
_HARMLESS_NAME = re.compile(
    r"(?:by|com|sur|tres|(?:first|second|one|single|multi|render|num|[lh]ow|high|must|should|all|ask|get)[_-]?)pass$"
    r"|oldpwd$|redacted:[a-z-]+$|(?:pub|public|publishable|cache|idempotency|gpg|primary|partition)[_-]?key$"
    r"|compat$|nopasswd$|/etc/passwd$|(?:^|\W)(?:no|ask)-[a-z-]+$"
)
_HARMLESS_SUFFIX = re.compile(
    r"(?i)hash|digest|sha|regex|pattern|re$|id$|name|file|path|ur[il]|alg|version|at$|type|char"
)
_NAMES_A_SECRET = re.compile(r"(?i)pass|pw|secret|token|key|cred|hash|auth")
_TYPE = re.compile(r"(?:[\w.]*\.)?[A-Z]\w*(?:Key|Token|Secret|Credentials?|Str|String|Bytes|Field|Type)")
# Words that a description of a password has, and a password of several words seldom does.
_GRAMMAR = re.compile(
    r"a|an|the|this|that|these|it|its|is|are|was|be|been|being|not|no|never|always|also|only|too|very|still|now|just"
    r"|in|on|at|of|to|for|from|with|by|as|or|if|when|what|where|which|like|my|your|our|their|same|here|there|them"
    r"|must|should|can|cannot|will|may|has|have|under|over|via|all|one|\w+n't|password",
    re.I,
)
_PREDICATE = re.compile(
    r"wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|(?:in)?secure|safe|long|short|different|fine|okay|good|bad"
    r"|secret|stale|present|absent|mandatory|private|public|sent|kept|shown|given|lost|reset|gone|old|plaintext"
    r"|(?:[a-z]+\d{0,3}-)?(?:[a-z]{2,11}ed|[a-z]{2,6}ing|[a-z]{2,9}(?:ly|ble|ive))",
    re.I,
)
_CLAUSE_END = re.compile(r"""[.,!?;]?["'`)]?[ \t]*(?:$|#)|[.,!?;] | (?:and|but|so|btw|please|if|-|—) | \(""")
_LONG_TAIL = re.compile(r"[\w+/=.-]*")
_PAIR = re.compile(r"(?: (?:are|is)|:)? `?[\w.@-]{2,60}`?(?: ?/ ?|:)`?(\S{6,200}?)`?[.,]?(?:\s|$)")


def rules() -> Iterator[tuple[str, Rule]]:
    for kind, words in _WORDS.items():
        for word in words.split():
            for spelling in sorted({word, word.capitalize(), word.upper()}):
                yield spelling, partial(_named, kind)
    yield from (
        (word, partial(_named, "password")) for word in ("mot de passe", "Mot de passe", "passWord", "PassWord")
    )
    yield from ((word, partial(_named, "token")) for word in ("PAT", "_pat", "-pat"))
    yield from ((word, _pair) for word in ("credentials", "Credentials", "creds", "Creds", "login", "Login", "in with"))
    yield from ((words, _named_afterwards) for words in (" as the pass", " as pass", " is the pass", " is my pass"))


def _named(kind: str, text: str, start: int, end: int) -> Iterator[Span]:
    if not (mention := mentions.read(text, start, end)):
        return
    secret = _several_words(mention) if kind == "password" else ""
    if not secret and len(mention.value) >= 3 and _is_secret(kind, mention) and not _is_reference(mention):
        secret = mention.value
    if secret and not _is_harmless(mention):
        closes = mention.start + len(secret)
        tail = _LONG_TAIL.match(text, closes) if len(secret) >= 190 and not mention.quoted else None
        yield Span(mention.start, tail.end() if tail else closes, kind)


def _pair(text: str, _start: int, end: int) -> Iterator[Span]:
    """The second half of "login: sam / value"."""
    found = _PAIR.match(text, end)
    if found and values.is_made_up(value := found[1]) and not re.search(r"/|\.[a-z]{1,4}\b", value):
        yield from () if values.is_stand_in(value) else [Span(*found.span(1), "password")]


def _named_afterwards(text: str, start: int, _end: int) -> Iterator[Span]:
    """The value in "use value as the password"."""
    word = re.split(r"\s", text[max(0, start - 200) : start])[-1]
    value = word.strip("\"'`")
    if values.is_made_up(value) and not values.is_stand_in(value) and not values.opens_call(value):
        opens = start - len(word) + word.index(value)
        yield Span(opens, opens + len(value), "password")


def _is_harmless(mention: Mention) -> bool:
    is_urn = mention.sign == ":" and mention.before.endswith(":")
    name = (mention.before[-10:] + mention.name).lower()
    return bool(is_urn or _HARMLESS_NAME.search(name) or _HARMLESS_SUFFIX.search(mention.suffix))


def _is_reference(mention: Mention) -> bool:
    """Whether the value is a stand-in, a keyword, a type or an expression."""
    value = mention.value
    if values.is_stand_in(value) or values.is_keyword(value):
        return True
    if mention.quoted:
        return False
    if _TYPE.fullmatch(value) and mention.tie is Tie.ASSIGNMENT:
        return True
    if values.is_random(value.partition("(")[0]) and not _TYPE.match(value):
        return False
    if values.is_stand_in(mention.line.split(" ")[0]) or values.opens_call(mention.line):
        return True
    return values.is_identifier(value) and _is_variable(mention)


def _is_variable(mention: Mention) -> bool:
    """Whether a value that could be a variable is one here, by what it is called and what stands around it."""
    value = mention.value
    root, *attributes = re.split(r"\.|::|->", value.lstrip("&*!@$="))
    if attributes and (_NAMES_A_SECRET.search(attributes[-1]) or root in ("self", "this", "os", "var", "process")):
        return not value[-1].isdigit() or root.islower()
    if mention.tie is Tie.SETTING:
        return False
    if attributes and root[0].islower() and not value[-1].isdigit():
        return True
    if mention.tie is not Tie.ASSIGNMENT:
        return False
    if re.search(r"\d", value) and not (attributes and root.islower()):
        return value.islower() and re.search(r"(?:pass(?:word)?|token|key)\d$", value) is not None
    is_in_code = re.match(r"[,;)]|\s*\}| (?:[-+*/|&?=]{1,2}|or|if|as) ", mention.after) or re.search(
        r"(?:\b(?:const|let|var|val|final|String|string) |[$@(]|\w, )$", mention.before
    )
    is_called_so = _NAMES_A_SECRET.search(value) and re.match(r"[&*!@$=]|[a-z_]+[_A-Z]", value) and "=" in mention.sign
    is_own = mention.name.startswith(("self.", "this.")) or mention.name.lower().endswith(value.lower())
    return bool(is_in_code or is_called_so or is_own)


def _is_secret(kind: str, mention: Mention) -> bool:
    name = mention.name.lower()
    if mention.suffix:
        is_tied = mention.tie in (Tie.SETTING, Tie.ASSIGNMENT) and kind != "key"
        is_password = kind == "password" and values.is_made_up(mention.value) and not name.endswith("pass")
        return is_tied and (is_password or _is_random_literal(mention))
    # Most things called by these words are not secret, so there the value alone must show it.
    is_vague = name == "auth" or name.endswith(("pat", "salt", "pepper"))
    if is_vague and not (mention.name.isupper() and mention.tie is Tie.SETTING and name != "auth"):
        return _is_random_literal(mention) or (mention.name.endswith("PAT") and _is_one_code(mention.value))
    if kind == "key" and not _SECRET_KEY.search((mention.before[-16:] + name)[-16:].lower()):
        return _is_random_literal(mention)
    return _is_password(mention) if kind == "password" else _is_token(mention)


def _is_one_code(value: str) -> bool:
    return values.is_mixed(value) and re.fullmatch(r"[\w.-]{12,}", value) is not None


def _is_random_literal(mention: Mention) -> bool:
    value, is_variable = mention.value, mention.name.isupper() and "_" in mention.name
    if mention.tie in (Tie.NEARNESS, Tie.ARGUMENT) or " " in value or len(value) < 12:
        return False
    if values.is_hash_or_uuid(value):
        return is_variable and not mention.suffix
    if is_variable and mention.tie is Tie.SETTING and re.search(r"\d[A-Za-z].*\d[A-Za-z]", value):
        return True
    return values.is_random(value) and (mention.name.isupper() or not re.search(r"[:.]|/.*[_-]|[_-].*/", value))


def _is_password(mention: Mention) -> bool:
    value, tie = mention.value, mention.tie
    if mention.name.lower() in ("pass", "pw") and tie is not Tie.SETTING and not _is_about_a_login(mention):
        return tie is Tie.ASSIGNMENT and mention.name != "PASS" and value[0].isalpha() and values.is_mixed(value)
    if mention.quoted and " " in value and re.search(r"(?i)password|^[ ,+)]|[:.] ?$", value):
        return False
    if tie is Tie.SETTING or (mention.quoted and (tie in (Tie.ASSIGNMENT, Tie.SENTENCE) or _is_given(mention))):
        return True
    if tie is Tie.NEARNESS and _is_announced(mention):
        return not _PREDICATE.fullmatch(value) and _CLAUSE_END.match(mention.after) is not None
    if tie in (Tie.NEARNESS, Tie.ARGUMENT):
        return values.is_made_up(value.replace(" ", "")) and not (tie is Tie.ARGUMENT and " " in value)
    if not re.fullmatch(r"(?:[^\W\d]|[/'-])+", value):
        return len(value) >= 4 and re.search(r"\w", value) is not None
    return len(value) >= 4 and _is_plain_word_password(mention)


def _is_about_a_login(mention: Mention) -> bool:
    """Whether a bare "pass" or "pw" stands for a password, as it does after a user's name or a determiner."""
    if mention.tie is Tie.ASSIGNMENT:
        follows_user = mention.name != "PASS" and "user" in mention.before.lower() and len(mention.value) >= 6
        return follows_user or mention.name.lower() == "pw"
    return mention.name.lower() == "pw" or (mention.tie is Tie.SENTENCE and values.is_made_up(mention.value))


def _is_announced(mention: Mention) -> bool:
    """Whether a long plain word follows "set the password to" or "as sam with password"."""
    lead = (
        r"\b(?:chang|set|updat)\w* (?:\w+ ){0,3}$"
        if mention.sign == " to "
        else r"(?:as|user\w*) \S+ (?:with|and) (?:the )?$"
    )
    return re.fullmatch(r"[a-z-]{10,}", mention.value) is not None and re.search(lead, mention.before) is not None


def _is_given(mention: Mention) -> bool:
    """Whether a string beside the name is its value, and not the next name in a list."""
    sign = mention.sign
    if mention.tie is Tie.NEARNESS:
        return (
            sign in (" ", " to ") and " " not in mention.value and not mention.line.startswith("`", len(mention.value))
        )
    if sign.rstrip().endswith(("==", "!=")):
        return mention.value.isalpha() and len(mention.value) >= 8
    if "," not in sign or "default" in sign:
        return sign != "(" or re.search(r"(?i)(?:^|\.|set_?|with_?)pass(?:word|phrase)$", mention.name) is not None
    return (
        re.search(r"(?i)(?:env|get|set|put|fill|type|define|fetch|config)\w*\(\\?[\"']#?$", mention.before) is not None
    )


def _is_plain_word_password(mention: Mention) -> bool:
    value = mention.value
    if _GRAMMAR.fullmatch(value):
        return False
    if mention.sign == "=" or (mention.opens_line and re.match(r"\s*(?:$|#)", mention.after)):
        return mention.tie is Tie.ASSIGNMENT or not _PREDICATE.fullmatch(value)
    if _PREDICATE.fullmatch(value):
        return False
    return value.count("-") > 1 or len(value) >= 14 or _CLAUSE_END.match(mention.after) is not None


def _several_words(mention: Mention) -> str:
    """A password of several words with no quotes, up to the end of its clause or line."""
    is_line = mention.tie in (Tie.ASSIGNMENT, Tie.SETTING) and mention.opens_line and mention.sign.strip() in ":="
    if (
        mention.quoted
        or mention.suffix
        or mention.name.lower() == "pass"
        or not (is_line or mention.tie is Tie.SENTENCE)
    ):
        return ""
    ending = _CLAUSE_END.search(mention.line)
    phrase = mention.line[: ending.start()] if ending else ""
    words = phrase.split(" ")
    if not 2 <= len(words) <= 12 or not all(re.fullmatch(r"[^\W_]+[!']?\w*", word) for word in words):
        return ""
    grammar = sum(_GRAMMAR.fullmatch(word) is not None for word in words)
    states = [bool(_PREDICATE.fullmatch(word) or values.is_keyword(word)) for word in words]
    if mention.tie is Tie.SENTENCE and re.search(r"(?i)\b(?:my|our) (?:\w+ ){0,2}$", mention.before):
        opens_a_description = (_GRAMMAR.fullmatch(words[0]) and words[0].lower() not in ("the", "my")) or states[0]
        if not opens_a_description and grammar * 2 < len(words) and not values.is_made_up(words[0]):
            return phrase
    # `PGPASSWORD=value make test` sets a variable for one command.
    fewest = 4 if mention.sign == "=" and "phrase" not in mention.name.lower() else 3 if any(states) else 2
    is_code = mention.sign.strip() == "=" and values.is_keyword(words[0])
    is_phrase = not grammar and not is_code and len(words) >= fewest and sum(states) <= 1
    return phrase if is_phrase and not values.is_made_up(words[0]) else ""


def _is_token(mention: Mention) -> bool:
    name, value = mention.name, mention.value
    is_named = name.isupper() or "_" in name
    if len(value) < 6 or (" " in value and mention.tie is not Tie.SETTING and "secret" not in name.lower()):
        return False
    if mention.tie is Tie.NEARNESS or (mention.tie is Tie.ARGUMENT and not (is_named and _is_given(mention))):
        is_code = value.isalnum() and (is_named or mention.quoted or len(re.findall(r"\d+", value)) > 1)
        is_odd = values.is_random(value) or is_code
        return len(value) >= 12 and values.is_mixed(value) and not values.is_hash_or_uuid(value) and is_odd
    if value.isdigit():
        return len(value) >= 12
    if mention.tie is Tie.SETTING:
        return bool(mention.sign.strip()) or is_named or name.startswith("-") or values.is_made_up(value)
    if values.is_made_up(value):
        return not re.search(r"=%[svq]", value)
    if mention.quoted:
        shortest = 16 if name.lower() in ("token", "credentials") or mention.tie is Tie.ARGUMENT else 8
        return (
            mention.tie is not Tie.SENTENCE and len(value) >= shortest and not re.search(r" .*[.:]$|^[A-Z]\w+ ", value)
        )
    if mention.tie is Tie.SENTENCE:
        return len(value) >= 24 and value.isalpha()
    ends_line = re.match(r"\s*(?:$|#)", mention.after) and (mention.opens_line or value.islower())
    return (
        len(value) >= 12 and re.fullmatch(r"[A-Za-z-]+", value) is not None and bool(mention.sign == "=" or ends_line)
    )
