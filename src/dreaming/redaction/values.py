"""What a value looks like: a reference to a secret, a piece of code, or something that was made up."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

PLACEHOLDER = "[REDACTED:"


class Span(NamedTuple):
    start: int
    end: int
    kind: str


Rule = Callable[[str, int, int], Iterable[Span]]
"""Given a text and where a trigger word starts and ends in it, the secrets that it points to."""

_VARIABLE = r"(?:[A-Z_][A-Z0-9_]*|_?[a-z]+(?:_[a-z0-9]+|[A-Z][a-z]+)*\d?|(?:[A-Z][a-z]+)+|\d)"
_STAND_IN = re.compile(
    rf"""\\?\$\{{(?:\{{|[\w.!\#\[\] ]+(?:\}}|$|:[-=?+]|[:/%\#-].*\}}))|\\?\$\((?:\(|[\w./<~-]+(?:\)|[ ]|$))
    |\\?\${_VARIABLE}(?:$|\$|(?:\.|->)[A-Za-z_]+$|\[)|\$env:
    |\{{\{{[ .\w-]|<%|[fr]["']|\{{[a-z_][\w.!()\[\]]*\}}(?:[\\"'.,:]|$)
    |[\#%]\{{[\w .()\[\]'"@:-]+\}}
    |(?:\{{[\w .()\[\]'"-]*\}}|<[\w .:/|'-]+>?(?<![0-9A-Z][a-z])|<[\w .:/|'-]+>|%[svq]|%\(\w+\)s|%\w+%|\[[\w .-]*\]
       |[*xX.…•_-]+|(?i:redacted|placeholder|pass(?:word)?|pwd|token|secret)|[A-Z]+(?:_[A-Z]+)+)$
    |(?i:your[_ -]|my[_-](?:token|api|key))|.{{0,12}}(?:\.\.\.|…|\*\*\*)|!(?:vault|secret|Ref|Sub|GetAtt)$|ENC[\[(]
    |arn:aws|\[REDACTED""",
    re.X,
)
_LOCATION = re.compile(
    r"(?:(?:~|\.{1,2})/|[A-Z]:[/\\]|/Users/)[\w./\\ ${}-]*$|[a-z]{2,12}://|/[a-z.][a-z0-9_.-]*(?:/[\w.${}-]*)*$"
    r"|[\w./-]+\.(?:pem|key|json|txt|go|py|[jt]s|md|ya?ml|env)(?::\d+)*$|\$\{?\w+\}?/[\w./-]+$"
)
_KEYWORD = re.compile(
    r"true|false|null|none|nil|undefined|yes|off|str|string|text|bytes|u?int(?:32|64)?|bool|boolean|any|number|object"
    r"|secretstr|varchar|optional|required|empty|blank|unset|set|missing|hidden|unknown|enabled|disabled|await|new"
    r"|read|write|inherit|include|omit|same-origin|base64|sha256|sha512|argon2(?:id)?|bcrypt|oauth2?|utf-?8|#[0-9a-f]{6}",
    re.I,
)
_NAME = r"[A-Za-z_]{1,60}+(?:\d{1,5}(?:[A-Z]?[a-z_]{2,30}+){0,4})?[?!]?"
_CHAIN = rf"[&*!@$=]{{0,2}}{_NAME}(?:(?:\.|::|->){_NAME}){{0,9}}"
_WORDLIKE = (
    r"\W{0,2}(?:[A-Za-z_][a-z_]{2}|[a-z]{1,2}\d{0,2}[a-z]*[.(\[]|[A-Za-z]{1,3}\d*[A-Z][a-z]{2}|[A-Z_]{2,}[a-z]*[.(\[])"
)
_INSIDE = r"""(?:[\w.$&*:=,/ -]|\+\+| \+ |"[^"\n]*"|'[^'\n]*')"""
_CALL = re.compile(
    rf"""(?:(?={_WORDLIKE}){_CHAIN})?(?:(?:[(\[{{]|<(?=[A-Za-z]+[>,])){_INSIDE}*+){{1,4}}
    (?:[)\]}}>](?:[)\]}}>]*+(?:$|[,;?!]?\s|[,;?!]$|\.[A-Za-z_]{{2}}|[(\[])|[a-z]{{3,8}}[({{])|(?<=[(\[{{,])\s*$|(?<=\s)\S)""",
    re.X,
)
_REFERENCE = re.compile(_CHAIN)
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


def is_stand_in(value: str) -> bool:
    """Whether the value is a variable, a template slot, a masked example or a path: it says where a secret is."""
    return bool(_STAND_IN.match(value) or _LOCATION.match(value))


def is_keyword(value: str) -> bool:
    return _KEYWORD.fullmatch(value) is not None


def opens_call(line: str) -> bool:
    """Whether the line starts with a call, a subscript or a bracketed expression."""
    return _CALL.match(line) is not None


def is_identifier(value: str) -> bool:
    """Whether the value could be a variable or an attribute in a program."""
    return _REFERENCE.fullmatch(value) is not None


def is_hash_or_uuid(value: str) -> bool:
    return _HASH_OR_UUID.fullmatch(value) is not None


def is_random(value: str) -> bool:
    """Names change between letters and digits or cases now and then; generated strings do it all along."""
    runs = re.findall(r"[A-Za-z0-9+/]{16,}", value)
    return any(len(re.findall(r"\d+|[a-z][A-Z]{2}", run)) >= 3 for run in runs)


def is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and " " not in value


def is_made_up(value: str) -> bool:
    """Whether the value is no word, name or number: its letters mix with digits or signs, or change case at random."""
    odd = re.search(r"[A-Za-z].*[!@#$%^&*+=~?|].|[!#%^+~].*[A-Za-z]|[a-z][A-Z]{2}|[({\[<].*[A-Za-z].*[_.,;:-]", value)
    return len(value) >= 6 and " " not in value and (is_mixed(value) or odd is not None)
