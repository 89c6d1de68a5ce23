"""A document's texts, through a pipeline or from a review table."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from .._documents.base import Document
from .._documents.review import Reviewed
from .._documents.texts import Text
from .._errors import HeaddivError, require
from .._formats.lines import windows
from .._language.characters import clean
from .._markup.marks import Mark, find_marks, marks_within
from .._markup.masking import Masked
from .._options.decoding import Choosing
from .._runs.unfinished import Work
from .._selection.results import Translations
from .._selection.translation import Translation, quoted
from .job import Job
from .joining import joined
from .passages import Passage
from .record import Record
from .segment import Segment

logger = logging.getLogger("headdiv_fairseq")


def translate_texts(document: Document, job: Job, work: Work, others: dict[str, Any], bar: Any) -> None:
    """Gives each text its result, in pieces that a later run can go on from. others: more settings for it to share."""
    pipeline, work.is_costly = job.pipeline, job.is_llm
    rest, before = iter(document.texts), ""
    for texts, state in work.resume(partial(job.settings, others), rest, _key):
        for text, stored in zip(texts, state, strict=True):
            fill(text, Translations.restored(stored))
        before = texts[-1].source
        bar.update(len(texts))
    for texts in windows(rest, pipeline.window):
        passages = (passage_of(document, text) for text in texts)
        done = []
        try:
            for text, (passage, record) in zip(texts, pipeline.translate(passages, before), strict=True):
                fill(text, laid_out(passage, record))
                record.warn_of_faults(job.options.variety is not None)
                done.append(text)
                bar.update()
        finally:
            if len(done) == len(texts) or (done and job.is_llm):
                work.keep(list(map(_key, done)), [each.result.stored() for each in done] if work.is_kept else None)
        before = texts[-1].source
    for note in document.notes:
        logger.info(note)


def apply_review(document: Document, name: str, review: dict[str, list[Reviewed]]) -> None:
    """Every sentence needs its row, and every row its sentence."""
    known = {clean(text.location) for text in document.texts}
    for location in (each for each in review if each not in known):
        raise HeaddivError(f"{name}: {document.request.name} has nothing to translate at {location}")
    for text in document.texts:
        passage = passage_of(document, text)
        try:
            segments = list(_reviewed(document, passage, review.get(clean(text.location), [])))
        except HeaddivError as error:
            raise HeaddivError(f"{name}: {error}") from None
        fill(text, laid_out(passage, joined(passage, segments, Choosing(m=1), is_checked=False)))


def passage_of(document: Document, text: Text) -> Passage:
    return Passage.of(1, text.source, document.request.text_options, text.flows, text.location)


def laid_out(passage: Passage, record: Record) -> Translations:
    return replace(record, translations=list(map(passage.laid_out, record.checked()))).result()


def fill(text: Text, result: Translations) -> None:
    """A text that comes back as it was keeps its bytes."""
    text.result = result
    if any(each.translations[0].text != each.source for each in result.sentences):
        text.translation = result[0].text


def _key(text: Text) -> str:
    return text.source


def _reviewed(document: Document, passage: Passage, rows: list[Reviewed]) -> Iterator[Segment]:
    text, options, end = passage.text, document.request.text_options, 0
    patterns = options.patterns()
    marks = find_marks(text, patterns) if options.protects() else []
    flat = text.replace("\n", " ")

    def require_no_words(start: int, stop: int) -> None:
        require(
            not Masked(text[start:stop], marks_within(marks, start, stop)).has_words,
            f"{passage.lines[0].place}: no row has its source {quoted(flat[start:stop].strip())}",
        )

    for row in rows:
        start = flat.find(row.source, end) if row.source else -1
        while start >= 0 and any(mark.start < start < mark.end for mark in marks):
            start = flat.find(row.source, start + 1)
        require(start >= 0, f"{row.location}: the source no longer matches {document.request.name}")
        require(row.translation, f"{row.location} has no translation")
        require_no_words(end, start)
        end = start + len(row.source)
        own = marks_within(marks, start, end)
        _check_marks(row, own)
        translations = list(row.found) or [Translation(row.translation, 0.0)]
        yield Segment(text[start:end], span=(start, end), marks=own, translations=translations)
    require_no_words(end, len(text))


def _check_marks(row: Reviewed, marks: list[Mark]) -> None:
    """A reviewer may well drop an emoji or a hashtag."""
    needed = Counter(
        mark.text
        for mark in marks
        if mark.text[0] in "<{%$" or (mark.is_spoken and mark.text[0] not in "#&\\" and not mark.reading)
    )
    for mark in needed:
        found, wanted = row.translation.count(mark), row.source.count(mark)
        require(
            found == wanted, f"{row.location}: the translation {'lacks' if found < wanted else 'repeats'} {mark:.80}"
        )
