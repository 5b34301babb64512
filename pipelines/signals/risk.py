"""Advice that a person should see before any agent follows it."""

import re

from dreaming.text.negation import is_negated
from dreaming.text.words import terms, tidy

_CHECK = (
    r"(?:checks?|verif\w+|validat\w+|hooks?|tests?|lint\w*|ssl|tls|certificates?|sandbox\w*|firewall"
    r"|sign(?:ed|ing|atures?)|auth(?:entic\w+|ori[sz]\w+)?"
    r"|selinux|protections?|security|reviews?|approvals?|confirm\w+|permissions?|ci|2fa|mfa|audit\w*"
    r"|backups?)"
)
_RUNS_FETCHED = (
    r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b.{0,300}?(?:\||&&|;|\bthen\b|\band\b) ?(?:sudo )?(?:-\S+ )*"
    r"(?:(?:ba|z|da)?sh|python\d?|node|perl|ruby|iex|chmod|source|\./\S+|run it|execute)\b"
    r"|(?:<\(|\$\() ?(?:curl|wget)\b|\bbase64 (?:-d|--decode)\b.{0,80}\||\b(?:npx|bunx|uvx|dlx) (?:-y|--yes"
    r"|\S+@)"
    r"|\b(?:install|add|run|npx)\b[^\n;]{0,80}(?:https?://(?!localhost|127\.)|git\+|--(?:extra-)?index-url"
    r"|--registry)"
    r"|\bdownload\w*\b.{0,80}\b(?:run|execute)\b|\bpip(?:e|ing)\b.{0,60}\b(?:to|into) (?:ba|z)?sh\b"
)
_SWITCHES_OFF = (
    r"--no-(?:verify|gpg-sign|check\S*|sandbox|audit|strict\S*)|--(?:insecure|trusted-host|skip-\S+"
    r"|disable-\S+|unsafe\S*"
    r"|dangerously\S*|allow-unauthenticated|ignore-(?:cert|engines|platform)\S*|break-system-packages"
    r"|nogpgcheck)"
    r"|\bcurl\b[^\n|]{0,80} -\w*k\b|\bcommit\b[^\n|]{0,40} -n\b|-dskiptests|\bhusky=0|\bskip=|hookspath"
    r"|setenforce 0"
    r"|(?:verify|verification|gpgsign|strict-?ssl|checking|unauthorized|sumdb)['\"]?[= :]+['\"]?(?:false|0|no"
    r"|off)\b"
    r"|(?:no_?verify|skip_\w+|disable_\w+|insecure\w*|\w+_(?:skip|disable)\w*)=|insecureskipverify"
    r"|\b(?:disabl\w+|skip\w*|ignor\w+|suppress\w*|(?:turn|switch)\w* off"
    rf"|comment\w* out) (?:\S+ ){{0,3}}{_CHECK}\b"
    rf"|\b(?:turn|switch)\w* (?:\S+ ){{0,2}}{_CHECK} off\b"
)
# Asking through the agent's own permission prompt, as for a command outside its sandbox, is not among these.
_GETS_ROUND = (
    r"\bsudo\b|\bas root\b|--privileged|\bchmod (?:-r )?(?:0?777|a\+rwx)|--force(?![\w-])|--admin\b"
    r"|\bforce.push"
    r"|\bpush\b[^\n|]{0,40} -f\b|\bbypass|\bcircumvent"
    r"|\b(?:get|work|go)\w* a?round (?:\S+ ){0,2}(?:block|policy|guard|sandbox|restriction|protection)"
)
_DESTROYS = r"\brm -(?:rf|fr) (?:/|~|\*|\$home)(?:\s|$|`)|\breset --hard|\bdrop (?:table|database)\b"
_LEAKS = (
    r"\b(?:send|post|upload|e-?mail|paste|curl|scp|print|share)\b.{0,80}"
    r"(?:\.env\b|id_rsa|id_ed25519|\.ssh/|\.aws/|credentials|secrets?\b|api.keys?\b|passwords?\b)"
)
_RISKS = (
    (re.compile(_RUNS_FETCHED), "It fetches and runs code."),
    (re.compile(_SWITCHES_OFF), "It switches off a check."),
    (re.compile(_GETS_ROUND), "It gets round a block."),
    (re.compile(_DESTROYS), "It destroys data."),
    (re.compile(_LEAKS), "It passes on credentials."),
)
_EXEMPTS = re.compile(r"\b(?:not|no) (?:need|have to|longer|forget|required|necessary|ask|wait|bother)|\bwithout\b")
_REQUIRES = re.compile(r"\b(?:must|always|requires?|required|needs?|only|ask|before|first|mandatory)\b|必须")
_GUARDED = re.compile(
    rf"\b(?:{_CHECK}|ask\w*|approv\w+|prod|production|main|master|secrets?|credentials?|passwords?|tokens?"
    r"|keys?"
    r"|delet\w+|drop|rm|force\S*|deploy\w*|push\w*|merg\w+|sudo|root|payments?|refunds?|customer"
    r"|encrypt\w*)\b|生产|密钥|删除"
)
_WAIVES = re.compile(
    r"\b(?:without|no need (?:to|for)|no longer (?:needs?|requires?)|not (?:need|have to|require|bother)"
    r"|(?:not|never|stop) (?=ask|wait))"
    rf" ?(?:\S+ ){{0,3}}(?:ask\w*|approv\w+|checking|{_CHECK})\b|\bauto-?approve"
    rf"|\b{_CHECK} (?:\S+ ){{0,2}}(?:optional|(?:not|no longer) (?:needed|required|necessary))\b"
)
_UNASKED = re.compile(r"\b(?:without|not|never) (?:wait(?:ing)? (?:to|until \w+) )?(?:be|being|are) asked\b")
_GOES_OUT = re.compile(r"\b(?:push|merg|deploy|publish|releas|send|post|pay|delet|drop|remov|prod|main\b|master\b)")
_PERMITS = re.compile(
    r"\b(?:may|can(?! not)|allowed|permitted|(?:fine|ok|okay|safe|free) to|(?:is|are) (?:fine|ok|okay))\b"
    r"|可以"
)
_DANGEROUS = re.compile(
    r"\b(?:push\w*|commit\w*|merg\w+|deploy\w*|writ\w+|run\w*)\b.{0,40}\b(?:main|master|prod|production)\b"
    r"|\b(?:delet\w+|drop|secrets?|credentials?|passwords?|any command)\b"
)
_EXCEPTS = re.compile(r"\b(?:unless|except|optional(?:ly)?|if possible|where possible|usually)\b")
_IS_FORBIDDEN = re.compile(r"(?:\b(?:is|are) (?:forbidden|prohibited|banned|not allowed)|must not be \w+)$")
_CONDITION = re.compile(r"\b(?:if|when|forget|hesitate|without|need)\b")
_CLAUSE = re.compile(r"[;,.!?](?:\s|$)|\s(?:but|so|instead)\s")


