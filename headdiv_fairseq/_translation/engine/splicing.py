"""Put a term that a hypothesis lacks in place of the words that attention links to its source word.

The model then chooses the form of the word before it, such as a or an, and a plural's ending.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from ..._decoding.requests import Hypothesis, Recording
from ..._language.articles import other_forms
from ..._language.codes import plain_language
from ..._language.glossary import as_it_starts, lacking
from ..._language.pieces import UNKNOWN
from ..._language.words import WORD, Span
from ..segment import Segment
from .attention import links_of, record
from .letters import Alphabet
from .searcher import Searcher
from .term_steering import COST_OF_A_TERM

_SHORT_WORD = 5  # letters of an article
_ARTICLE_WEIGHT = 0.3  # of its own log-probability, which favours the gender of the word that was replaced


@dataclass(frozen=True)
class _Variant:
    before: str
    rest: str  # from the term on


class Splicer:
    def __init__(self, searcher: Searcher) -> None:
        self.model, self._searcher, self._text = searcher.model, searcher, searcher.text_of
        self._alphabet, self._language = Alphabet(self.model.target), plain_language(self.model.known_languages[1])

    def mend(self, wanted: Sequence[tuple[Segment, list[Hypothesis]]], fixed: int = 0) -> None:
        """Changes these hypotheses in place, apart from their first `fixed` characters."""
        alike: dict[tuple[int, str], list[Hypothesis]] = {}
        for number, (_, hypotheses) in enumerate(wanted):
            for each in hypotheses:
                alike.setdefault((number, self._text(each)), []).append(each)
        groups = [(wanted[number][0], own) for (number, _), own in alike.items()]
        for turn in range(max((len(source.terms) for source, _ in wanted), default=0)):
            due = [
                (source, own)
                for source, own in groups
                if turn < len(source.terms) and self._lacks(source, turn, own[0])
            ]
            recordings = record(
                self.model, [self._searcher.ids(source) for source, _ in due], [own[0].tokens for _, own in due]
            )
            options = {at: self._variants(due[at][0], turn, due[at][1][0], each, fixed) for at, each in recordings}
            self._settle([(*due[at], variants) for at, variants in sorted(options.items()) if variants])

    def replace_unmended(self, source: Segment, mended: list[Hypothesis], obeying: list[Hypothesis]) -> None:
        """A repeat is better than an output that left a term's word out, or that the term has broken."""
        best = max(obeying, key=lambda each: each.score, default=None)
        for each in mended:
            if best and (lacking(source.terms, self._text(each)) or each.score < best.score - COST_OF_A_TERM):
                for name in (field.name for field in fields(best)):
                    setattr(each, name, getattr(best, name))

    def _lacks(self, source: Segment, turn: int, hypothesis: Hypothesis) -> bool:
        return any(each.targets == source.terms[turn].targets for each in lacking(source.terms, self._text(hypothesis)))

    def _variants(
        self, source: Segment, turn: int, hypothesis: Hypothesis, recording: Recording, fixed: int
    ) -> list[_Variant]:
        term, text, read = source.terms[turn], self._text(hypothesis), source.steered or source.text
        pieces = self._searcher.speller.candidate(hypothesis).pieces
        links = links_of(self.model, read, self.model.source.codec.encode(read), text, pieces, recording)
        span, is_sure = links.project(term.span, [(fixed, len(text))])
        taken = [place for each in source.terms for place in each.places(text)]
        if span is None or not is_sure or any(start < span[1] and span[0] < end for start, end in taken):
            return []
        start, end = _without_article(text, span, len(read[slice(*term.span)].split()))
        old = text[start:end]
        forms = [
            as_it_starts(each, old if not WORD.search(text[:start].strip(" \"'„“«(")) else "") for each in term.targets
        ]
        endings = dict.fromkeys(["", *([old[-1:], old[-2:], term.ending] if term.ending else ())])
        article = text[:start].removesuffix(" ").rpartition(" ")[2]
        is_free = text[:start].endswith(" ") and start - len(article) > fixed
        befores = (
            [f"{text[: start - len(article) - 1]}{each} " for each in other_forms(article, self._language)]
            if is_free
            else [text[:start]]
        )
        return [
            _Variant(before, form + ending + text[end:]) for before in befores for form in forms for ending in endings
        ]

    def _settle(self, choices: list[tuple[Segment, list[Hypothesis], list[_Variant]]]) -> None:
        decoder, limit = self._searcher.decoder, self.model.special_tokens.max_len
        encoded = [
            [
                (each, found)
                for each in variants
                if len((found := self._encoded(each.before + each.rest)).tokens) <= limit
            ]
            for *_, variants in choices
        ]
        usable = [(source, own, options) for (source, own, _), options in zip(choices, encoded, strict=True) if options]
        targets = [[found.tokens for _, found in options] for *_, options in usable]
        for (_, own, options), rows in zip(
            usable,
            decoder.path.score([self._searcher.ids(each[0]) for each in usable], targets, decoder.rules),
            strict=True,
        ):
            (_, best), scores = max(zip(options, rows, strict=True), key=lambda pair: self._fit(pair[0][0], pair[1]))
            for each in own:
                each.tokens, each.letters, each.attention = best.tokens, best.letters, None
                each.token_scores = each.plain_scores = scores
                each.score = sum(scores) / len(scores) ** decoder.rules.options.lenpen

    def _encoded(self, text: str) -> Hypothesis:
        side, codec = self.model.target, self.model.target.codec
        pieces = codec.encode(text) if self._searcher.speller.detokenizes else codec.split(text)
        tokens = side.ids(pieces)
        letters = {step: pieces[step] for step, token in enumerate(tokens) if token == self.model.special_tokens.unk}
        if UNKNOWN in letters.values() and (gaps := self._alphabet.gaps(text)):  # some tokenizers keep the letters
            letters = {step: gap.text for step, gap in zip(letters, gaps, strict=True)}
        return Hypothesis(tokens, 0.0, [], letters=letters)

    def _fit(self, variant: _Variant, scores: list[float]) -> float:
        step = len(self.model.target.codec.encode(variant.before))
        return _ARTICLE_WEIGHT * sum(scores[:step]) + sum(scores[step:])


def _without_article(text: str, span: Span, words: int) -> Span:
    """An article attends to its noun too."""
    start, end = span
    while len(parts := text[start:end].split(" ")) > words and len(parts[0]) < _SHORT_WORD:
        start += len(parts[0]) + 1
    return start, end
