"""Secrets that are known by their place in a URL, a header, a command, a call or a file's line."""

import re
from collections.abc import Iterator
from functools import partial

from dreaming.redaction.values import Rule, Span, is_keyword, is_made_up, is_stand_in

_QUOTED = r"""(?:\\"([^"\n]{1,200}?)\\"|"((?:[^"\\\n]|\\.){1,200})"|'([^'\n]{1,200})')"""
_WORD = r"""((?:(?!\\n)[^\s"'`]){1,200})"""
_ARGUMENT = rf"(?:{_QUOTED}|(?!--?[A-Za-z-]+(?:[\s=]|$)|[|<>&;\\]+\s){_WORD})"
_SAME_COMMAND = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\\\r?\n|[^\n|;&"'`]){0,240}?"""
_USER = r"""[^\s:"'%/,]{1,100}"""
_OTHER_ARGUMENT = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,60}),\s{0,20}"""


def _after_user(sign: str) -> str:
    return rf"""(?:"{_USER}{sign}([^"\n]{{1,200}})"|'{_USER}{sign}([^'\n]{{1,200}})'|{_USER}{sign}{_ARGUMENT})"""


# Programs, and how each is given a password. One that has a flag with a telling name needs no row.
_COMMANDS = (
    ("curl ", rf"(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_after_user(':')}"),
    ("http |https |xh ", rf"(?:-a|--auth)[ =]{_after_user(':')}"),
    ("mysql|mariadb|7z |7za |rar ", rf"-p{_ARGUMENT}"),
    ("sshpass", rf"(?<=sshpass )-p ?{_ARGUMENT}"),
    (" login |twine |cqlsh|cypher-shell|rabbitmqadmin|-keychain", rf"-p {_ARGUMENT}"),
    ("mongo |mongosh|mongodump|mongorestore|mongoexport|mongoimport", rf"-p (?![\d.:]+\s){_ARGUMENT}"),
    ("sqlcmd|SQLCMD|bcp |osql |isql |tsql |mosquitto_|ipmitool|zip |security import", rf"-P ?{_ARGUMENT}"),
    ("redis-cli|valkey-cli|redis-benchmark", rf"(?:-a|(?i:auth)) {_ARGUMENT}"),
    ("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|security add-", rf"-w {_ARGUMENT}"),
    ("ssh-keygen", rf"-[NP] {_ARGUMENT}"),
    ("openssl ", rf"(?:-k |[\"']?pass:){_ARGUMENT}"),
    ("smbclient|rpcclient", rf"(?:-U ?|--user=){_after_user('%')}"),
    ("lftp ", rf"-u {_after_user(',')}"),
    ("freerdp", rf"/p:{_ARGUMENT}"),
    ("sqlplus|expdp |impdp ", rf"\w{{1,40}}/(?:{_QUOTED}|([^\s\"']{{1,200}})(?=@[\w/])|([^\s\"'@]{{1,200}}+)(?!@))"),
    ("htpasswd|mosquitto_passwd", rf"-[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}}(?: [\w./-]{{1,100}}){{1,3}} {_ARGUMENT}"),
    ("rabbitmqctl", rf"(?:add_user|change_password|authenticate_user) \S{{1,60}} {_ARGUMENT}"),
    ("mysqladmin", rf"password {_ARGUMENT}"),
    ("net user", rf"(?<=net user )\S{{1,60}} (?!/){_ARGUMENT}(?= /|\r?\n|$)"),
    ("sudo -S|chpasswd|-stdin|--with-token", rf"<<< ?{_ARGUMENT}"),
    ("ConvertTo-SecureString", rf"(?:{_QUOTED}|{_WORD}(?= -AsPlainText))"),
)
_READS_A_SECRET = (
    r"(?:sudo(?: -\w+)* -[a-z]?S|(?:sudo )?(?:passwd|smbpasswd|kinit|su|cryptsetup)\b|[^\n|;]{0,160}?"
    r"(?:password-stdin|--with-token|--passphrase-fd|secrets? (?:create|put|versions add)))"
)
# The kind, the triggers, and what follows a trigger, with the secret in a group.
_PLACES = (
    (
        "password",
        "://",
        r"""[^\s:/?#\[\]"'<>]{0,100}:(?!\d{1,5}(?:[/?,][\w./?=&%,:-]*@|/))((?:(?!://)[^\s"]){1,200})@"""
        r"""(?=(?:[\w.-]{1,200}|\[[\w:]+\]|[$<{][^\s@]{1,80})(?:[\s/"',:?;`)>\\]|$))""",
    ),
    ("token", "://", r"(?<!ssh://)((?=[A-Za-z_-]{0,40}\d)[\w-]{24,200})(?::|:x-oauth-basic)?@"),
    ("password", "oracle:thin:|oracle:oci:", r"\w{1,40}/(\S{1,200})@"),
    ("token", "Bearer |bearer |BEARER ", r" {0,4}((?=[A-Za-z._~+/-]{0,60}\d|[A-Za-z]{24})[\w.~+/-]{8,}=*)(?<!\.)"),
    (
        "token",
        "Authorization|authorization|AUTHORIZATION",
        r"""[\\"'\]]{0,3} ?[:=,]? ?[\\"']{0,2}(?<!n )(?i:basic|bearer|token|bot|apikey) ([\w.~+/-]{6,}=*)""",
    ),
    ("token", "Authorization: |authorization: ", r"(?:\w{2,20} )?((?=[A-Za-z_-]{0,40}\d)[\w.~+/-]{20,}=*)"),
    ("cookie", "Cookie: |cookie: ", r"""([\w.-]{1,60}=[^\s;"']{8}[^\n"'\\]{0,4000})"""),
    (
        "cookie",
        "--cookie |_session=|SESSID=|SESSIONID=|sessionid=",
        r"""["']?(?:\w{1,40}=)?((?=\D{0,20}\d)[\w%.-]{24,})""",
    ),
    ("token", "&sig=|?sig=|-Signature=", r"([\w%+/=-]{20,})"),
    ("token", ".atlasv1.", r"([\w=-]{60,})"),
    ("token", "Q~", r"(?<=\dQ~)([\w~.-]{31,34})"),
    ("telegram-token", ":AA", r"(?<=\d:AA)([\w-]{32,})"),
    ("webhook-url", "hooks.slack.com/", r"(?:services|workflows|triggers)/([\w+/]{20,})"),
    ("webhook-url", "/api/webhooks/", r"\d{10,25}/([\w-]{30,})"),
    ("webhook-url", "/webhookb2/", r"([\w@/-]{70,})"),
    (
        "aws-key",
        "AKIA|ASIA",
        r"[A-Z0-9]{16}[^/+]{0,60}?[\s,:\"'`]((?![0-9a-f]{40})[A-Za-z0-9+][A-Za-z0-9/+]{39})(?![\w/+])",
    ),
    (
        "password",
        "IDENTIFIED |identified ",
        rf"(?i:with \w{{1,40}} )?(?i:by) (?:{_QUOTED}|(?<=BY )([^\s;'\"]{{1,200}}))",
    ),
    ("password", "PASSWORD FOR ", rf"\S{{1,100}} = {_QUOTED}"),
    ("password", "echo |printf ", rf"(?:-[ne] |['\"]?%s(?:\\n)?['\"]? )?{_ARGUMENT} ?\| ?{_READS_A_SECRET}"),
    ("password", "echo |printf ", rf"(?:-[ne] )?{_after_user(':')} ?\| ?(?:sudo )?chpasswd"),
    ("password", "> AUTH |> auth ", rf"(?:\w{{1,40}} )?{_ARGUMENT}(?=\r?\n|$)"),
    (
        "password",
        "auth=(|auth = (|Auth(|basic_auth(|.auth(|login(|Login(|authenticate(|Credential(|Credentials(",
        rf"\s{{0,20}}{_OTHER_ARGUMENT}{_QUOTED}\s{{0,20}}\)",
    ),
    ("password", "getConnection(|new PDO(|mysqli(|mysqli_connect(", rf"\s{{0,20}}(?:{_OTHER_ARGUMENT}){{2}}{_QUOTED}"),
    *(("password", programs, rf"{_SAME_COMMAND}(?<=\s){flag}") for programs, flag in _COMMANDS),
)
# The triggers, and a pattern for the line that holds one.
_LINES = (
    ("@tcp(|@unix(", r"""(?:^|[\s"'`=(])[\w.-]{1,60}:(?!//)(\S{1,200})@(?:tcp|unix)\("""),
    (":5432|:3306|:6379|:27017", r"""(?:^|[\s"'`=(])[\w.-]{1,60}:(?!//)(\S{1,200})@[\w.-]{1,100}:\d{4,5}\b"""),
    # A line of .pgpass, which is host:port:database:user:password.
    (
        "432:|433:|434:|439:|543:|:*:",
        r"""(?:^|[\s→]|\\n|(?P<quote>["']))(?:\*|[\w.-]{1,100}):(?:\*|\d{4,5}):(?:\*|[A-Za-z_][\w-]{0,60})"""
        r""":(?:\*|[A-Za-z_][\w.@-]{0,60}):(?(quote)(\S{1,200}?)(?P=quote)(?!\w)|(\S{1,200})(?=\s*$| >))""",
    ),
)
_REACH = 300
_PASSWORD_COLUMN = re.compile(r"(?i)[ \"*]*(?:\w+[ _])?password[ \"*]*")


