"""What MkDocs, Docusaurus, VitePress, Hugo and MDX add to Markdown.

The parser is shown a text of the same length that has CommonMark in its place: an empty heading for a block's line,
and filler for what stands inside a sentence. So one reader finds all prose, and tells which of these are only code.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import regex

from ..._language.tracing import Edit, Traced
from ..._markup.markdown import Node, descendants, extensions, tree_of

OPTIONS = extensions(
    "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS HEADING_ATTRIBUTES YAML_STYLE_METADATA_BLOCKS "
    "PLUSES_DELIMITED_METADATA_BLOCKS MATH GFM"
)
FILLER = "\ue000"

_LINE, _END = r"(?m)^[ \t>]*\K", r"[ \t]*(?=\r?$)"
# !!! note "Title" and === "Tab", whose bodies are indented as a list item's are.
_INDENTING = regex.compile(
    rf'{_LINE}(?:(?:!!!|\?\?\?\+?) ?(?:[a-z][\w-]*(?: +[\w-]+)*|\w+)(?: +"(?P<title>.*)")?'
    rf'|===[!+]{{0,2}} +"(?P<title>.*)"){_END}'
)
# :::tip[Title], ::: details Title {open}, /// note | Title, and their closing lines.
_CONTAINER = regex.compile(
    rf"{_LINE}(?::{{3,}} ?(?:(?:[\w.-]+|\{{\w+\}})(?:\[(?P<title>.*)\]|[ \t]+(?P<title>[^\s{{].*?))?)?"
    rf"(?: ?\{{[^{{}}\n]*\}})?"
    rf"|/{{3,}}(?: [\w-]+(?: \| (?P<title>.*?))?)?|\{{:[^{{}}\n]*\}}"
    rf"|\[\[?(?:TOC|toc|_TOC_)\]\]?|(?:<<<|--8<--) .*?){_END}"
)
_CODE = regex.compile(r"(?ms)^[ \t>]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t>]*\1|\Z)|(?<!`)(`++)[^\n]{1,1000}?(?<!`)\2(?!`)")
_VERBATIM = (
    "highlight|code|codeblock|mermaid|math|katex|raw|rawhtml|comment|script|style|pre|kbd|svg|CodeBlock|Code|Mermaid"
)
_SHORTCODE = regex.compile(
    rf"(?s)\{{\{{[<%] ?({_VERBATIM})\b(?:(?!\{{\{{[<%] ?\1\b).)*?\{{\{{[<%] ?/ ?\1 ?[>%]\}}\}}"
    r"|\{%-? ?(highlight|comment)\b(?:(?!\{%).)*?\{%-? ?end\2 ?-?%\}"
    r"|(?P<tag>\{\{[<%].{1,2000}?[>%]\}\}|\{%.{1,2000}?%\})"
    r"|(?P<attributes>(?<=[)\]])\{ ?(?:[:.#]|\w+=)[^{}\n]*\})"
)
_IMPORT = regex.compile(r"(?m)^import [^\n]*(?:\n[^\n]+)*? from ['\"][^'\"\n]+['\"]")
# Six deep at most, so that a page of braces that never close takes linear time.
_BRACES = "(?P<braces>" + r"\{(?:[^{}]++|" * 5 + r"\{[^{}]*+\}" + r")*+\}" * 5 + ")"
_PROPERTIES = rf"""(?:\s(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?"""
_JSX = regex.compile(
    r"(?m)(?<=\A|\n\r?\n|^---\r?\n)(?:import|export) .*(?:\n[ \t]*\S.*)*"
    rf"|(?s:<(?P<verbatim>{_VERBATIM})\b[^<>]*(?<!/)>.{{0,20000}}?</(?P=verbatim)>)"
    rf"|(?<!\\)(?P<tag><(?P<closes>/)?(?P<name>[A-Za-z][\w.-]*|(?=>)){_PROPERTIES}/?>)"
    r"|(?<!\\)(?!\{#[\w-]+\}[ \t]*\r?$)(?&braces)"
)
_SPOKEN = regex.compile(
    r"""\s(?:title|label|alt|caption|description|summary|placeholder|aria-label)=(?:"(?P<title>[^"]*)"|'(?P<title>[^']*)')"""
)
_DEEPEST_INDENT = 10  # times four spaces


@dataclass
class Piece:
    """Of a dialect's syntax."""

    start: int
    end: int
    role: Literal["block", "word", "open", "close", "attributes"]
    name: str = ""
    titles: list[tuple[int, int]] = field(default_factory=list)  # the prose in it
    marker: str = "#"  # what the parser sees for a block


