"""Lines of real text: several sentences, placeholders and markup. Line n is still record n."""

import logging
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, tee

from .._formats.lines import Line, windows
from .._language.sentences import Span, block_cuts, join_sentences, pause_cut, sentence_cuts, spans_between
from .._markup.marks import Mark, find_marks
from .._markup.masking import Masked
from .._selection.translation import Translation, shifted
from .pipeline import Pipeline
from .protection import Protected
from .records import Record, Source

logger = logging.getLogger("headdiv_fairseq")

_LONGEST_SENTENCE = 120  # subword tokens: models trained on sentences leave out parts of longer ones
_NAMED_LINES, _WATCHED_LINES = 3, 200
_WATCHED_CHARACTERS = 5000


@dataclass(frozen=True)
class Part:
    """A sentence, or something between sentences that is copied."""

    line: Line
    marks: list[Mark]
    gap: str  # the white space before it
    is_copied: bool


class Documents:
    """A pipeline, with the splitting and protecting that its text options ask for."""

    def __init__(self, pipeline: Pipeline, warns: bool = True) -> None:
        self.pipeline, self._text, self._patterns = pipeline, pipeline.text, pipeline.text.patterns()
        self._warns, self._language = warns, pipeline.model.folder.settings.source_lang
        self._watches_sentences = warns and not (self._text.split_sentences or self._text.pre_encoded)
        self._watches_marks = warns and not (self._text.protects or self._text.pre_encoded)

    def translate(self, lines: Iterable[Line]) -> Iterator[Record]:
        for record in self._records(lines):
            if self._warns:
                record.warn_of_faults()
            yield record

    def _records(self, lines: Iterable[Line]) -> Iterator[Record]:
        """The one place that cuts the work into windows, of sentences: a line may hold thousands."""
        lines = self._watched(lines)
        if not (self._text.split_sentences or self._text.protects):
            yield from (
                each for window in windows(lines, self.pipeline.window) for each in self.pipeline.translate(window)
            )
            return
        ahead, behind = tee((line, list(self.parts(line))) for line in lines)
        sentences = ((part.line, part.marks) for _, parts in ahead for part in parts if not part.is_copied)
        records = (
            each
            for window in windows(sentences, self.pipeline.window)
            for each in Protected(self.pipeline, window).records()
        )
        for line, parts in behind:
            yield self.joined(line, parts, [None if part.is_copied else next(records) for part in parts])

    def parts(self, line: Line) -> Iterator[Part]:
        if line.fault or not (self._text.split_sentences or self._text.protects):
            yield Part(line, [], "", False)
            return
        marks = find_marks(line.text, self._patterns)
        starts = [mark.start for mark in marks]

        def within(span: Span) -> tuple[str, list[Mark]]:
            own = marks[bisect_left(starts, span[0]) : bisect_left(starts, span[1])]
            return line.text[span[0] : span[1]], [replace(mark, start=mark.start - span[0]) for mark in own]

        def sentences(span: Span) -> Iterator[Span]:
            text, own = within(span)
            return _shifted(spans_between(text, sentence_cuts(text, self._language, own)), span[0])

        def halves(span: Span) -> Iterator[Span]:
            text, own = within(span)
            if self._fits(text, own) or (cut := pause_cut(text, own)) is None:
                yield span
                return
            for half in _shifted(spans_between(text, [cut]), span[0]):
                yield from halves(half)

        spans = spans_between(line.text, block_cuts(marks) if self._text.protects else [])
        if self._text.split_sentences:
            spans = (half for block in spans for sentence in sentences(block) for half in halves(sentence))
        end = 0
        for span in spans:
            text, own = within(span)
            own = own if self._text.protects else []
            is_copied = not Masked(text, own).has_words  # a model would make some up
            yield Part(replace(line, text=text), own, line.text[end : span[0]], is_copied)
            end = span[1]

    def _fits(self, text: str, marks: list[Mark]) -> bool:
        model = self.pipeline.model
        limit = min(model.max_source_pieces, _LONGEST_SENTENCE)
        if len(marks) > 2 * _LONGEST_SENTENCE:
            return False
        seen = Masked(text, marks).text if self._text.protects else text
        return len(seen) < 4 or (len(seen) <= 20 * limit and len(model.source.codec.encode(seen)) <= limit)

    def joined(self, line: Line, parts: list[Part], records: list[Record | None]) -> Record:
        """Output i joins each sentence's output i. A sentence that has fewer starts again from its first."""
        sources = [record.source for record in records if record]
        status = next((source.status for source in sources if source.status), None)
        error = next((source.error for source in sources if source.error), None)
        whole = Source(line, [piece for source in sources for piece in source.pieces], status, error)
        if not parts or error or status == "skipped":
            return Record(whole, [])
        gaps = [kept_gap(*pair) for pair in pairwise(parts)]
        certain = 1.0 if self.pipeline.options.has_doubts else None
        choices = [
            record.translations
            if record and record.translations
            else [Translation(part.line.text, 0.0, confidence=certain)]
            for part, record in zip(parts, records, strict=True)
        ]
        weights = [len(record.source.pieces) if record else 0 for record in records]
        options = self.pipeline.options
        count = max(map(len, choices)) if whole.pieces or options.at_most else options.outputs
        outputs = ([own[index % len(own)] for own in choices] for index in range(count))
        return Record(whole, [_as_one(each, gaps, weights) for each in outputs])

    def _watched(self, lines: Iterable[Line]) -> Iterator[Line]:
        for some in windows(lines, _WATCHED_LINES):
            self._warn_of_missing_flags(some)
            yield from some

    def _warn_of_missing_flags(self, window: list[Line]) -> None:
        several, marked = [], []
        for line in window if self._watches_sentences or self._watches_marks else ():
            marks = find_marks(text := line.text[:_WATCHED_CHARACTERS])
            if self._watches_marks and marks:
                marked.append(line.number)
            if self._watches_sentences and sentence_cuts(text, self._language, marks):
                several.append(line.number)
        advice = []
        if several:
            advice.append(f"several sentences share {_named(several)}, and some may be lost: pass --split-sentences")
        if marked:
            advice.append(f"placeholders, tags, addresses or emoji on {_named(marked)} may be lost: pass --protect")
        if advice:
            logger.warning("; ".join(advice))
        self._watches_sentences &= not several
        self._watches_marks &= not marked


def kept_gap(before: Part, after: Part) -> str | None:
    """None where the target's script decides."""
    return after.gap if before.is_copied or after.is_copied or "\t" in after.gap else None


def _shifted(spans: Iterable[Span], by: int) -> Iterator[Span]:
    return ((start + by, end + by) for start, end in spans)


def _as_one(sentences: list[Translation], gaps: Sequence[str | None], weights: list[int]) -> Translation:
    if len(sentences) == 1:
        return sentences[0]
    score = sum(each.score * weight for each, weight in zip(sentences, weights, strict=True)) / max(sum(weights), 1)
    unplaced = dict.fromkeys(mark for each in sentences for mark in each.unplaced)
    text, doubts, end = join_sentences([each.text for each in sentences], gaps), [], 0
    for each in sentences:
        start = text.index(each.text, end)
        doubts += [shifted(doubt, start) for doubt in each.doubts]
        end = start + len(each.text)
    known = [each.confidence for each in sentences if each.confidence is not None]
    return Translation(text, score, tuple(unplaced), math.prod(known) if known else None, tuple(dict.fromkeys(doubts)))


def _named(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:_NAMED_LINES])) + (" and more" if len(numbers) > _NAMED_LINES else "")
    return f"line{'s' if len(numbers) > 1 else ''} {listed}"
