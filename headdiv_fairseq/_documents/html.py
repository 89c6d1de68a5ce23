"""HTML. Only text nodes and a few attributes are written anew, and always escaped."""

import html
import re
from collections.abc import Iterator
from functools import partial

from .._language.characters import clean
from .._markup.html import INLINE, Token, tokens_of
from .hashes import squeezed
from .spliced import Spliced
from .texts import Code, Part, Text

_KEPT = frozenset(
    "code iframe kbd math noembed noframes plaintext pre samp script style sub sup svg textarea tt var xmp".split()
)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'/=>]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_SPOKEN = ("alt", "title", "placeholder", "aria-label", "label")
_DESCRIPTIONS = ("description", "og:title", "og:description", "twitter:title", "twitter:description")
_CHARSET = r"""(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]+)"""
_DECLARED_WITHIN = 4096  # bytes


class Html(Spliced):
    def declared_encoding(self) -> str | None:
        found = re.search(_CHARSET, self.request.data[:_DECLARED_WITHIN].decode("latin-1"))
        return found[1] if found else None

    def read(self) -> None:
        self.is_written_in_utf_8 = bool(self.declared_encoding()) or self.encoding.startswith("utf")
        self.read_html(self.content)
        if self.declared_encoding() and not self.request.is_typed and (found := re.search(_CHARSET, self.content)):
            is_true = found[1].lower() == "utf-8"
            self.edit(*found.span(1), None, lambda: found[1] if is_true else "utf-8")

    def written(self) -> bytes:
        """A page that declares no encoding keeps the one that its server must have named."""
        return (
            super().written() if self.is_written_in_utf_8 else self.whole().encode(self.encoding, "xmlcharrefreplace")
        )

    def read_html(self, stretch: str, start: int = 0, margin: str = "") -> None:
        """A stretch of the content, from this place. margin: the signs of a quotation that begin each line."""
        parts: list[Part] = []
        self._kept_until, end = 0, start + len(stretch)
        for token, part in self._parts(stretch, start):
            if part is None:
                self._add_run(parts, start, token.start, margin)
                parts, start = [], token.end
            else:
                parts.append(part)
        self._add_run(parts, start, end, margin)

    def is_kept(self, token: Token) -> bool:
        """Whether nothing in this element is translated."""
        return token.tag in _KEPT or token.forbids_translation or self._is_in_the_target_language(token)

    def code_of(self, token: Token) -> Code:
        if not token.tag or token.is_empty:
            return self.code("point", token.start, token.end, token.tag)
        return self.code("open" if token.kind == "start" else "close", token.start, token.end, token.tag)

    def read_attributes(self, token: Token, is_kept: bool = False) -> None:
        values, names = token.attributes, list(_SPOKEN)
        is_whole_page = token.tag in ("html", "body") or self.request.is_source(values.get("lang"))
        direction = self.request.direction if is_whole_page and not is_kept else None
        if (values.get("name") or values.get("property")) in _DESCRIPTIONS:
            names.append("content")
        if token.tag == "input" and values.get("type") in ("button", "submit", "reset"):
            names.append("value")
        for found in _ATTRIBUTE.finditer(self.content, token.start, token.end):
            name = found[1].lower()
            if name in names:
                location = f"line {self.line_of(found.start())}, {name}"
                owner = f"{name} of {values.get('src') or values.get('href') or token.tag}"
                text = self.add(location, [values.get(name) or ""], flows=True, name=owner)
                text.is_kept |= is_kept
                self.edit(*found.span(2), text, partial(_quoted, text), "attribute")
            elif name in ("lang", "xml:lang") and self._is_of_source(token, values.get(name)) and not is_kept:
                self.edit(*found.span(2), None, lambda: f'"{self.request.target}"')
            elif name == "dir" and direction and (values[name] or "").lower() in ("ltr", "rtl"):
                self.edit(*found.span(2), None, lambda: f'"{direction}"')
        if direction and token.tag == "html" and "dir" not in values:
            self._add_attribute(token, f'dir="{direction}"')

    def _add_attribute(self, token: Token, attribute: str) -> None:
        place = token.start + len(self.content[token.start : token.end].rstrip("> \t\r\n"))
        self.edit(place, place, None, lambda: f" {attribute}")

    def _keep_value(self, option: Token, label: str) -> None:
        """An option without a value submits its text."""
        if "value" not in option.attributes and any(map(str.isalpha, label)):
            self._add_attribute(option, f'value="{html.escape(squeezed(html.unescape(label)))}"')

    def _is_in_the_target_language(self, token: Token) -> bool:
        """In an output, it may well be one that was translated."""
        language = token.attributes.get("lang")
        return token.tag != "html" and not self.request.output_of and self.request.is_target(language)

    def _is_of_source(self, token: Token, language: str | None) -> bool:
        return self.request.is_source(language) or token.tag == "html"

    def _parts(self, stretch: str, offset: int) -> Iterator[tuple[Token, Part | None]]:
        """With None where a text ends. The texts of a block that is kept on purpose are listed, as kept."""
        tokens = tokens_of(stretch, offset)
        last_ends = {each.tag: each.start for each in tokens if each.kind == "end"}
        done = 0
        for at, token in enumerate(tokens):
            if token.start < done:
                continue
            if token.kind == "text":
                yield token, html.unescape(stretch[token.start - offset : token.end - offset])
                continue
            is_inline, is_kept = token.tag in INLINE or not token.tag, token.start < self._kept_until
            if token.kind == "start" and self.is_kept(token):
                is_closed = last_ends.get(token.tag, 0) > token.start or token.tag in _KEPT
                is_whole = is_inline or token.tag in _KEPT
                end = (
                    _end_of(tokens, at) if is_closed and not token.is_empty and (is_whole or not is_kept) else token.end
                )
                if not is_whole:
                    yield token, None
                    self._kept_until = max(self._kept_until, end)
                    self.read_attributes(token, is_kept=True)
                    continue
                self.read_attributes(token, is_kept or token.tag != "textarea" or token.forbids_translation)
                done, role = end, "point" if token.tag == "svg" else "word"
                yield Token("start", token.start, end), self.code(role, token.start, end) if is_inline else None
                continue
            if token.kind == "start":
                self.read_attributes(token, is_kept)
            if token.kind == "start" and token.tag == "option" and not is_kept:
                for label in (each for each in tokens[at + 1 : at + 2] if each.kind == "text"):
                    self._keep_value(token, stretch[label.start - offset : label.end - offset])
            yield token, self.code_of(token) if is_inline else None

    def _add_run(self, parts: list[Part], start: int, end: int, margin: str) -> None:
        if not any(isinstance(each, str) and clean(each) for each in parts):
            return

        def write() -> str:
            return "".join(
                _escaped(each, margin) if isinstance(each, str) else self.spelt(*each.value) for each in text.parts()
            )

        first = end - len(self.content[start:end].lstrip())
        text = self.add(f"line {self.line_of(first)}", parts, flows=True)
        text.is_kept |= start < self._kept_until
        self.edit(start, end, text, write, "html")


def _escaped(text: str, margin: str) -> str:
    escaped = html.escape(text, False).replace("\xa0", "&nbsp;")
    return re.sub(rf"\n {{1,{len(margin)}}}", f"\n{margin}", escaped) if margin else escaped


def _end_of(tokens: list[Token], first: int) -> int:
    """Of the element that this token starts."""
    depth = 0
    for at in range(first, len(tokens)):
        if tokens[at].tag == tokens[first].tag and not tokens[at].is_empty:
            depth += 1 if tokens[at].kind == "start" else -1
        if not depth:
            return tokens[at].end
    return tokens[-1].end


def _quoted(text: Text) -> str:
    return '"' + html.escape(text.whole, False).replace('"', "&quot;") + '"'
