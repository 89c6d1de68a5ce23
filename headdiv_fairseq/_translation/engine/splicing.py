"""Put the terms that a hypothesis lacks in place of the words that attention links to their source words."""

from collections.abc import Sequence
from dataclasses import fields
from difflib import SequenceMatcher

import regex

from ..._decoding.requests import Hypothesis
from ..._language.glossary import TermMatch, lacking
from ..._language.links import Links
from ..._language.pieces import UNKNOWN
from ..._language.words import LETTER, Span
from ..._pausing import pause_point
from ..segment import Segment
from .attention import links_of, record
from .inflecting import Phrase, Slot, choose_phrases
from .letters import Alphabet
from .searcher import Searcher

_SHORT_WORD, _LONG_WORD = 5, 9  # letters: an article has fewer, and a compound as many
_ARTICLE = regex.compile(rf"{LETTER}{{1,{_SHORT_WORD - 1}}}(?: |['’])(?={LETTER})")


class Splicer:
    def __init__(self, searcher: Searcher) -> None:
        self.model, self._searcher, self._text = searcher.model, searcher, searcher.text_of
        self._alphabet = Alphabet(self.model.target)

    def mend(self, wanted: Sequence[tuple[Segment, list[Hypothesis]]], fixed: int = 0) -> None:
        """Changes these hypotheses in place, apart from their first `fixed` characters."""
        alike: dict[tuple[Segment, str], list[Hypothesis]] = {}
        for segment, hypotheses in wanted:
            for each in hypotheses:
                alike.setdefault((segment, self._text(each)), []).append(each)
        slots = self.slots([(segment, own[0]) for (segment, _), own in alike.items()], fixed)
        distinct = {slot.key: slot for own in reversed(slots) for slot in own}
        phrases = dict(zip(distinct, choose_phrases(self._searcher, list(distinct.values())), strict=True))
        for ((_, text), own), places in zip(alike.items(), slots, strict=True):
            if (new := _filled(text, [(each, phrases[each.key]) for each in places])) != text:
                mended = self._encoded(new)
                for each in own if len(mended.tokens) <= self.model.special_tokens.max_len else ():
                    each.token_scores = _carried_over(each.token_scores, each.tokens, mended.tokens)
                    each.plain_scores = each.plain_scores and _carried_over(
                        each.plain_scores, each.tokens, mended.tokens
                    )
                    each.tokens, each.letters, each.attention = mended.tokens, mended.letters, None

    def replace_unmended(self, source: Segment, mended: list[Hypothesis], obeying: list[Hypothesis]) -> None:
        """A repeat is better than an output that lacks a term."""
        best = max(obeying, key=lambda each: each.score, default=None)
        for each in mended:
            if best and lacking(source.terms, self._text(each)):
                for name in (field.name for field in fields(best)):
                    setattr(each, name, getattr(best, name))

    def slots(self, pairs: Sequence[tuple[Segment, Hypothesis]], fixed: int = 0) -> list[list[Slot]]:
        """For each, the places of the terms that it lacks. Attention is read once, if a term's rival is not there."""
        texts = [self._text(each) for _, each in pairs]
        due = [due_terms(segment.terms, text) for (segment, _), text in zip(pairs, texts, strict=True)]
        unclear = [at for at, own in enumerate(due) if not all(_rival_span(each, texts[at]) for each in own)]
        sources, targets = [self._searcher.ids(pairs[at][0]) for at in unclear], [pairs[at][1].tokens for at in unclear]
        links: dict[int, Links] = {}
        for number, recording in record(self.model, sources, targets):
            pause_point()
            (segment, hypothesis), at = pairs[unclear[number]], unclear[number]
            read, pieces = segment.steered or segment.text, self._searcher.speller.candidate(hypothesis).pieces
            links[at] = links_of(self.model, read, self.model.source.codec.encode(read), texts[at], pieces, recording)
        return [_slots(pairs[at][0], text, due[at], links.get(at), fixed) for at, text in enumerate(texts)]

    def _encoded(self, text: str) -> Hypothesis:
        pieces = self._searcher.target_pieces(text)
        tokens = self.model.target.ids(pieces)
        letters = {step: pieces[step] for step, token in enumerate(tokens) if token == self.model.special_tokens.unk}
        if UNKNOWN in letters.values() and (gaps := self._alphabet.gaps(text)):  # some tokenizers keep the letters
            letters = {step: gap.text for step, gap in zip(letters, gaps, strict=True)}
        return Hypothesis(tokens, 0.0, [], letters=letters)


