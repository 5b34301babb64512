"""Reads what follows a telling name: how a value is tied to the name, and where that value ends."""

import re
import string
from enum import Enum, auto
from typing import NamedTuple


class Tie(Enum):
    SETTING = auto()
    """The value can only be data: an environment variable, a flag, an element, a default, a line of a config file."""
    ASSIGNMENT = auto()
    """`name = value` or `name: value`, which code has too."""
    ARGUMENT = auto()
    """A string that code passes or compares along with the name."""
    SENTENCE = auto()
    NEARNESS = auto()


class Mention(NamedTuple):
    before: str
    """The text that leads up to the name."""
    name: str
    suffix: str
    """The rest of a name that goes on after its telling word, such as "_ADMIN" or "_file"."""
    tie: Tie
    sign: str
    start: int
    value: str
    quoted: bool
    line: str
    """The line from the value on."""

    @property
    def after(self) -> str:
        return self.line[len(self.value) + self.quoted :]

    @property
    def opens_line(self) -> bool:
        """Whether only indentation, a list's mark or a line number stands before the name."""
        before = self.before.rstrip(" \t0123456789→|>*+#-")
        return not before or before.endswith(("\n", "\\n"))


_TIE = re.compile(
    r"""(?:[_-]?(?i:base|value|prod|production|staging|dev|test|live|old|new|b64|\d{1,2})
         |(?P<suffix>(?:_[A-Za-z0-9]{1,20}+){1,2}|[A-Z][a-z]{1,12}+))??
    (?: (?P<paired>
            (?: (?:\\?["']|</\w{1,12}>|(?=[,\r\n]|\\n)) [ ]?[,{]? (?:\s|\\n){0,60}+
                (?: [\\"]{0,2}(?i:type|description|sensitive)[\\"]{0,2}[ ]{0,20}[:=][ ]?
                    (?:"[^"\n]{0,99}"|[\w\\"]{1,40}+),?\s{0,60}+ ){0,3}
                (?:<string>|[\\"'<]{0,2}(?i:(?:parameter)?value|default)[\\"']{0,2}[ ]{0,12}[:=>][ ]{0,8})
              | ["']?(?:[ ]--[a-z-]{1,20}[ ][\w-]{1,40}){0,2}[ ](?:--value|--secret-string|--body|-b)[ =] )
          | (?:["'][^<>\n]{0,40})?>(?=[^<\s][^<\n]{0,200}</) | ><!\[CDATA\[ )
      | (?P<argument>
            (?: [\\"'\])]{0,3}[ ]?(?:\|\|=?|\?\?|\?:|\bor|[=!]==?|\|[ ]?default[ (]|(?<=\)[ ])\{)[ ]?
              | [\]"')]{0,4}\.(?:unwrap_or|orElse|fill|type|send_?[kK]eys|equals)\(
              | \( | \\?["'],[ ]?(?:default[=:][ ]?)? )
            (?=\\?["']) )
      | (?P<assigned>
            [\\"'`\]*]{0,3} (?:(?::[ ]&?[A-Za-z]{1,12}|[ ]string|\[\d{0,4}\])(?=[ ]=[ ]))? [ \t]{0,24}
            (?::=|\?=|=>|=(?![=~]+[ "'/])|:(?![:\r\n])|：) (?:\*\*(?=[ ]))? (?:[ ][|>]-?\r?\n)? [ \t]{0,24}+
          | -(?=\S{1,200}\}) )
      | (?P<said>
            (?:[ ](?:for|of|on|to)(?:[ ][^\s=:]{1,60}){1,5}?)?
            (?:[ ](?:is|was|are|ist|lautet|es|est|é|è|(?:will|should)[ ]be)(?:[ ](?:now|still|just|set[ ]to))?:?|'s)[ ]
          | [ ]?[是为は][ ]? )
      | (?P<beside>
            [ ](?:for|of|on|to)(?:[ ][^\s=:]{1,60}){1,5}?(?::|[ ]to)[ ] | [ ]\([\w ]{1,30}\):[ ]
          | [ ](?:to|->|→|-|–|—|\|)[ ] | [ ]\( | :\s{1,20} | ["']?[ \t]{1,24} ) )
    (?: \\"(?P<escaped>(?:[^"\\\n]|\\[^"]){1,500}+)\\" | [buN@]?"(?P<double>(?:[^"\\\n]|\\.){1,500}+)"(?!\w)
      | [buN]?'(?P<single>(?:[^'\\\n]|\\.|''){1,500}+)'(?!\w) | `(?P<ticked>[^`\n]{1,500}+)`(?!\w)
      | “(?P<curly>[^”\n]{1,500}+)”
      | (?!\\?["'`]{2}|["'`][\s,;)])["']?
        (?P<bare>(?:(?!\\[nr](?:["\\#]|\w+[=:]|\s|$)|\[REDACTED:)[!-~¡-ӿ€]){1,200}+) )""",
    re.X,
)
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_SHORT_WORD = re.compile(r"\W*[A-Za-z]{0,9}\W*")
_DIRECTIVE = re.compile(
    r"(?:\b(?:ENV|ARG|setx|[sS]et[eE]nv|define|set(?: -\w+)*|login \S+)|\bconfig(?: --\w+)?) +[\"']?$"
)
_NEXT_FIELD = re.compile(r"[;&,](?=[A-Za-z][\w -]{1,40}=)")


