"""What kind of thing a person's sentence is: a standing rule, a taste, a decision, a correction, or none."""

import re
from enum import StrEnum


class Signal(StrEnum):
    STANDING = "standing"
    """An order that says of itself that it lasts: "always ...", "never ...", "from now on ..."."""
    RULE = "rule"
    TASTE = "taste"
    DECISION = "decision"
    CORRECTION = "correction"
    WITHDRAWAL = "withdrawal"
    FIX = "fix"
    """A command failed, and worked with a changed flag, variable or wrapper, or after a setup step."""
    OBSTACLE = "obstacle"
    """The environment refused a call, and no fix was seen."""
    FINDING = "finding"
    """The assistant names a cause or a limit."""
    FAILURE = "failure"
    """Any other failed call, such as a red test."""


def _any(*patterns: str) -> re.Pattern[str]:
    """The patterns are in lower case, as `plain` gives a sentence."""
    return re.compile("|".join(patterns))


def _after(opening: str, *patterns: str) -> str:
    """Sharing an opening among patterns makes a search several times faster."""
    return f"{opening}(?:{'|'.join(patterns)})"


_OPENS = r"(?:^|[,;:–—] ?|\s- )[\"*(]*(?:(?:and|but|so|also|please|just|ok|okay|oh|btw|now|then),? )*"
_TOLD = (
    r"\b(?:(?:i|we)(?: want| need| expect|'d like| would like) (?:you|us) to|(?:you|we) (?:must|should"
    r"|need to|have to)"
    r"|(?:remember|make sure|be sure)(?: to| that you| you| we)|let's|(?:rule|convention|policy"
    r"|practice) is to"
    r"|(?:can|could) you(?: please)?) "
)
_NOT_AN_ORDER = (
    r"(?!(?:mind|happy|glad|here|there|welcome|good|great|nice|a|an|the|be (?:here|there|able|afraid|open"
    r"|willing|ready|happy|glad|\w+ing)|been|feel|hesitate|heard|seen|had|got"
    r"|thought|knew|saw|said|did|was|were|have (?:been|had|a|an|to)|get (?:this|that|it|a|an|the)|know"
    r"|remember|strive|aim|stop \w+ing|underestimate|again[.!]"
    r"|(?!embed|shred)\w+[^e]ed"
    r"|(?!bring|ping)\w+ing|\w+[^su]s)\b)[a-z]"
)
_HENCEFORTH = (
    r"\b(?:from now on|from (?:here|today) on|(?<!keep )(?:going|moving) forward|henceforth"
    r"|^in (?:the )?future"
    r"|as a (?:general )?rule|for future reference)"
)
_ONWARD = _any(_HENCEFORTH)
_ORDER = _any(
    _TOLD,
    rf"{_OPENS}(?:always|never|don'?t|do not|use|run|keep|write|put|add|start|end|prefix|name|avoid|include"
    r"|prefer"
    r"|make|ask|answer|reply|respond|call|send|give|format|sign|commit|check|stop|only|no)\b",
    r"\b(?:must|should|need to|uses|i (?:want|expect|need)|(?:we|you)(?:'ll| will|'re"
    r"| are)? (?:be )?(?:always"
    r"|never|only|us(?:e|ing)))\b",
    rf"{_HENCEFORTH},? (?:please|all|every|we|(?!(?:i|it|this|that|there|the|you|if|and|with|in"
    r"|to)\b)[a-z]+ )",
)
_ALWAYS = _any(
    rf"(?:{_OPENS}|{_TOLD}|{_OPENS}we |\b(?:that|here|repo|project|codebase|team) we )(?:always"
    rf"|never(?:,? ever)?) {_NOT_AN_ORDER}",
    r"\bmust (?:always|never) \w|\bi (?:always|never) want (?!to (?:know|learn|be)\b)",
)
_LASTING_ELSEWHERE = (
    r"\b(?:siempre|nunca|jamás|a partir de ahora|de ahora en adelante|sempre|a partir de agora|d'ora in poi"
    r"|toujours"
    r"|jamais|désormais|dorénavant|immer|niemals|nie mehr|ab jetzt|ab sofort|künftig|altijd|nooit|voortaan"
    r"|zawsze"
    r"|nigdy|всегда|никогда|отныне|впредь|завжди|ніколи|asla|her zaman|selalu|luôn|دائم\w*)\b"
    r"|以后|今后|从现在|总是|始终|永远|一律|必须|禁止|今後|これからは|常に|必ず|絶対に|항상|앞으로|절대|हमेशा"
)
_LASTING = _any(_HENCEFORTH, r"\b(?:always|never(?! ?mind)|whenever|every time|by default)\b", _LASTING_ELSEWHERE)
_RULE = _any(
    _after(
        _OPENS,
        r"(?:do not|don'?t|avoid|stop) (?!(?:worry|hesitate|know|think|understand|see|care|be|get|mind)\b)\w",
        r"no (?!(?:problem|worries|way|idea|need|thanks|it|i|that|this)\b)\w+(?: \w+){0,2}(?:!|,? please"
        r"| ever)",
        r"(?:we (?:only )?(?:use|don'?t use|do not use|deploy|keep)|only (?:use|run)|whenever"
        r"|every time you)\b",
        r"(?:remember|keep in mind|for the record)(?: that|:)",
        r"(?:before|after) (?:you \w+|\w+ing|every|each)\b[^,]{0,40}, (?!(?:i|it|the|we)\b)",
        r"(?:use|keep|run|write|put|name|prefer)\b.*\b(?:all|every|whenever|only|this (?:repo|project"
        r"|codebase))\b",
        r"(?:make sure (?:to|you)|be sure to|remember to|fyi|i (?:already )?told you|you (?:keep|always))\b",
    ),
    _after(
        r"\b",
        r"must\b(?! (?:be (?:a|an|the|some\w*)|have \w+(?:ed|en)|say|admit)\b)",
        r"should (?:always|never(?! happen))\b|invariant\b",
        r"(?:we|you) (?:should ?n[o']t|shouldnt|may not|are not allowed)\b",
        r"(?:convention|policy|rule|standard)s? (?:\w+ ){0,3}(?:is|are)\b",
        r"(?:needs?|ha(?:s|ve)) to be \w+ed (?:before|after|first)\b",
        r"(?:should|shouldn'?t|need to|ha(?:ve|s) to|use|run)\b.*\b(?:because|otherwise|or else|that way)\b",
        r"(?:all|every|no) (?:\w+ ){1,3}should\b|(?:is|are) (?:forbidden|not allowed|off.limits)\b",
    ),
    _LASTING_ELSEWHERE,
)
_ANNOUNCES = _any(
    r"\b(?:(?:a|some|few|couple|two|three|this|these|those|new)(?: \w+){0,3}|our|your|the|coding|to) "
    r"(?:rule|guideline|convention|practice|standard|instruction|style)s?\b(?!.*(?::|\bis to\b))"
)
_POINTS = _any(
    r"\b(?:this|these|those|(?:add|use|follow|with) that)\b"
    r"(?! (?:repo|project|code|team|app|machine|workspace|company|service|package|folder|monorepo|library))"
)
_TASTE = _any(
    _after(
        r"\bi",
        r"(?: really| much| generally| usually| always|'d| would)? (?:prefer|hate|dislike|can't stand)\b",
        r" (?:really )?(?:don'?t|do not) like\b",
        r" (?:don'?t|do not|never) want (?:you to|to (?:have|see|use)|any)\b",
        r" like (?:my|to have|it when)\b|(?:'?m| am) allergic\b",
    ),
    r"my preference|^(?:please )?call me\b|prefiero|prefiro|preferisco|je préfère|ich bevorzuge|предпочитаю"
    r"|我不?喜欢|が好き",
)
_DECISION = _any(
    r"\b(?:let'?s|we'll|we will|we're|we are) (?:stick|sticking|stay|go|going|standardi[sz]e) (?:to|with"
    r"|on)\b(?<!going to)",
    r"\bwe(?:'ve| have)? (?:decided|chose|agreed|settled on|picked|switched|moved|migrated|renamed)\b",
    r"\b(?:the )?decision(?: is|:)",
)
_CONTRAST = _any(
    rf"^(?=.*(?: no | not |instead of|rather than)).*?(?:{_OPENS}|^\w+ |{_TOLD}|\bwe )(?:use|run|prefer)\b"
    r".{1,80}(?:[,-] not? |\binstead of\b|\brather than\b)",
    r"^\W*(?:no|nope|wrong)\W+(?:use|run)\b|^instead of .{1,60}, (?:please )?(?:use|run)\b",
)
_CUES = {Signal.TASTE: _TASTE, Signal.DECISION: _DECISION, Signal.CORRECTION: _CONTRAST, Signal.RULE: _RULE}
_OBJECTS = _any(
    r"^\W*(?:no+|nope|wrong|stop|wait|actually|nein|non|não|нет)\b[,.!:]",
    r"\b(?:that'?s (?:not|wrong)|i (?:already )?(?:told you|said)|i undid|instead\b|not what i)|^(?:不对|不是"
    r"|違)",
)
_WITHDRAWS = _any(
    r"\b(?:forget|ignore|disregard|scrap|drop|scratch) (?:about )?(?:(?:the|that|my|our) (?:\S+ ){0,3}"
    r"(?:rule|convention|instruction|requirement|policy|preference)|what i (?:said|told you))",
    r"\b(?:we|you|i) (?:no longer|don'?t|do not) (?:need|have|use|require|want)\b(?:(?<=longer need)"
    r"|.*\bany ?more\b)",
    r"\b(?:we|you|i) no longer \w|\bno longer (?:applies|apply|holds|needed|required|necessary)\b",
    r"\b(?:olvida la regla|vergiss die regel|oublie la règle|забудь правило)|不再需要",
)
_ONE_OFF = _any(
    r"\b(?:for now|for the moment|for today|right now|this once|this time|just today|today only|temporarily"
    r"|(?:for|in|on) this (?:one|pr|task|run|session|commit|change|ticket|demo|branch|chat)|until i"
    r"|yet(?=\W*$)"
    r"|por ahora|esta vez|pour l'instant|cette fois|diesmal|vorerst|erst ?mal|por enquanto|на этот раз)\b",
    r"暂时|这次|今回|이번만",
)
_TASK = _any(
    r"^\W*(?:(?:ok|okay|now|yes|and|also|then|please|just|can you|could you|let'?s),? )*"
    r"(?:add|fix|rename|create|make(?! sure)|build|implement|update|change|move|remove|delete|open|commit"
    r"|push|merge"
    r"|bump|revert|undo|show|explain|summari[sz]e|find|look|investigate|review|refactor|book|cancel|draft|try"
    r"|go ahead"
    r"|get rid|reduce|write (?:me|a|an|some)|run the(?!.* (?:with|in|via|using|through) )|help)\b"
)
_GENERAL = _any(
    r"\b(?:all|every|each|any|when|before|after|unless|only|because|since|not|don'?t|instead|rather|must"
    r"|should)\b",
    # A plural with no article is a class of things: "Write commit messages in English".
    r"(?:^\w+|\bfor|\bto) (?:(?!(?:the|a|an|my|our|this|these"
    r"|those)\b)[\w-]+ ){0,2}(?!this\b)[a-z]{2,}[^su ]s\b",
)
_ASKS = _any(
    r"[?？؟]\W*$|[吗か]\W*$",
    r"^\W*(?:(?:why|how|what|where|which) (?:do|does|did|is|are|would|should|can|about)|(?:do|should"
    r"|can) (?:i|we)"
    r"|is (?:it|there|this|that)|does|did|are (?:you|we|there))\b",
)
_POLITE = _any(r"^\W*(?:please )?(?:can|could|would|will) you\b")
_TAG = _any(r", (?:ok|okay|alright|got it|understood)\?$")
_UNSURE = _any(r"\b(?:maybe|perhaps|i wonder|not sure|what if|suppose|imagine|hypothetically|used to|pretend)\b")
_COURTESY = _any(
    r"\b(?:feel free|hesitate|reach out|my door|keep up the|look(?:ing)? forward|thank you|proud of"
    r"|here to (?:help|support))"
)