class Shown:
    def __init__(self, content: str, is_mdx: bool) -> None:
        self._content = content
        without_code = _CODE.sub(lambda found: regex.sub(".", FILLER, found[0]), content)
        self.has_jsx = is_mdx or ("import " in content and bool(_IMPORT.search(without_code)))
        found = [*self._lines(), *self._with_blocks(self._inline(without_code))]
        self.pieces: list[Piece] = []
        for piece in sorted(found, key=lambda piece: (piece.start, -piece.end)):
            self.pieces += [piece] if not self.pieces or self.pieces[-1].end <= piece.start else []
        self._ends = [piece.end for piece in self.pieces]
        self.text = Traced(content).edited(map(self._in_place_of, self.pieces)).text
        self.tree = tree_of(self.text, OPTIONS)
        for _ in range(_DEEPEST_INDENT if self.has_jsx else 0):
            if not (edits := list(self._as_list_items(self.tree))):
                break
            self.text = Traced(self.text).edited(edits).text
            self.tree = tree_of(self.text, OPTIONS)

    def within(self, start: int, end: int) -> Iterator[Piece]:
        """Those that reach into this stretch."""
        for at in range(bisect_right(self._ends, start), len(self.pieces)):
            if self.pieces[at].start >= end:
                return
            yield self.pieces[at]

    def _lines(self) -> Iterator[Piece]:
        for pattern, marker in ((_INDENTING, "-   #"), (_CONTAINER, "#")):
            for found in pattern.finditer(self._content):
                yield Piece(found.start(), found.end(), "block", "", found.spans("title"), marker)

    def _inline(self, without_code: str) -> list[Piece]:
        pieces = []
        for pattern in (_SHORTCODE, _JSX) if self.has_jsx else (_SHORTCODE,):
            for found in pattern.finditer(without_code):
                named, (start, end) = found.groupdict(), found.span()
                spoken = _SPOKEN.finditer(self._content, start, end) if named["tag"] else ()
                piece = Piece(start, end, "word", named.get("name") or "", [each.span("title") for each in spoken])
                if named.get("attributes"):
                    piece.role = "attributes"
                elif named.get("name") is not None and not found[0].endswith("/>"):
                    piece.role = "close" if named["closes"] else "open"
                pieces.append(piece)
        return sorted(pieces, key=lambda piece: (piece.start, -piece.end))

    def _with_blocks(self, pieces: list[Piece]) -> Iterator[Piece]:
        """Those that have their lines to themselves are blocks. So is a pair of tags around a whole line."""
        content, rows = self._content, list[list[Piece]]()
        for piece in pieces:
            if rows and piece.start < rows[-1][-1].end:
                continue
            if rows and content.find("\n", rows[-1][-1].end, piece.start) < 0:
                rows[-1].append(piece)
            else:
                rows.append([piece])
        for row in rows:
            first, last = row[0], row[-1]
            before = content[content.rfind("\n", 0, first.start) + 1 : first.start]
            after = regex.compile(r"[ \t]*(?:\r?\n[ \t>]*(?P<next>.?)|\Z)").match(content, last.end)
            is_alone = after and not before.strip(" \t>")
            has_prose = any(content[one.end : other.start].strip() for one, other in zip(row, row[1:], strict=False))
            is_around = (first.role, last.role, first.name) == ("open", "close", last.name)
            if is_alone and not has_prose:
                yield Piece(first.start, last.end, "block", "", [title for piece in row for title in piece.titles])
            elif is_alone and after and is_around and after["next"] in (None, "", "\r", "<"):
                yield Piece(first.start, first.end, "block", "", first.titles)
                yield from (*row[1:-1], Piece(last.start, last.end, "block", marker=""))
            else:
                yield from row

    def _in_place_of(self, piece: Piece) -> Edit:
        if piece.role != "block":
            return piece.start, piece.end, FILLER * (piece.end - piece.start)
        blank = regex.sub(r"[^\r\n]", " ", self._content[piece.start : piece.end])
        return piece.start, piece.end, piece.marker + blank[len(piece.marker) :]

    def _as_list_items(self, tree: Node) -> Iterator[Edit]:
        """MDX has no indented code, so what the parser took for that is shown as an item's content."""
        for node in descendants(tree):
            if (
                node.kind == "CodeBlock"
                and node.details == "Indented"
                and self.text[node.start - 4 : node.start] == "    "
            ):
                yield node.start - 4, node.start - 3, "-"
