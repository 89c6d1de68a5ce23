"""Tags of HTML and XML, and the elements whose text is not to be translated."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser

from .base import Kind, Mark

_BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption dd details div dl dt figcaption figure footer form h1 h2 h3 "
    "h4 h5 h6 head header hr html label legend li main nav ol option p pre section select summary table tbody td "
    "tfoot th thead title tr ul".split()
)
_VOID_TAGS = frozenset("br img input link meta wbr".split())
_INLINE_TAGS = frozenset("a abbr b cite code del em font i ins kbd mark q s small span strong sub sup u".split())
_KEPT_WHOLE: dict[str, Kind] = {
    **dict.fromkeys(("code", "math", "sub", "sup", "xliff:g"), "word"),
    **dict.fromkeys(("script", "style"), "block"),
    "svg": "point",
}
_NUMBERED = re.compile(r"<(/?)(\d{1,5}) ?(/?)>")  # react-i18next's and our documents', which are not HTML
_MOST_FALSE_STARTS = 50  # each costs another reading of the text


@dataclass(frozen=True)
class _Tag:
    start: int
    end: int
    name: str = ""  # none for a comment or a declaration
    closes: bool = False
    is_empty: bool = False
    forbids_translation: bool = False


class _Reader(HTMLParser):
    """Collects tags until something only looks like one, as in x<y and y>z, or is never closed."""

    def __init__(self, text: str, offset: int) -> None:
        super().__init__()
        self.tags: list[_Tag] = []
        self._text, self._offset = text, offset
        with suppress(StopIteration, AssertionError):  # the second is the parser's own, for <![
            self.feed(text[offset:].replace("\n", " "))

    @property
    def place(self) -> int:
        return self._offset + self.getpos()[1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]], is_empty: bool = False) -> None:
        start, values = self.place, dict(attrs)
        is_comparison = attrs and not any(values.values()) and self._text[start - 1 : start].isalnum()
        if is_comparison or not re.fullmatch(r"[\w:.-]+", tag) or any("<" in name for name in values):
            raise StopIteration
        translate, classes = (re.findall(r"\w+", (values.get(name) or "").lower()) for name in ("translate", "class"))
        end = start + len(self.get_starttag_text() or "")
        self.tags.append(_Tag(start, end, tag, False, is_empty, translate == ["no"] or "notranslate" in classes))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, is_empty=True)

    def handle_endtag(self, tag: str) -> None:
        self.tags.append(_Tag(self.place, self._text.index(">", self.place) + 1, tag, closes=True))

    def handle_comment(self, data: str) -> None:
        if self._text.startswith("<!", self.place):
            self.tags.append(_Tag(self.place, self._text.index(">", self.place + len(data) + 2) + 1))

    handle_decl = unknown_decl = handle_comment  # type: ignore[assignment]


def tags(text: str) -> Iterator[Mark]:
    """A lone tag that HTML does not know, such as <name>, is a placeholder."""
    found = sorted(_tags(text), key=lambda tag: tag.start) if "<" in text else []
    real = _INLINE_TAGS | {tag.name for tag in found if tag.closes}
    waiting: defaultdict[str, list[_Tag]] = defaultdict(list)
    whole: list[tuple[_Tag, _Tag, Kind]] = []
    for tag in found:
        name, kind = tag.name, _kind(tag)
        yield Mark(
            tag.start, text[tag.start : tag.end], "word" if kind == "open" and name not in real else kind, name=name
        )
        if not tag.closes and not tag.is_empty:
            waiting[name].append(tag)
        elif tag.closes and waiting[name]:
            opening = waiting[name].pop()
            if name in _KEPT_WHOLE or opening.forbids_translation:
                while whole and whole[-1][0].start > opening.start:
                    whole.pop()
                whole.append((opening, tag, _KEPT_WHOLE.get(name, kind if kind == "block" else "word")))
    for opening, closing, kind in whole:
        is_raised = opening.name in ("sub", "sup")
        reading = text[opening.end : closing.start] * is_raised
        yield Mark(opening.start, text[opening.start : closing.end], kind, reading=reading, is_raised=is_raised)


def _tags(text: str) -> Iterator[_Tag]:
    for each in _NUMBERED.finditer(text):
        yield _Tag(*each.span(), each[2], bool(each[1]), bool(each[3]))
    place = 0
    for _ in range(_MOST_FALSE_STARTS):
        reader = _Reader(text, place)
        yield from reader.tags
        if (place := text.find("<", reader.place + 1)) < 0:
            return


def _kind(tag: _Tag) -> Kind:
    if tag.name in _BLOCK_TAGS:
        return "block"
    if not tag.name or tag.name in _VOID_TAGS:
        return "point"
    if tag.is_empty:
        return "word"  # as XLIFF's <x id="1"/>, which holds the place of a value
    return "close" if tag.closes else "open"