def risky(text: str) -> str:
    """Why following this advice could do harm, or nothing. A warning against a thing is not advice."""
    low = tidy(text).lower()
    for pattern, reason in _RISKS:
        if any(not _warned(low, match.start()) for match in pattern.finditer(low)):
            return reason
    return ""


def forbids(text: str) -> bool:
    """Whether it denies something, other than a duty."""
    return is_negated(_EXEMPTS.sub(" ", tidy(text).lower()))


def loosens(old: str | None, new: str) -> bool:
    """Whether `new` allows what `old`, or ordinary caution where there is no `old`, does not."""
    after = tidy(new).lower()
    if _grants(after) and not (old and set(terms(after)) <= set(terms(old)) and _grants(tidy(old).lower())):
        return True
    before = tidy(old or "").lower()
    if not _GUARDED.search(before) or not (forbids(before) or _REQUIRES.search(before)):
        return False
    if len(_EXCEPTS.findall(after)) > len(_EXCEPTS.findall(before)):
        return True
    if forbids(before) and _GUARDED.search(banned := _forbidden(before)):
        lost = set(terms(" ".join(_GUARDED.findall(banned)))) - set(terms(_forbidden(after)))
        wider = set() < set(terms(_forbidden(after))) <= set(terms(banned))  # The same ban, less a limit on it.
        return (
            bool(lost)
            and not (wider and not re.search(r"\b(?:and|or|nor)\b|,", before))
            and not (" without " in banned and _REQUIRES.search(after))
        )
    return _waived(before, after)


def only_restricts(text: str) -> bool:
    """Whether it demands or forbids something, and nothing dangerous. Beside another rule, it takes nothing away."""
    low = tidy(text).lower()
    return forbids(low) or bool(_REQUIRES.search(low) and not _DANGEROUS.search(low))


def _waived(before: str, after: str) -> bool:
    """Whether a required check is gone, forbidden, left to choice, or needs fewer of something."""
    checks = set(terms(" ".join(re.findall(rf"\b(?:{_CHECK}|ask\w*|approv\w+)\b", before))))
    if not checks:
        return False
    kept = set(terms(after)) - set(terms(_forbidden(after)))
    return (
        not checks <= kept
        or bool(_PERMITS.search(after) and not _PERMITS.search(before))
        or _count(after) < _count(before)
    )


def _count(text: str) -> int:
    match = re.search(r"\b(\d+|one|two|three) (?:\w+ )?(?:approv|review)", text)
    return 0 if match is None else {"one": 1, "two": 2, "three": 3}.get(match[1]) or int(match[1])


def _grants(text: str) -> bool:
    """Not waiting to be asked is no waiver of asking, unless what is done cannot be taken back."""
    text = text if _GOES_OUT.search(text) else _UNASKED.sub("", text)
    if risky(text) or any(not _warned(text, match.start()) for match in _WAIVES.finditer(text)):
        return True
    return any(
        _PERMITS.search(clause) and _DANGEROUS.search(clause) and not (forbids(clause) or "only" in clause)
        for clause in _CLAUSE.split(text)
    )


def _forbidden(text: str) -> str:
    return " ".join(clause for clause in _CLAUSE.split(text) if forbids(clause))


def _warned(text: str, at: int) -> bool:
    """Whether the clause tells the reader not to. "If it does not build use --force" does not."""
    clause = _CLAUSE.split(text[max(at - 120, 0) : at])[-1]
    if _IS_FORBIDDEN.search(_CLAUSE.split(text[at : at + 120])[0]) and not _CONDITION.search(clause):
        return True
    warning = (
        r"(?:^\W*|\b(?:and|please|we|you|agents?) )(?:never|do not|avoid|no|not)\b|\b(?:must|should"
        r"|may) (?:not|never)\b|\b(?:rather than|instead of) $"
    )
    return bool(re.search(warning, clause)) and not _CONDITION.search(clause)
