"""A page's texts, from the parser's tree."""

import re
from collections.abc import Iterator
from functools import partial

from ..._markup.html import Token, tokens_of
from ..._markup.markdown import Node, descendants
from ..html import Html
from ..texts import TAG, Code, Part, Text
from .anchors import Anchors
from .dialects import FILLER, Piece, Shown
from .front_matter import spoken_fields
from .runs import PAIRS, Run, written

_WORDS = ("Code", "InlineMath", "DisplayMath")
_VERBATIM = ("CodeBlock", "MetadataBlock", "HtmlBlock")
_TITLE = re.compile(r"""\s("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')\s*\)\Z""")
_HTML_ANCHORS = re.compile(r'(?:<a id="[^"]*"></a>)+\Z')
_ATTRIBUTES = re.compile(r"[ \t]*\{[^{}\n]*\}(?=[ \t]*\r?$)", re.MULTILINE)


class Markdown(Html):
    is_mdx = False

    def declared_encoding(self) -> None:
        return None

    def whole(self) -> str:
        return super().whole().replace("\n", "\r") if self._lacks_line_feeds else super().whole()

    def read(self) -> None:
        # The parser finds no front matter or code in a page whose lines end in a carriage return alone.
        self._lacks_line_feeds = "\r" in self.content and "\n" not in self.content
        if self._lacks_line_feeds:
            self.replace_content(self.content.replace("\r", "\n"))
        self._run: Run | None = None
        self._block, self._kept_from = "", list[Token]()
        self._shown = Shown(self.content, self.is_mdx)
        self._anchors = Anchors(self.content, self.request.path)
        self._titled: set[int] = set()  # the starts of the pieces whose titles have been added
        steps = list(_steps(self._shown.tree))
        for (node, opens), following in zip(steps, [*steps[1:], *steps[-1:]], strict=True):
            kind, start, end = node.kind, node.start, node.end
            if kind in _WORDS or node.is_autolink:
                self._append(self.code("word", start, end), start, end)
            elif kind in PAIRS:
                self._read_pair(node, opens)
            elif kind == "Text":
                self._read_text_with_pieces(node)
            elif kind == "SoftBreak":
                run = self._append("\n", start := self._run.end if self._run else start, end)
                signs = self.content[end : following[0].start if following[1] else following[0].end]
                run.end += len(signs) - len(signs.lstrip(" \t>"))
                run.breaks.append(self.content[start : run.end])
            elif kind == "InlineHtml":
                self._read_tag(start, end)
            elif kind == "FootnoteReference":
                self._append(self.code("point", start, end), start, end)
            else:
                self._finish(node if kind == "Heading" and not opens else None)
                if opens:
                    self._open_block(node)

    def _open_block(self, node: Node) -> None:
        self._block = node.kind if node.children else self._block
        if node.kind == "HtmlBlock":
            self._read_html_block(node)
        elif node.kind == "MetadataBlock":
            for each in spoken_fields(self.content[node.start : node.end]):
                text = self.add(f"line {self.line_of(node.start + each.start)}, {each.key}", [each.value])
                self.edit(node.start + each.start, node.start + each.end, text, partial(each.literal, text), each.key)
        elif node.kind == "Heading" and (piece := self._block_at(node)):
            self._add_titles(piece)

    def _block_at(self, heading: Node) -> Piece | None:
        """The dialect's block that this heading only stands for."""
        return next(
            (each for each in self._shown.within(heading.start, heading.start + 1) if each.role == "block"), None
        )

    def _add_titles(self, piece: Piece) -> None:
        for start, end in piece.titles if piece.start not in self._titled else ():
            text = self.add(f"line {self.line_of(start)}, title", [self.content[start:end]], flows=True)
            self.edit(start, end, text, partial(_between_quotes, text, self.content[start - 1]), "title")
        self._titled.add(piece.start)

    def _read_text_with_pieces(self, node: Node) -> None:
        start, pieces = node.start, list(self._shown.within(node.start, node.end))
        if not pieces:
            self._read_text(node.details, start, node.end)
        for piece in pieces:
            if start < piece.start:
                self._read_text(self.content[start : piece.start], start, piece.start)
            if not self._run or self._run.end < piece.end:
                self._read_piece(piece)
            start = piece.end
        if pieces and start < node.end:
            self._read_text(self.content[start : node.end], start, node.end)

    def _read_piece(self, piece: Piece) -> None:
        self._add_titles(piece)
        run, last = self._run, self._run.parts[-1] if self._run else None
        if piece.role == "attributes" and run and isinstance(last, Code) and isinstance(last.value, tuple):
            run.parts[-1], run.end = self.code(last.role, last.value[0], piece.end, last.key), piece.end
        else:
            role = piece.role if piece.role in ("open", "close") else "word"
            self._append(self.code(role, piece.start, piece.end, piece.name), piece.start, piece.end)

    def _read_html_block(self, block: Node) -> None:
        """In a quotation, the tokenizer sees spaces for the signs that begin each line."""
        margins = self.content[block.start : block.end].split("\n")[1:2]
        depth = self.content.count(">", self.content.rfind("\n", 0, block.start) + 1, block.start)
        signs = re.compile(rf"(?<=\n)(?:[ \t]*>){{{depth}}}")
        shown = signs.sub(lambda found: " " * len(found[0]), self.content[block.start : block.end])
        margin = signs.search("\n" + "".join(margins))
        self.read_html(shown, block.start, margin[0] if margin else "")

    def _append(self, part: Part, start: int, end: int) -> Run:
        run = self._run = self._run or Run(start, self._block)
        run.parts.append(part)
        run.end = end
        return run

    def _read_text(self, text: str, start: int, end: int) -> None:
        is_escaped = self.content[start - 1 : start] == "\\" and not (self._run and self._run.end == start)
        is_plain = text == self.content[start:end]
        if not is_plain and not text.strip():  # as &nbsp;
            self._append(self.code("point", start, end), start, end)
            return
        if is_escaped and (entity := re.match(r"&#?\w+;", text)):  # which would be read as its character
            self._append(self.code("word", start - 1, start + entity.end()), start - 1, end)
            text, start, is_escaped = text[entity.end() :], start + entity.end(), False
        run = self._append(text, start - is_escaped, end)
        run.escaped.update(text[:is_escaped] if is_plain else text)
        run.bare.update(text[is_escaped:] if is_plain else "")

    def _read_pair(self, node: Node, opens: bool) -> None:
        content, name, start, end = self.content, node.kind, node.start, node.end
        size = 2 if name in ("Strong", "Image") or content.startswith("~~", start) else 1
        if opens:
            self._append(self.code("open", start, start + size, name), start, start + size)
        elif name in ("Link", "Image"):
            closer = self._shown.text.index("]", self._run.end if self._run else start)
            end += 2 * (content[closer : end + 2] == "][]")
            if content[closer:end] in ("]", "][]"):  # its text is the name of its target
                label = " ".join(content[start + size : closer].replace("\n>", " ").split())
                self._append(Code("close", f"][{label}]", name, f"][{label}]"), closer, end)
            else:
                title = _TITLE.search(content, closer, end) if node.details["title"] else None
                target = content[closer : title.start() if title else end]
                self._append(Code("close", (closer, end), name, target), closer, end)
                if title:
                    text = self.add(f"line {self.line_of(closer)}, title", [node.details["title"]], True, target)
                    self.edit(*title.span(1), text, partial(_title, text))
        else:
            self._append(self.code("close", end - size, end, name), end - size, end)

    def _read_tag(self, start: int, end: int) -> None:
        token, *more = tokens_of(self.content[start:end], start)
        token = Token("other", start, end) if more else token
        run = self._append(self.code_of(token), start, end)
        if token.kind == "start":
            self._kept_from += [token] if self.is_kept(token) and not token.is_empty else []
            self.read_attributes(token, bool(self._kept_from) or self.is_kept(token))
        elif token.kind == "end" and self._kept_from and self._kept_from[-1].tag == token.tag:
            first = self._kept_from.pop().start
            while not (isinstance(last := run.parts.pop(), Code) and last.value[0] == first):
                del run.breaks[len(run.breaks) - (last == "\n") :]
            run.parts.append(self.code("word", first, end))

    def _finish(self, heading: Node | None) -> None:
        run, self._run, self._kept_from = self._run, None, []
        if not run:
            return
        run.is_inside_a_line = run.block == "TableCell" or self.content[max(run.start - 2, 0) : run.start] == "# "
        if not self._shown.has_jsx:
            run.bare.update("{}")
        if heading and not self._block_at(heading):
            self._add_heading(run, heading)
            return
        text = self.add(f"line {self.line_of(run.start)}", run.parts, flows=True)
        self.edit(
            run.start, run.end, text, partial(self._written, run, text), "cell" if run.block == "TableCell" else ""
        )

    def _add_heading(self, run: Run, heading: Node) -> None:
        """Its slot has its anchors too."""
        anchors, attributes = (
            _HTML_ANCHORS.search(self.content, run.start, run.end),
            _ATTRIBUTES.match(self.content, run.end),
        )
        count, end = anchors[0].count("<") if anchors else 0, attributes.end() if attributes else run.end
        own = self.content[anchors.start() if anchors else run.end : end]
        text = self.add(f"line {self.line_of(run.start)}", run.parts[: len(run.parts) - count], flows=True)
        words = (node.details for node in descendants(heading) if node.kind in ("Text", "Code"))
        names = self._anchors.of("".join(words).replace(FILLER, ""), heading.details["level"] == "H1")
        has_closing_signs = self.content[end : heading.end].strip().startswith("#")

        def write() -> str:
            needed = [] if heading.details["id"] else names
            source, translation = (TAG.sub("", each or "") for each in (text.source, text.translation))
            return self._written(run, text) + self._anchors.ending(needed, source, translation, own, has_closing_signs)

        self.edit(run.start, end, text, write, "heading")

    def _written(self, run: Run, text: Text) -> str:
        return written(
            run, text.parts(), lambda code: code.value if isinstance(code.value, str) else self.spelt(*code.value)
        )


class Mdx(Markdown):
    is_mdx = True


def _steps(root: Node) -> Iterator[tuple[Node, bool]]:
    """Each node with True, and after its children again with False. What is copied whole comes once."""
    waiting = [(root, True)]
    while waiting:
        node, opens = waiting.pop()
        yield node, opens
        if opens and (node.children or node.kind in PAIRS) and node.kind not in _VERBATIM and not node.is_autolink:
            waiting += [(node, False), *((child, True) for child in reversed(node.children))]


def _title(text: Text) -> str:
    return '"' + re.sub(r'["\\|]|&(?=#?\w+;)', r"\\\g<0>", text.whole) + '"'


def _between_quotes(text: Text, quote: str) -> str:
    """A dialect's title has no way to escape its own quote."""
    whole = " ".join(text.whole.split("\n"))
    return whole.replace(quote, {'"': "”", "'": "’"}.get(quote, quote)) if quote not in text.source else whole
