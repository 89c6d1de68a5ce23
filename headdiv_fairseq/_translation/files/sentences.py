"""A text's wording, sentence by sentence: taken apart for the rows of a review, and put together from them."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

from ..._documents.texts import TAG, Text
from ..._formats.paragraphs import unwrapped
from ..._language.words import Span
from ..._markup.marks import Mark, find_marks, marks_within
from ..._markup.masking import Masked
from ..._options.decoding import Choosing
from ..._options.running import TextOptions
from ..._selection.results import UNANSWERED, Sentence, Translations
from ..._selection.translation import Translation
from ..joining import joined
from ..passages import Passage
from ..segment import Segment
from ..splitting import Splitter

Worded = dict[Span, Sequence[Translation]]  # by a sentence's place in its passage; none if it has no translation

_ONE = Choosing(m=1)


def marks_of(passage: Passage, options: TextOptions) -> list[Mark]:
    return find_marks(passage.text, options.patterns(), passage.marks) if options.protects() else []


def lacking(passage: Passage, marks: list[Mark], spans: Sequence[Span]) -> list[Span]:
    """The stretches between these that have words."""
    edges, text = [0, *(edge for span in sorted(spans) for edge in span), len(passage.text)], passage.text
    gaps = ((start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip())
    stripped = ((end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in gaps)
    return [span for span in stripped if Masked(text[slice(*span)], marks_within(marks, *span)).has_words]


def put_together(passage: Passage, marks: list[Mark], worded: Worded) -> Translations:
    """A sentence that has no translation makes it a failed one."""
    whole = (0, len(passage.text))
    if list(worded) == [whole] and worded[whole] and "\n" in passage.text:  # it brings its own line breaks
        return Translations(worded[whole], passage.lines[0], [Sentence(passage.text, list(worded[whole]), whole)])
    segments = []
    for span, translations in sorted((worded | dict.fromkeys(lacking(passage, marks, list(worded)), ())).items()):
        own = [each if "\n" not in each.text else Translation(unwrapped(each.text), 0.0) for each in translations]
        segment = Segment(passage.text[slice(*span)], span=span, marks=marks_within(marks, *span), translations=own)
        segment.status = None if own else UNANSWERED
        segments.append(segment)
    return passage.laid_out(joined(passage, segments, _ONE, is_checked=False))


def taken_apart(
    passage: Passage, wording: str, options: TextOptions, languages: tuple[str | None, str | None]
) -> Worded:
    """Into the source's sentences, if it has as many and the same tags in each. Otherwise it stays whole."""
    own = Splitter(options, languages).split(passage)
    if len(own) > 1:
        theirs = Passage.of(1, wording, options, passage.is_html)
        spans = [theirs.original_span(each.span) for each in Splitter(options, languages[::-1]).split(theirs)]
        texts = [unwrapped(wording[start:end]) for start, end in spans]
        if [Counter(TAG.findall(each.text)) for each in own] == [Counter(TAG.findall(text)) for text in texts]:
            worded: Worded = {each.span: [Translation(text, 0.0)] for each, text in zip(own, texts, strict=True)}
            if is_same(put_together(passage, marks_of(passage, options), worded)[0].text, wording):
                return worded
    return {(0, len(passage.text)): [Translation(wording if "\n" in passage.text else unwrapped(wording), 0.0)]}


def relaid(passage: Passage, text: Text, wording: str) -> str:
    """With as many lines as the source has, where line breaks are only wrapping."""
    if not text.flows or wording.count("\n") == text.source.count("\n"):
        return wording
    return put_together(passage, passage.marks, {(0, len(passage.text)): [Translation(wording, 0.0)]})[0].text


def is_same(one: str, other: str) -> bool:
    """But for plain spaces and line breaks, which a format may move, and accents, which an editor may decompose."""
    one, other = (normalize("NFC", re.sub(r"[ \t\r\n]", "", each)) for each in (one, other))
    return one == other