def rules() -> Iterator[tuple[str, Rule]]:
    for kind, triggers, pattern in _PLACES:
        yield from ((trigger, partial(_following, kind, pattern)) for trigger in triggers.split("|"))
    for triggers, pattern in _LINES:
        yield from ((trigger, partial(_on_the_line, pattern)) for trigger in triggers.split("|"))
    yield from ((heading, _column) for heading in ("password", "Password", "PASSWORD"))


def _following(kind: str, pattern: str, text: str, _start: int, end: int) -> Iterator[Span]:
    if found := re.compile(pattern).match(text, end):
        yield from _secret(kind, found)


def _on_the_line(pattern: str, text: str, start: int, end: int) -> Iterator[Span]:
    opens, closes = _line(text, start, end)
    for found in re.compile(pattern, re.M).finditer(text, opens, closes):
        yield from _secret("password", found)


def _line(text: str, start: int, end: int) -> tuple[int, int]:
    """Where the line around a trigger starts and ends, within reach."""
    floor, closes = max(0, start - _REACH), text.find("\n", end, end + _REACH)
    return max(floor, text.rfind("\n", floor, start) + 1), closes if closes >= 0 else min(len(text), end + _REACH)


def _secret(kind: str, found: re.Match[str]) -> Iterator[Span]:
    group = found.lastindex or 0
    if not is_stand_in(found[group]) and not is_keyword(found[group]):
        yield Span(*found.span(group), kind)


