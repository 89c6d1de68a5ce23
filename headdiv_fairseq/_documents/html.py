"""HTML. Only text nodes and a few attributes are written anew, and always escaped."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate, pairwise

from .._language.characters import clean
from .base import Spliced
from .texts import Code, Part, Text

_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd mark math nobr q rp rt ruby s "
    "samp small span strike strong sub sup svg time tt u var wbr".split()
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_KEPT = frozenset(
    "code iframe kbd math noembed noframes plaintext pre samp script style sub sup svg textarea tt var xmp".split()
)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'/=>]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_SPOKEN = ("alt", "title", "placeholder", "aria-label", "label")
_DESCRIPTIONS = ("description", "og:title", "og:description", "twitter:title", "twitter:description")


@dataclass
class Token:
    kind: str  # text, start, end or other
    start: int
    end: int = 0
    tag: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    is_empty: bool = False


class _Tokens(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._lines = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
        with suppress(AssertionError):  # the parser's own, for an odd <![
            self.feed(text)
            if not self.rawdata.startswith("<"):
                self.close()
        self._add("other")  # what is never closed

    def _add(self, kind: str, tag: str = "", attrs: list[tuple[str, str | None]] | None = None) -> None:
        line, column = self.getpos()
        if kind != "text" or not self.tokens or self.tokens[-1].kind != "text":
            self.tokens.append(Token(kind, self._lines[line - 1] + column, 0, tag, dict(attrs or ()), tag in _VOID))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("start", tag, attrs)
        self.tokens[-1].is_empty = tag not in ("script", "style")  # a browser would read on inside those

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def tokens_of(content: str, start: int, end: int) -> list[Token]:
    """They cover this stretch without a gap."""
    tokens = _Tokens(content[start:end]).tokens
    for each in tokens:
        each.start += start
    for each, following in pairwise([*tokens, Token("", end)]):
        each.end = following.start
    return [each for each in tokens if each.start < each.end]


class Html(Spliced):
    def read(self) -> None:
        self.read_html(0, len(self.content))

    def written(self) -> bytes:
        encoding = self.request.encoding  # which the page may declare
        return self.whole().encode(encoding, "xmlcharrefreplace") if encoding else super().written()

    def read_html(self, start: int, end: int) -> None:
        parts: list[Part] = []
        for token, part in self._parts(tokens_of(self.content, start, end)):
            if part is None:
                self._add_run(parts, start, token.start)
                parts, start = [], token.end
            else:
                parts.append(part)
        self._add_run(parts, start, end)

    def is_kept(self, token: Token) -> bool:
        """Whether nothing in this element is translated."""
        values = {name: (value or "").lower() for name, value in token.attributes.items()}
        is_forbidden = values.get("translate") == "no" or "notranslate" in values.get("class", "").split()
        return (
            token.tag in _KEPT or is_forbidden or (self.request.is_target(values.get("lang")) and token.tag != "html")
        )

    def code_of(self, token: Token) -> Code:
        span = token.start, token.end
        if token.kind == "other" or token.is_empty:
            return Code("point", span)
        if token.kind == "start":
            return Code("open", span, token.tag)
        return Code("close", span, token.tag)

    def read_attributes(self, token: Token) -> None:
        values = token.attributes
        names = [*_SPOKEN, *["content"] * ((values.get("name") or values.get("property")) in _DESCRIPTIONS)]
        names += ["value"] * (token.tag == "input" and values.get("type") in ("button", "submit", "reset"))
        for found in _ATTRIBUTE.finditer(self.content, token.start, token.end):
            name = found[1].lower()
            if name in names:
                text = self.add(f"line {self.line_of(found.start())}, {name}", [values.get(name) or ""], flows=True)
                self.edit(*found.span(2), text, partial(_quoted, text))
            elif name in ("lang", "xml:lang") and self._is_of_source(token, values.get(name)):
                self.edit(*found.span(2), None, lambda: f'"{self.request.target}"')

    def _is_of_source(self, token: Token, language: str | None) -> bool:
        return self.request.is_source(language) or token.tag == "html"

    def _parts(self, tokens: list[Token]) -> Iterator[tuple[Token, Part | None]]:
        """With None where a text ends."""
        rest = iter(tokens)
        last_ends = {each.tag: each.start for each in tokens if each.kind == "end"}
        for token in rest:
            if token.kind == "text":
                yield token, html.unescape(self.content[token.start : token.end])
                continue
            is_inline = token.tag in _INLINE or token.kind == "other"
            if token.kind == "start" and self.is_kept(token):
                is_closed = last_ends.get(token.tag, 0) > token.start or token.tag in _KEPT
                token.end = _end_of(token, rest) if is_closed and not token.is_empty else token.end
                yield (
                    token,
                    Code("point" if token.tag == "svg" else "word", (token.start, token.end)) if is_inline else None,
                )
                continue
            if token.kind == "start":
                self.read_attributes(token)
            yield token, self.code_of(token) if is_inline else None

    def _add_run(self, parts: list[Part], start: int, end: int) -> None:
        if any(isinstance(each, str) and clean(each) for each in parts):
            first = end - len(self.content[start:end].lstrip())
            text = self.add(f"line {self.line_of(first)}", parts, flows=True)
            self.edit(start, end, text, lambda: "".join(map(self._written_part, text.parts())))

    def _written_part(self, part: Part) -> str:
        return html.escape(part, False).replace("\xa0", "&nbsp;") if isinstance(part, str) else self.spelt(*part.value)


def _end_of(element: Token, rest: Iterator[Token]) -> int:
    depth, end = 1, element.end
    while depth and (token := next(rest, None)):
        depth += (token.tag == element.tag and not token.is_empty) * (1 if token.kind == "start" else -1)
        end = token.end
    return end


def _quoted(text: Text) -> str:
    return '"' + html.escape(text.whole, False).replace('"', "&quot;") + '"'
