"""Where a glossary's terms stand in a source, and whether a translation has them."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import regex

from .words import LETTER, Span

_LETTER = regex.compile(LETTER)
_SENTENCE_START = regex.compile(r"(?r)(?:\A|[.!?:…]\W*\s)\W*\Z")
_PLURAL_IN_S = ("en", "es", "fr", "pt")
_INFLECTED_FROM = 3  # letters of a source term
_COMPOUNDED_FROM = 5  # letters of a target term; a shorter one is inside many words by chance
_FIRST_PART_FROM, _LAST_PART_FROM = 3, 4  # but it may still begin or end one: Rotlicht, Auftragsziel
_TYPED_ALIKE = str.maketrans("’\t", "' ")


@dataclass(frozen=True)
class TermMatch:
    """One place in a source."""

    span: Span
    text: str  # as the source has it
    targets: tuple[str, ...]  # any of them will do
    is_kept: bool  # exactly as the source has it
    ending: str = ""  # of a plural in the source

    def places(self, text: str) -> list[Span]:
        return [each.span() for each in _pattern(self.targets, self.is_kept).finditer(text.translate(_TYPED_ALIKE))]


class Glossary:
    def __init__(self, rows: Iterable[tuple[str, str]], language: str | None, under: "Glossary | None" = None) -> None:
        """rows: source and target terms; an empty target keeps the source's. language: the sources'.

        under: another glossary, for the words that this one leaves.
        """
        self._language, self._under = language, under
        self._targets: dict[str, dict[str, None]] = {}
        for source, target in rows:
            self._targets.setdefault(source.translate(_TYPED_ALIKE), {})[target] = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    @functools.cached_property
    def _index(self) -> tuple[list[tuple[str, str, bool]], Any]:
        """Each form's entry, its plural ending and whether it must start a sentence; and the automaton of the forms."""
        from ahocorasick_rs import AhoCorasick

        forms = {source: (source, "", False) for source in self._targets}
        for source in self._targets:
            for form, ending in ((source, ""), *self._plurals(source)):
                forms.setdefault(form, (source, ending, False))
                forms.setdefault(form[0].upper() + form[1:], (source, ending, True))
        return list(forms.values()), AhoCorasick(forms)

    def terms_in(self, text: str) -> list[TermMatch]:
        """Whole words, the longest first."""
        forms, automaton = self._index
        found = automaton.find_matches_as_indexes(text.translate(_TYPED_ALIKE), overlapping=True)
        terms, taken = [], set[int]()
        for index, start, end in sorted(found, key=lambda each: (each[1] - each[2], each[1])):
            source, ending, must_start = forms[index]
            is_inside = any(
                0 < edge < len(text) and all(map(_LETTER.match, text[edge - 1 : edge + 1])) for edge in (start, end)
            )
            if (
                is_inside
                or not taken.isdisjoint(range(start, end))
                or (must_start and not _SENTENCE_START.search(text[max(0, start - 20) : start]))
            ):
                continue
            taken.update(range(start, end))
            targets = self._targets[source]
            terms.append(
                TermMatch(
                    (start, end),
                    text[start:end],
                    tuple(each or text[start:end] for each in targets),
                    not any(targets),
                    ending,
                )
            )
        if self._under:
            terms += (each for each in self._under.terms_in(text) if taken.isdisjoint(range(*each.span)))
        return sorted(terms, key=lambda each: each.span)

    def _plurals(self, source: str) -> Iterator[tuple[str, str]]:
        if (
            self._language in _PLURAL_IN_S
            and len(source) >= _INFLECTED_FROM
            and source[-1].isalpha()
            and any(self._targets[source])
        ):
            if self._language == "en" and re.search("[^aeiou]y$", source):
                yield source[:-1] + "ies", "s"
            elif self._language != "en" or not re.search("(s|x|z|ch|sh)$", source):
                yield source + "s", "s"
            if self._language != "fr" and re.search(
                "(s|x|z|ch|sh|o)$" if self._language == "en" else "[^aeiou]$", source
            ):
                yield source + "es", "s"


def lacking(terms: list[TermMatch], text: str) -> list[TermMatch]:
    """A term that the source has twice is needed twice."""
    left: dict[tuple[str, ...], int] = {}
    missing = []
    for term in terms:
        left[term.targets] = left.get(term.targets, len(term.places(text))) - 1
        missing += [term] * (left[term.targets] < 0)
    return missing


def substituted(text: str, terms: list[TermMatch], chosen: list[TermMatch]) -> tuple[str, list[TermMatch]]:
    """The source with the chosen terms already translated, and where all the terms then stand."""
    parts, moved, end = [], [], 0
    for term in terms:
        start, word = term.span[0], text[slice(*term.span)]
        if term in chosen:
            word = as_it_starts(term.targets[0], word) + term.ending
        parts += [text[end:start], word]
        length, end = sum(map(len, parts)), term.span[1]
        moved.append(replace(term, span=(length - len(word), length)))
    return "".join([*parts, text[end:]]), moved


def as_it_starts(term: str, replaced: str) -> str:
    """With a capital, if the word that it replaces has one and the term has none of its own."""
    return term[0].upper() + term[1:] if term.islower() and replaced[:1].isupper() else term


@functools.lru_cache(1000)
def _pattern(targets: tuple[str, ...], is_kept: bool) -> Any:
    """Each word of a target may take an ending, and may join a compound."""
    letter, options = _LETTER.pattern, []
    for target in sorted(targets, key=len, reverse=True):
        words = [regex.escape(each) for each in regex.split(r"[\s-]+", target.translate(_TYPED_ALIKE)) if each] or [
            regex.escape(target)
        ]
        body = (
            regex.escape(target.translate(_TYPED_ALIKE)) if is_kept else rf"(?i:{(letter + r'{0,2}[ -]?').join(words)})"
        )
        starts, ends = rf"(?<!{letter}(?={letter}))", rf"(?!(?<={letter}){letter}{{3}})"
        if is_kept or len(target) < _FIRST_PART_FROM:
            options.append(starts + body + ends)
        elif len(target) < _COMPOUNDED_FROM:
            options += [starts + body, *[body + ends] * (len(target) >= _LAST_PART_FROM)]
        else:
            options.append(body)
    return regex.compile("|".join(options))
