"""Translate sentences with their marks hidden, try again where the model loses one, and put them back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from .._formats.lines import Line
from .._language.links import Links
from .._markup.marks import Mark
from .._markup.masking import ATTEMPTS, Masked
from .._markup.restoring import needs_links, restore
from .._options.decoding import Decoding
from .._selection.candidates import gist_of
from .._selection.pool import Sentence
from .._selection.translation import Doubt, Translation, rewritten
from .engine.attention import link_texts
from .pipeline import Pipeline, Searched
from .records import Record, Source


@dataclass(frozen=True, eq=False)
class _Draft:
    """A translation that still has its stand-ins."""

    masked: Masked
    source: Source
    translation: Translation

    @property
    def losses(self) -> int:
        return len(self.masked.lost(self.translation.text))

    @property
    def gist(self) -> str:
        return gist_of(_bare(self.masked, self.translation.text))

    @property
    def wording(self) -> str:
        """The same for two drafts that differ only in their stand-ins."""
        text = self.translation.text
        for each in self.masked.hidden:
            text = text.replace(each.stand_in, each.text)
        return text


class Protected:
    """A window of sentences. One without marks gets just what the pipeline gives it."""

    def __init__(self, pipeline: Pipeline, sentences: Sequence[tuple[Line, list[Mark]]]) -> None:
        self._pipeline, self._sentences = pipeline, sentences
        self._found: dict[tuple[int, int], tuple[Masked, Searched]] = {}  # by sentence and attempt
        self._links: dict[tuple[str, str], Links] = {}  # by the masked sentence and its translation

    def records(self, options: Decoding | None = None) -> list[Record]:
        """With options that weigh diversity otherwise, it picks again from the searches that it has."""
        pipeline = self._pipeline
        sources: dict[int, Source] = {}
        drafts: dict[int, list[_Draft]] = {}
        is_distinct = pipeline.options.variety is not None or pipeline.options.at_most
        waiting = list(range(len(self._sentences)))
        for attempt in range(ATTEMPTS):
            found = self._find(waiting, attempt)
            records = pipeline.records([searched for _, searched in found], options)
            for index, (masked, _), record in zip(waiting, found, records, strict=True):
                new = [_Draft(masked, record.source, each) for each in record.translations]
                drafts[index] = _mended(drafts[index], new, is_distinct) if attempt else new
                sources.setdefault(index, record.source)
            waiting = [
                index for index in waiting if not sources[index].status and any(each.losses for each in drafts[index])
            ]
        self._link([each for own in drafts.values() for each in own])
        return [Record(sources[index], [_restored(each, self._links) for each in own]) for index, own in drafts.items()]

    def _find(self, wanted: list[int], attempt: int) -> list[tuple[Masked, Searched]]:
        if new := {index: self._sentences[index] for index in wanted if (index, attempt) not in self._found}:
            masked = [Masked(line.text, marks, attempt) for line, marks in new.values()]
            lines = [replace(line, text=each.text) for (line, _), each in zip(new.values(), masked, strict=True)]
            found = self._pipeline.find(self._pipeline.encoder.encode(lines), list(map(_asked, masked)))
            for index, each, searched in zip(new, masked, found, strict=True):
                self._found[index, attempt] = each, searched
        return [self._found[index, attempt] for index in wanted]

    def _link(self, drafts: list[_Draft]) -> None:
        wanted = {
            pair: each.source.pieces
            for each in drafts
            if (pair := (each.masked.text, each.translation.text)) not in self._links
            and pair[1]
            and needs_links(each.masked, pair[1])
        }
        self._links |= link_texts(self._pipeline.model, wanted)


def _asked(masked: Masked) -> Sentence:
    if not masked.hidden:
        return Sentence("")
    return Sentence(
        "", demands=(lambda text: [Doubt("missing")] * bool(masked.lost(text)),), wording=partial(_bare, masked)
    )


def _bare(masked: Masked, text: str) -> str:
    """Without its stand-ins: one that is lost or repeated is mended later, and then makes no difference."""
    edges = sorted(edge for each in masked.hidden for span in each.found_in(text) for edge in span)
    return " ".join(text[start:end] for start, end in zip([0, *edges[1::2]], [*edges[::2], len(text)], strict=True))


def _mended(old: list[_Draft], new: list[_Draft], is_distinct: bool) -> list[_Draft]:
    """Each faulty draft gives its place to a sounder one, if possible in a wording that is not there yet."""
    drafts, scores = list(old), [each.translation.score for each in old]
    for index, draft in enumerate(old):
        present = {each.wording for each in drafts if each is not draft}
        taken = {each.gist for each in drafts if each is not draft} if is_distinct else ()
        if sounder := [each for each in new if each.losses < draft.losses and each.gist not in taken]:
            drafts[index] = min(sounder, key=lambda each: (each.losses, each.wording in present))
    is_ranked = scores == sorted(scores, reverse=True)
    return sorted(drafts, key=lambda each: -each.translation.score) if is_ranked else drafts


def _restored(draft: _Draft, links: dict[tuple[str, str], Links]) -> Translation:
    masked, translation = draft.masked, draft.translation
    if not masked.marks:
        return translation
    restored = restore(masked, translation.text, links.get((masked.text, translation.text)))
    return replace(rewritten(translation, restored.text), unplaced=restored.unplaced)
