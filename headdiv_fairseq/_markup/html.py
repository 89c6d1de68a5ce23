"""The one tokenizer of HTML, for files and for lines, and what each element is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import Literal

INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd mark math nobr q rp rt ruby s "
    "samp small span strike strong sub sup svg time tt u var wbr".split()
)
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())

Kind = Literal["text", "start", "end", "other", "unread"]  # the last is all that follows what is never closed
_Attributes = list[tuple[str, str | None]]


@dataclass
class Token:
    kind: Kind
    start: int
    end: int = 0
    tag: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    is_empty: bool = False

    @property
    def forbids_translation(self) -> bool:
        translate, classes = ((self.attributes.get(name) or "").lower() for name in ("translate", "class"))
        return translate.strip('\\"') == "no" or "notranslate" in classes.replace('\\"', " ").split()


def tokens_of(text: str, offset: int = 0, is_no_tag: Callable[[Token], bool] | None = None) -> list[Token]:
    """They cover the text, whose start is at the offset. From a start tag that `is_no_tag` rejects, it is unread."""
    tokens = _Tokenizer(text, offset, is_no_tag).tokens
    for token, following in pairwise([*tokens, Token("other", offset + len(text))]):
        token.end = following.start
    return [token for token in tokens if token.start < token.end]


class _Tokenizer(HTMLParser):
    def __init__(self, text: str, offset: int, is_no_tag: Callable[[Token], bool] | None) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._is_no_tag = is_no_tag
        self._lines = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=offset))
        with suppress(StopIteration, AssertionError):  # the second is the parser's own, for an odd <![
            self.feed(text)
            if not self.rawdata.startswith("<"):
                self.close()
        self.tokens.append(Token("unread", self._place))

    @property
    def _place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: _Attributes) -> None:
        token = Token("start", self._place, 0, tag, dict(attrs), tag in VOID)
        if self._is_no_tag and self._is_no_tag(token):
            raise StopIteration
        self.tokens.append(token)

    def handle_startendtag(self, tag: str, attrs: _Attributes) -> None:
        self.handle_starttag(tag, attrs)
        self.tokens[-1].is_empty = tag not in ("script", "style")  # a browser would read on inside those

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append(Token("end", self._place, 0, tag, is_empty=tag in VOID))

    def handle_data(self, data: str) -> None:
        if not self.tokens or self.tokens[-1].kind != "text":
            self.tokens.append(Token("text", self._place))

    def handle_comment(self, data: str) -> None:
        self.tokens.append(Token("other", self._place))

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]