def plain(sentence: str) -> str:
    return " ".join(sentence.lower().replace("’", "'").split())


def signal_of(sentence: str) -> Signal | None:
    text = plain(sentence)
    signal = _cued(text)
    if signal is None or is_question(text) or _COURTESY.search(text):
        return None
    return None if signal is not Signal.WITHDRAWAL and (_ONE_OFF.search(text) or _UNSURE.search(text)) else signal


def _cued(text: str) -> Signal | None:
    if _WITHDRAWS.search(text):
        return Signal.WITHDRAWAL
    marked = "always" in text or "never" in text
    if (marked and _ALWAYS.search(text)) or (_ONWARD.search(text) and _ORDER.search(text)):
        return _standing(text)
    return next((signal for signal, pattern in _CUES.items() if pattern.search(text)), None)


def _standing(text: str) -> Signal | None:
    """Neither "I have some rules for you from now on" nor "Always add this decorator" says what to do."""
    if text.startswith("if ") and not re.search(r"\b(?:you|we|i)\b", text):
        return Signal.RULE  # As likely to specify the program in hand as to instruct the agent.
    if re.search(r"`|'\S+'", text):
        return Signal.STANDING
    if _ANNOUNCES.search(_ONWARD.sub("", text)) and not _ALWAYS.search(text):
        return None
    return Signal.RULE if _POINTS.search(text) else Signal.STANDING


def objects(text: str) -> bool:
    """Whether a person's turn opens by contradicting the agent."""
    return bool(_OBJECTS.search(plain(text[:200])))


def is_question(sentence: str) -> bool:
    """An order in a question's form, such as "Can you always use tabs?", is not one."""
    text = plain(sentence)
    return bool(_ASKS.search(text)) and not (_TAG.search(text) or (_POLITE.search(text) and _LASTING.search(text)))


def is_unsure(sentence: str) -> bool:
    return bool(_UNSURE.search(plain(sentence)))


def is_one_off(sentence: str) -> bool:
    """Whether it limits itself to the task at hand, or is a bare task with nothing general about it."""
    text = plain(sentence)
    if _LASTING.search(text):
        return bool(_ONE_OFF.search(text)) and not re.search(rf"{_HENCEFORTH}|\bnot (?:just|only)\b|\balways\b", text)
    return bool(_ONE_OFF.search(text) or (_TASK.search(text) and not _GENERAL.search(text)))
