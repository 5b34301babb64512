"""Someone's own Markdown notes, as passages that each stand alone."""

import re
from collections.abc import Collection, Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from dreaming.files import context
from dreaming.files.exchange import Passage
from dreaming.redaction import redact
from dreaming.text.controls import BULLETS
from dreaming.transcripts.speakers import without_spans
from dreaming.vocabulary import Kind

PARAGRAPH, PROCEDURE, LONGEST = 400, 1200, 1500
"""Characters: past these a paragraph is split by sentences, a numbered list by steps, and anything by words."""
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "html_block"])
_FRONT = re.compile(r"\n*---[ \t]*\n((?:#[^\n]*\n|\n)*+\w[\w-]*:.{0,20000}?)\n---[ \t]*(?:\n|$)", re.S)
_FIELD = re.compile(r"(?m)^[ \t]*(\w[\w-]*):(.*(?:\n(?![ \t]*\w[\w-]*:).*)*)")
_YAML_MARKS = re.compile(r"(?m)^\s*- |(?:^|\s)#(?: .*|$)")
_ODD_BULLET = re.compile(rf"(?m)^([ \t>]*)(?:[{BULLETS}][^\S\n]*|[-*+](?:[^\S \t\n][^\S\n]*))")
_ODD_SPACE = re.compile(r"(?m)^([ \t>]*(?:#{1,6}|\d{1,3}[.)]))[^\S \t\n]")
_LINK = re.compile(r"(!?)\[([^\[\]]{0,200})\]\(([^()\s]{0,300})\)")
_STYLING = re.compile(
    r"(`[^`]{0,300}`)|(?<![\w/*])\*\*(?=[^\s/*])([^\n]{1,300}?)\*\*(?!/)|</?(?:details|summary|p|div|b|img)\b[^<>]{0,200}>"
)
_ASIDE = re.compile(r"\n(?=\*\*[^*\n]{1,30}(?::\*\*|\*\*:))")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?]) (?=[A-Z`])|(?<=。)")
_NAMED = re.compile(r"(?!Why|How to apply|Note)([^:.]{1,40}): ")
_STEPS = re.compile(r"\b(?:how to|steps?|process|flow|workflow|checklist|set ?up|release|\w+ing)\b", re.I)
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The items of a list come one on a line. It is not read as YAML, which Cursor's `globs: *.ts` is not."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (front := _FRONT.match(text)):
        return {}, text
    fields = {key: _YAML_MARKS.sub("", value).strip().strip("\"'") for key, value in _FIELD.findall(front[1])}
    return fields, text[front.end() :]


def passages(text: str, siblings: Collection[str] = (), topic: str = "") -> list[Passage]:
    """Lines that only point at `siblings`, which are read anyway, are an index. `topic` heads every passage."""
    fields, body = front_matter(redact(text))
    name = re.sub(r"^(?:user|feedback|project|reference)_", "", fields.get("name", "")).replace("_", " ")
    notes = _Notes(siblings, topic or name)
    body = _ODD_SPACE.sub(r"\1 ", _ODD_BULLET.sub(r"\1- ", body))
    notes.read(Node(_PARSER.parse(_without_comments(body))).children, [])
    return list({passage.text: passage for passage in notes.found}.values())


def _without_comments(text: str) -> str:
    text = without_spans(text, "<dreaming-memory", "</dreaming-memory>")
    text = without_spans(text, "<!-- dreaming:begin", "<!-- dreaming:end -->")
    hidden = without_spans(text.replace("`<!--", "`\0"), "<!--", "-->")
    return hidden.replace("\0", "<!--")


class _Notes:
    def __init__(self, siblings: Collection[str], topic: str) -> None:
        self.found: list[Passage] = []
        self._siblings, self._title, self._titled = siblings, "", False
        self._headings = {0: topic[:100]} if topic else {}
        self._last_rule: int | None = None

    def read(self, nodes: Sequence[Node], leads: list[str]) -> None:
        lead = ""
        for place, node in enumerate(nodes):
            following = nodes[place + 1] if place + 1 < len(nodes) else None
            if node.type == "heading":
                self._enter(int(node.tag[1]), context.label(_plain(_source(node)))[:100])
            elif node.type == "paragraph":
                lead = self._paragraph(_source(node), following, leads)
                continue
            elif node.type in _LISTS:
                self._list(node, [*leads, lead] if lead else leads)
            elif node.type == "table":
                self._table(node, [*leads, lead] if lead else leads)
            elif node.type == "blockquote":
                self.read(node.children, leads)
            lead = ""

    def _enter(self, level: int, heading: str) -> None:
        self._headings = {depth: text for depth, text in self._headings.items() if depth < level}
        if level == 1 and not self._titled:
            self._title = heading
        else:
            self._headings[level] = heading
        self._titled, self._last_rule = True, None

    def _paragraph(self, source: str, following: Node | None, leads: list[str]) -> str:
        """Returns the words that lead into the list or table that follows."""
        *earlier, last = _ASIDE.split(source)
        for part in earlier:
            self._prose(part, leads)
        text, after = _plain(last), following.type if following else ""
        introduces = text.endswith((":", "：")) or (len(text) < 80 and not text.endswith((".", "!", "。")))
        if introduces and after in (*_LISTS, "table"):
            *sentences, lead = _SENTENCE_END.split(text.removeprefix("How to apply: ").rstrip("。"))
            self._prose(" ".join(sentences), leads, quote=last)
            return context.label(lead)[:200]
        if introduces and following and after in _CODE and (code := _command(following)):
            self._prose(f"{text} {code}", leads, quote=last)
        elif not text.endswith(":") or (len(text.split()) >= 8 and context.is_sentence(text)):
            self._prose(last, leads)
        named = _NAMED.match(text) if after in _LISTS else None
        return named[1] if named else ""

    def _prose(self, source: str, leads: list[str], quote: str = "") -> None:
        text = _plain(source)
        if not text or self._is_index(source) or self._joins_rule(text):
            return
        self._last_rule = len(self.found)
        for piece in _pieces(text):
            self._add(piece, quote or (source if piece == text else piece), leads)

    def _joins_rule(self, text: str) -> bool:
        """Claude Code follows a rule with "Why:" and "How to apply:"."""
        if self._last_rule is None or self._last_rule >= len(self.found):
            return False
        rule = self.found[self._last_rule]
        if text.startswith("Why: "):
            change = {"reason": text.removeprefix("Why: ")[:LONGEST]}
        elif text.startswith("How to apply: ") and len(rule.text + text) < PROCEDURE:
            change = {"text": f"{rule.text} {text.removeprefix('How to apply: ')}"}
        else:
            return False
        self.found[self._last_rule] = rule.model_copy(update=change)
        return True

    def _list(self, node: Node, leads: list[str]) -> None:
        rule, items = self._last_rule, [_flat(item) for item in node.children]
        quote = "\n".join(_source(item) for item in node.children)
        whole = len(items) > 1 and not any(self._is_index(_source(item)) for item in node.children)
        if whole and node.type == "ordered_list" and len(quote) < PROCEDURE and (leads or self._has_steps()):
            steps = " ".join(f"{number}. {item}" for number, item in enumerate(items, 1))
            self._add(steps, quote, leads, Kind.PROCEDURE)
        elif whole and len(quote) < PARAGRAPH and all(len(item.split()) <= (3 if leads else 1) for item in items):
            self._add("; ".join(items), quote, leads)
        else:
            for item in node.children:
                self.read(item.children, leads[-2:])
        self._last_rule = rule

    def _has_steps(self) -> bool:
        """People number their rules too."""
        return bool(_STEPS.search([self._title, *self._headings.values()][-1]))

    def _table(self, node: Node, leads: list[str]) -> None:
        header, *rows = (
            [_plain(_source(cell)) for cell in row.children] for part in node.children for row in part.children
        )
        for cells in rows:
            named = (f"{name}: {cell}".lstrip(": ") for name, cell in zip(header, cells, strict=False) if cell)
            for piece in _pieces("; ".join(named)):
                self._add(piece, " | ".join(cells), leads)

    def _is_index(self, source: str) -> bool:
        link = _LINK.match(source.lstrip("*"))
        if link and (link[3].startswith("#") or link[3].removeprefix("./") in self._siblings):
            return True
        return "](" in source and not re.search(r"\w", _LINK.sub("", _LINK.sub("", source)))

    def _add(self, text: str, quote: str, leads: list[str], kind: Kind | None = None) -> None:
        headings = list(self._headings.values())
        if context.is_skipped(headings) or context.is_boilerplate(text) or not re.search(r"\w", text):
            return
        whole = context.with_context(text, self._title, headings, leads[-2:])
        if context.says_something(whole):
            kind = kind or context.kind_of(text, headings)
            self.found.append(Passage(text=whole[:2000], quote=quote[:LONGEST], kind=kind))


def _source(node: Node) -> str:
    return "\n".join(part.content for part in node.walk() if part.type == "inline")


def _flat(item: Node) -> str:
    parts = (_command(one) if one.type in _CODE else _plain(one.content) for one in item.walk() if one.token)
    return " ".join(filter(None, parts))


def _command(code: Node) -> str:
    """A short sample belongs to the sentence that introduces it."""
    rows = [row.strip() for row in code.content.split("\n") if row.strip() and not row.lstrip().startswith("#")]
    return ", ".join(f"`{row}`" for row in rows) if len(rows) <= 3 and len(code.content) < 300 else ""


def _plain(source: str) -> str:
    text = _STYLING.sub(lambda mark: mark[1] or mark[2] or "", " ".join(source.split()))
    return _LINK.sub(_spelled, text).strip()


def _spelled(link: re.Match[str]) -> str:
    if link[1]:
        return ""
    return link[2] if link[3].startswith("#") or link[3] in link[2] else f"{link[2]} ({link[3]})"


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for sentence in _SENTENCE_END.split(text) if len(text) > PARAGRAPH else [text]:
        if len(piece) > PARAGRAPH // 3 and not context.points_back(sentence) and piece.count("`") % 2 == 0:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".strip()
        while len(piece) > LONGEST:
            cut = piece.rfind(" ", LONGEST // 2, LONGEST) + 1 or LONGEST
            yield piece[:cut].strip()
            piece = piece[cut:]
    yield piece