def _column(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells under a heading "password", in a Markdown table, a query's result or CSV."""
    if not (beside := re.compile(r"[ \"*]{0,40}([|,\t\r\n])").match(text, end)):
        return
    opens, closes = _line(text, start, end)
    separator = beside[1] if beside[1] in "|,\t" else text[opens:start].rstrip(' "')[-1:]
    if separator not in ("|", ",", "\t") or not re.fullmatch(r"[\w\s|,\"*-]+", heading := text[opens:closes]):
        return
    column, headings = text.count(separator, opens, start), heading.split(separator)
    if not _PASSWORD_COLUMN.fullmatch(headings[column].rstrip("\r")) or (separator == "," and ", " in heading):
        return
    for row in re.compile(r"\n([^\n]*)").finditer(text, closes):
        cells = row[1].split(separator)
        if re.fullmatch(r"[\s|:+-]+", row[1]):
            continue
        if len(cells) != len(headings) or _PASSWORD_COLUMN.fullmatch(cells[column]):
            return
        value = cells[column].strip(' \r"`')
        if (is_made_up(value) or re.fullmatch(r"[A-Za-z-]{12,}", value)) and not is_stand_in(value):
            at = text.index(value, row.start(1) + sum(len(cell) + 1 for cell in cells[:column]))
            yield Span(at, at + len(value), "password")
