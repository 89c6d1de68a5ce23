"""Markdown: CommonMark with GitHub's tables, footnotes and alerts, and with front matter and formulas."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from .._markup.html import Token, tokens_of
from .._markup.markdown import Node, extensions, tree_of
from .html import Html
from .texts import Code, Part, Text

_OPTIONS = extensions(
    "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS HEADING_ATTRIBUTES YAML_STYLE_METADATA_BLOCKS "
    "PLUSES_DELIMITED_METADATA_BLOCKS MATH GFM"
)
_PAIRS = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")
_WORDS = ("Code", "InlineMath", "DisplayMath")
_VERBATIM = ("CodeBlock", "MetadataBlock", "HtmlBlock")
_TITLE = re.compile(r"""\s("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')\s*\)\Z""")
_SYNTAX = re.compile(r"([\\*`\[\]~$|<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;))|(?<=\])\(|[!>]")
_STARTS_A_BLOCK = re.compile(r"(?:\d{1,9}(?=[.)](?:\s|$))|(?=(?:#{1,6}|[-+*])(?:\s|$)|>|[-=]+\s*$))")


@dataclass
class _Run:
    """The inline content of one block."""

    start: int
    block: str
    end: int = 0
    parts: list[Part] = field(default_factory=list)
    breaks: list[str] = field(default_factory=list)  # each line's end, with the signs that begin the next
    escaped: set[str] = field(default_factory=set)  # characters that the source escapes
    bare: set[str] = field(default_factory=set)  # and those that it does not


class Markdown(Html):
    def declared_encoding(self) -> None:
        return None

    def read(self) -> None:
        self._run: _Run | None = None
        self._block, self._kept_from = "", list[Token]()
        steps = list(_steps(tree_of(self.content, _OPTIONS)))
        for (node, opens), following in zip(steps, [*steps[1:], *steps[-1:]], strict=True):
            kind, start, end = node.kind, node.start, node.end
            if kind in _WORDS or node.is_autolink:
                self._append(self.code("word", start, end), start, end)
            elif kind in _PAIRS:
                self._read_pair(node, opens)
            elif kind == "Text":
                self._read_text(node.details, start, end)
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
                self._finish()
                self._block = kind if opens and node.children else self._block
                if kind == "HtmlBlock":
                    self._read_html_block(node)

    def _read_html_block(self, block: Node) -> None:
        """In a quotation, the tokenizer sees spaces for the signs that begin each line."""
        margins = self.content[block.start : block.end].split("\n")[1:2]
        depth = self.content.count(">", self.content.rfind("\n", 0, block.start) + 1, block.start)
        signs = re.compile(rf"(?<=\n)(?:[ \t]*>){{{depth}}}")
        shown = signs.sub(lambda found: " " * len(found[0]), self.content[block.start : block.end])
        margin = signs.search("\n" + "".join(margins))
        self.read_html(shown, block.start, margin[0] if margin else "")

    def _append(self, part: Part, start: int, end: int) -> _Run:
        run = self._run = self._run or _Run(start, self._block)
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
            closer = content.index("]", self._run.end if self._run else start)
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

    def _finish(self) -> None:
        run, self._run, self._kept_from = self._run, None, []
        if run:
            shape = run.block if run.block in ("Heading", "TableCell") else ""
            text = self.add(f"line {self.line_of(run.start)}", run.parts, flows=True)
            self.edit(run.start, run.end, text, partial(self._written_run, run, text), shape)

    def _written_run(self, run: _Run, text: Text) -> str:
        """A sign that the source has bare stays bare, as in {{ a_b|c }}."""

        def escaped(sign: re.Match[str]) -> str:
            if not sign[1]:
                return "\\" * (sign[0] == "(" or sign[0] in run.escaped) + sign[0]
            is_safe = sign[0] in run.bare - run.escaped or (sign[0] == "|" and run.block != "TableCell")
            return "\\" * (not is_safe) + sign[0]

        is_inside_a_line = run.block == "TableCell" or self.content[max(run.start - 2, 0) : run.start] == "# "
        lines, parts = [""], _without_inner_spaces(text.parts())
        for part, following in zip(parts, [*parts[1:], ""], strict=True):
            if isinstance(part, Code):
                lines[-1] += part.value if isinstance(part.value, str) else self.spelt(*part.value)
                continue
            part = _SYNTAX.sub(escaped, part)
            if (
                part.endswith("!")
                and "!" not in run.escaped
                and isinstance(following, Code)
                and following.key == "Link"
            ):
                part = part[:-1] + "\\!"
            for at, line in enumerate(part.split("\n")):
                lines += [""] * bool(at and lines[-1].strip())
                is_first = not lines[-1] and (len(lines) > 1 or not is_inside_a_line)
                block = _STARTS_A_BLOCK.match(line.lstrip()) if is_first else None
                line = line.lstrip(" ") if not lines[-1] and len(lines) > 1 else line
                lines[-1] += f"{block[0]}\\{line.lstrip()[block.end() :]}" if block else line
        first, *rest = [each.rstrip(" ") for each in lines if each.strip()]
        written = first + "".join(end + line for end, line in zip([*run.breaks, *" " * len(rest)], rest, strict=False))
        return re.sub(r"(?<!\S)(?=#+$)", r"\\", written) if run.block == "Heading" else written


def _steps(root: Node) -> Iterator[tuple[Node, bool]]:
    """Each node with True, and after its children again with False. What is copied whole comes once."""
    waiting = [(root, True)]
    while waiting:
        node, opens = waiting.pop()
        yield node, opens
        if opens and (node.children or node.kind in _PAIRS) and node.kind not in _VERBATIM and not node.is_autolink:
            waiting += [(node, False), *((child, True) for child in reversed(node.children))]


def _title(text: Text) -> str:
    return '"' + re.sub(r'["\\|]|&(?=#?\w+;)', r"\\\g<0>", text.whole) + '"'


def _without_inner_spaces(parts: list[Part]) -> list[Part]:
    """`** bold**` is no emphasis."""
    found = list(parts)
    for step, role, strip in ((1, "open", str.lstrip), (-1, "close", str.rstrip)):
        moved: list[Part] = []
        for part in found[::step]:
            if isinstance(part, str) and strip(part) != part:
                signs = 0
                while (
                    isinstance(last := moved[-1 - signs] if signs < len(moved) else "", Code)
                    and last.role == role
                    and last.key in _PAIRS[:3]
                ):
                    signs += 1
                if signs:
                    moved.insert(len(moved) - signs, part.replace(strip(part), "", 1) if strip(part) else part)
                    part = strip(part)
            moved.append(part)
        found = moved[::step]
    return found
