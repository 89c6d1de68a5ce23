"""Translate sentences with their marks hidden, try again where the model loses one, and put them back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from .._decoding.alternatives import word_attention
from .._io.lines import Line
from .._loading.model import Model, Side
from .._selection.candidates import gist_of
from .._selection.pool import Sentence
from .._selection.translation import Doubt, Translation, rewritten
from .._words.links import Links
from .._words.marks import Mark
from .._words.masking import ATTEMPTS, Masked
from .._words.restoring import needs_links, restore
from .pipeline import Pipeline
from .recording import by_piece, record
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


def translate_protected(pipeline: Pipeline, sentences: Sequence[tuple[Line, list[Mark]]]) -> list[Record]:
    """A sentence without marks gets just what the pipeline gives it."""
    sources: dict[int, Source] = {}
    drafts: dict[int, list[_Draft]] = {}
    is_distinct = pipeline.options.variety is not None or pipeline.options.at_most
    waiting = list(range(len(sentences)))
    for attempt in range(ATTEMPTS):
        masked = [Masked(sentences[index][0].text, sentences[index][1], attempt) for index in waiting]
        lines = [replace(sentences[index][0], text=each.text) for index, each in zip(waiting, masked, strict=True)]
        for index, mask, found in zip(
            waiting, masked, pipeline.translate(lines, list(map(_asked, masked))), strict=True
        ):
            new = [_Draft(mask, found.source, each) for each in found.translations]
            drafts[index] = _mended(drafts[index], new, is_distinct) if attempt else new
            sources.setdefault(index, found.source)
        waiting = [
            index for index in waiting if not sources[index].status and any(each.losses for each in drafts[index])
        ]
    links = _links(pipeline.model, [each for own in drafts.values() for each in own])
    return [Record(sources[index], [_restored(each, links) for each in own]) for index, own in drafts.items()]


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


def _links(model: Model, drafts: list[_Draft]) -> dict[tuple[str, str], Links]:
    """By the masked sentence and its translation, for those that need them."""
    wanted = {
        (each.masked.text, each.translation.text): each.source.pieces
        for each in drafts
        if each.translation.text and needs_links(each.masked, each.translation.text)
    }
    pairs, sources = list(wanted), list(wanted.values())
    targets = [model.target.codec.encode(output)[: model.marks.max_len - 1] for _, output in pairs]
    ids = [model.source.ids(each) for each in sources], [model.target.ids(each) for each in targets]
    links = {}
    for index, recording in record(model, *ids):
        weights = word_attention(by_piece(model.source, recording.weights.float()).mean(1))[:, :-1]  # [T, pieces]
        (source, output), pieces = pairs[index], _spelt(model.source, sources[index])
        read = source[: 2 * sum(map(len, pieces)) + 100]  # a line may have been truncated
        links[source, output] = Links(
            read, pieces, output, _spelt(model.target, targets[index]), weights.double().numpy()
        )
    return links


def _spelt(side: Side, pieces: list[str]) -> list[str]:
    return [side.codec.merge([piece]) for piece in pieces]


def _restored(draft: _Draft, links: dict[tuple[str, str], Links]) -> Translation:
    masked, translation = draft.masked, draft.translation
    if not masked.marks:
        return translation
    restored = restore(masked, translation.text, links.get((masked.text, translation.text)))
    return replace(rewritten(translation, restored.text), unplaced=restored.unplaced)