def read(text: str, start: int, end: int) -> Mention | None:
    """The value that is tied to the telling word between `start` and `end`, if there is one."""
    if not (found := _TIE.match(text, end)):
        return None
    before = text[max(0, start - 120) : start]
    qualifier = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    if found["beside"] and not qualifier and found["bare"] and _SHORT_WORD.fullmatch(found["bare"]):
        return None  # Ordinary prose, which is most of what comes here.
    if before.endswith(f"\\{qualifier}") and qualifier[:1] in ("n", "t"):
        qualifier = qualifier[1:]
    before, name = before[: len(before) - len(qualifier)], qualifier + text[start:end]
    link = next(group for group in ("paired", "argument", "assigned", "said", "beside") if found[group])
    group = found.lastgroup or "bare"
    opens = found.start(group)
    line = text[opens : opens + 600].partition("\n")[0].rstrip()
    mention = Mention(
        before, name, found["suffix"] or "", Tie.NEARNESS, found[link], opens, found[group], group != "bare", line
    )
    if before.endswith("${") and link == "assigned":
        return _default(mention)
    if mention.sign == "-":
        return None
    mention = mention._replace(tie=_tie(link, mention))
    return mention if mention.quoted else mention._replace(value=_trimmed(mention))


def _default(mention: Mention) -> Mention | None:
    """The default in `${NAME:-value}`, or in Spring's `${name:value}`."""
    if mention.quoted:
        return mention._replace(tie=Tie.SETTING)
    dash = "-?" if mention.sign == ":" else ""
    found = re.match(rf"""{dash}((?:(?!\$\{{)[^\s"'])*|[^{{}}]*)\}}""", mention.line)
    if not found or (mention.sign == ":" and re.match(r"[?+]|-?\d+:\d", mention.line)):
        return None
    return mention._replace(tie=Tie.SETTING, start=mention.start + found.start(1), value=found[1], line=found[1])


def _tie(link: str, mention: Mention) -> Tie:
    name, sign = mention.name, mention.sign
    if sign.startswith(("'", '"')) and sign.endswith(">") and not re.search("(?:name|key)=.$", mention.before):
        return Tie.NEARNESS
    if link == "paired" and (mention.quoted or not mention.line.endswith(",")):
        return Tie.SETTING
    if link == "assigned":
        is_data = name.isupper() or name.startswith("-") or mention.before.endswith((";", "?", "&"))
        is_label = (name.isupper() and "_" in name) or name.lower().startswith("x-")
        if (sign == "=" and is_data) or (sign.strip() == ":" and is_label):
            return Tie.SETTING
        return Tie.ASSIGNMENT
    if link == "beside" and not sign.strip(" \t\"'") and _is_directive(mention):
        return Tie.SETTING
    return {"paired": Tie.ASSIGNMENT, "argument": Tie.ARGUMENT, "said": Tie.SENTENCE}.get(link, Tie.NEARNESS)


def _is_directive(mention: Mention) -> bool:
    """Whether a space alone sets the value, as after a flag, in a Dockerfile, in .netrc or in redis.conf."""
    ends_command = re.match(r"\s*$| +(?:[-\\|&>#]|\S*[/.:=@]\w)|[`\"']", mention.after) is not None
    if re.match(r"--?[A-Za-z]", mention.name):
        is_flag = re.fullmatch(r"--?[a-z-]+(?:=.*)?|[|\\&>]+", mention.value)
        return not is_flag and (mention.quoted or ends_command or len(mention.value) >= 12)
    if not ends_command:
        return False
    opens = mention.name.islower() and (mention.opens_line or re.search(r"machine \S+ login \S+ $", mention.before))
    is_long = len(mention.value) >= 10 and not re.fullmatch(r"[a-z]+[.,:]", mention.value)
    is_named = mention.quoted or not mention.name.isalpha() or mention.name.isupper()
    return bool((is_named and _DIRECTIVE.search(mention.before[-30:])) or (opens and is_long))


def _trimmed(mention: Mention) -> str:
    """A value with no quotes of its own, less what belongs to the text around it."""
    if (value := mention.value).isalnum():
        return value
    value = re.split(r"</\w+>|\]\]>", value)[0]
    if (quote := mention.before[-1:]) in ("'", '"', "`") and quote not in mention.sign:
        value = re.split(rf"\\?{quote}(?!\w)", value)[0]
    if mention.sign == "=" and not (mention.name.isupper() and mention.before[-1:] not in (";", "?", "&")):
        field = _NEXT_FIELD.search(mention.line, 1, len(value) + 40)
        is_listed = mention.before[-1:] in (";", "?", "&", ",", "'", '"') or not mention.opens_line
        value = value[: field.start()] if field and is_listed else value
    if mention.before.endswith(("(", ", ")) and (argument := re.match(r"[A-Za-z_.]+(?=\)\.|,)", value)):
        return argument[0]
    value = re.split(r"""\\?["'],\\?["']""", value)[0]
    return value.rstrip(",.:;)?\"'`" if mention.tie is Tie.SENTENCE else ",.:;)]}>\"'`\\") or value
