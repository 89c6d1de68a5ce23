"""Tags of HTML and XML, and the elements whose text is not to be translated."""

import re
from collections import defaultdict
from collections.abc import Iterator

from .base import Kind, Mark

_BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption dd details div dl dt figcaption figure footer form h1 h2 h3 "
    "h4 h5 h6 head header hr html label legend li main nav ol option p pre section select summary table tbody td "
    "tfoot th thead title tr ul".split()
)
_VOID_TAGS = frozenset("br img input link meta wbr".split())
_INLINE_TAGS = frozenset("a abbr b cite code del em font i ins kbd mark q s small span strong sub sup u".split())
_KEPT_WHOLE: dict[str, Kind] = {"code": "word", "xliff:g": "word", "script": "block", "style": "block"}

_VALUE = r"""(?:"[^"]{0,2000}"|'[^']{0,2000}'|\\"[^"]{0,2000}"|[^\s"'<>]{1,2000})"""
_ATTRIBUTES = rf"(?:\s[A-Za-z_:@][\w:.-]{{0,80}}(?:\s?=\s?{_VALUE})?){{0,40}}"
_COMMENT = "<!--(?:(?!<!--|-->).)*-->"
_TAG = re.compile(rf"<(/?)([A-Za-z][\w:.-]{{0,80}}|\d{{1,3}})({_ATTRIBUTES})\s?(/?)>|{_COMMENT}|<![^<>]{{1,2000}}>")
_NO_TRANSLATION = re.compile(r"""(?i)\stranslate\s?=[\s\\"']*no\b|\sclass\s?=[\s\\"']*[\w -]*\bnotranslate\b""")


def tags(text: str) -> Iterator[Mark]:
    """A lone tag that HTML does not know, such as <name>, is a placeholder."""
    found = [tag for tag in _TAG.finditer(text) if not _is_comparison(text, tag)]
    real = _INLINE_TAGS | {tag[2].lower() for tag in found if tag[1]}
    waiting: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    whole: list[tuple[int, int, Kind]] = []
    for tag in found:
        name = (tag[2] or "").lower()
        kind = _kind(tag, name)
        yield Mark(tag.start(), tag[0], "word" if kind == "open" and name not in real else kind, name=name)
        if not tag[1] and not tag[4]:
            waiting[name].append(tag)
        elif tag[1] and waiting[name]:
            opening = waiting[name].pop()
            if name in _KEPT_WHOLE or _NO_TRANSLATION.search(opening[3]):
                while whole and whole[-1][0] > opening.start():
                    whole.pop()
                whole.append((opening.start(), tag.end(), _KEPT_WHOLE.get(name, kind if kind == "block" else "word")))
    yield from (Mark(start, text[start:end], kind) for start, end, kind in whole)


def _is_comparison(text: str, tag: re.Match[str]) -> bool:
    """x<y and y>z"""
    return bool(tag[3]) and "=" not in tag[3] and text[tag.start() - 1 : tag.start()].isalnum()


def _kind(tag: re.Match[str], name: str) -> Kind:
    if name in _BLOCK_TAGS:
        return "block"
    if not name or name in _VOID_TAGS:
        return "point"
    if tag[4]:
        return "word"  # as XLIFF's <x id="1"/>, which holds the place of a value
    return "close" if tag[1] else "open"