def _carried_over(scores: list[float], old: list[int], new: list[int]) -> list[float]:
    """A term gets the score of the words that it replaced. The model's surprise at it would drown all else."""
    found, left = list[float](), 0.0
    for kind, first, last, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        own = scores[first:last] if kind == "equal" else [sum(scores[first:last]), *[0.0] * (end - start - 1)]
        if start == end:
            left += own[0]
        elif own:
            found, left = [*found, own[0] + left, *own[1:]], 0.0
    return found


def due_terms(terms: list[TermMatch], text: str) -> list[TermMatch]:
    """Of a term that the source has twice, either place may be the one that lacks it."""
    missing = {each.targets for each in lacking(terms, text)}
    return [each for each in terms if each.targets in missing]


def _rival_span(term: TermMatch, text: str) -> Span | None:
    start = text.find(term.rival)
    end = start + len(term.rival)
    is_alone = (
        term.rival
        and text.count(term.rival) == 1
        and not any(map(str.isalnum, (text[start - 1 : start], text[end : end + 1])))
    )
    return (start, end) if is_alone else None


def _slots(segment: Segment, text: str, terms: list[TermMatch], links: Links | None, fixed: int) -> list[Slot]:
    taken, found = [(0, fixed), *(place for each in segment.terms for place in each.places(text))], []
    for term in terms:
        span = None if links else _rival_span(term, text)
        if links:
            span, is_sure = links.project(term.span, [(fixed, len(text))])
            read = segment.steered or segment.text
            span = _without_small_words(text, span, len(read[slice(*term.span)].split())) if span and is_sure else None
            span = None if span and _says_more(links, read, term, text, span) else span
        if span and not any(start < span[1] and span[0] < end for start, end in taken):
            taken.append(span)
            found.append((term, span))
    # A slot's article or adjective cannot be another term.
    return [Slot(segment, term, text, span, max(end for _, end in taken if end <= span[0])) for term, span in found]


def _says_more(links: Links, source: str, term: TermMatch, text: str, span: Span) -> bool:
    """A compound that stands for the term's neighbour too, which would be lost with it."""
    neighbours = [each for each in links.source if each[1] + 1 == term.span[0] or each[0] - 1 == term.span[1]]
    return span[1] - span[0] >= _LONG_WORD and any(
        len(source[slice(*each)]) >= _SHORT_WORD
        and (own := links.project(each, [(0, len(text))]))[1]
        and own[0] == span
        for each in neighbours
    )


def _filled(text: str, choices: list[tuple[Slot, Phrase | None]]) -> str:
    for slot, phrase in sorted(choices, key=lambda each: each[0].span, reverse=True):
        text = text if phrase is None else f"{text[: slot.lead[0]]}{phrase}{text[slot.span[1] :]}"
    return text


def _without_small_words(text: str, span: Span, words: int) -> Span:
    """An article attends to its noun too, and a pronoun to its verb."""
    start, end = span
    while len(regex.split("[ '’]", text[start:end])) > words and (article := _ARTICLE.match(text, start, end)):
        start = article.end()
    while len(parts := text[start:end].split(" ")) > words and len(parts[-1]) < _SHORT_WORD:
        end -= len(parts[-1]) + 1
    return start, end
