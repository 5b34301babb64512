"""The closed classes of words that comparing relies on: English in depth, other languages in outline."""

from dreaming.text.words import STOP, stem, wordset

NOT, INSTEAD = "not", "instead of"

# Dropping one of these changes nothing that a statement asks for.
FILLERS = wordset("a an the our please always here do does must should shall just really")
CONDITIONS = wordset("""
    if when whenever unless until while where once provided si cuando quand lorsque wenn falls если когда
    如果 若 时 場合 なら たら 경우
""")
CLAUSES = CONDITIONS | wordset("that which who whose whether que qui dass die который которые 的 就 则")
EXCEPTIONS = wordset("""
    except excepting excluding unless but only however although though apart aside until sometimes some
    usually mostly often rarely maybe perhaps probably temporarily today optionally ?
    salvo excepto pero solo sólo sauf mais seulement außer aber nur кроме но только
    除非 除了 但 只 仅 ただし 以外 だけ のみ
""")
REASONS = wordset("because since so otherwise porque parce weil denn потому иначе 因为 否则 以免 以便")
RETRACTIONS = wordset("""
    actually wrong false outdated obsolete previously formerly was were ignore scratch kidding
    will moving switching migrating deprecated
""")
CHANGES = wordset("now instead anymore henceforth ahora maintenant désormais jetzt теперь 现在 改为 改用 今後")
ORDERS = wordset("before after then than override precede beat antes después avant après vor nach перед после")
CONTRASTING = wordset("ではなく 而不是 而非 대신 statt anstatt вместо")
COPULAS = wordset("is are be es son est sont ist sind 是")
PREPOSITIONS = wordset("in on at to from with by for as into under through via during of within about")
GLUE = STOP | PREPOSITIONS | CONDITIONS | COPULAS | wordset("ne 的 了 要 在 把 需 应")

SECONDS = {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600, "day": 86400, "week": 604800}
UNITS = wordset("ms millisecond month year kb mb gb tb kib mib gib percent px hundred thousand million")

_SYNONYMS = """
    delete remove wipe purge erase clear; run execute invoke launch; need require mandatory; folder
    directory dir;
    repository repo; config configuration setting; database db; production prod; development dev;
    documentation doc; allow permit; deny reject refuse decline block; ask request; write written;
    put place go belong live sit; keep kept retain store save; start begin; check verify confirm;
    error failure fail; change edit modify; update refresh; send sent forward; full complete whole entire;
    image picture; dependency dep; maximum max cap limit; minimum min; build built; big large; small tiny;
    fix resolve; show display; choose pick; short brief concise; answer reply response; customer client
"""
_SAME = {stem(word): stem(group.split()[0]) for group in _SYNONYMS.split(";") for word in group.split()}


def root(word: str) -> str:
    """One stem for a word and its everyday synonyms."""
    return word if word in GLUE else _SAME.get(stem(word), stem(word))


# What these take, they can take several of: a second object does not push out the first.
ADDITIVE = frozenset(
    map(root, wordset("have has support accept include allow need contain import add like enjoy own also"))
)


def _rivals(groups: str) -> frozenset[tuple[str, str]]:
    sets = [set(map(root, group.split())) for group in groups.split(";")]
    return frozenset((one, other) for group in sets for one in group for other in group if one != other)


# Said of the same thing, one of these is the plain denial of the other.
SWITCHES = _rivals("enable disable; include exclude; allow deny; accept deny; required optional; true false")
OPPOSITES = SWITCHES | _rivals("""
    before after; top bottom; first last; public private; on off; open close; show hide; add delete; keep
    delete;
    above below; over under; more less fewer; increase decrease; ascending descending; start end; left right;
    sync async; synchronous asynchronous; uppercase lowercase; least most; light dark; short long; tab space;
    oldest newest latest; automatically manually; inside outside; singular plural; relative absolute;
    pass fail; and or; antes después; avant après; vor nach; до после; перед после; 前 后; 前 後; 启 禁; 开 关
""")
# Statements about different ones of these are about different things.
SCOPES = _rivals("""
    production staging development sandbox locally; linux windows macos; ios android; frontend backend;
    client server; read write; inbound outbound; incoming outgoing; upload download; import export;
    minimum maximum; unit integration e2e; internal external; input output; primary replica; debug release
""")
