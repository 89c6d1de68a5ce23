"""Choose the form in which a term replaces a model's own word, with the article and the adjective before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import regex

from ..._language.articles import agrees, fitting, last_article
from ..._language.glossary import NOUNS_IN_CAPITALS, TermMatch, as_it_starts
from ..._language.lemmas import lemmas_for, shared_ending
from ..._language.term_forms import forms_of_term, last_part
from ..._language.words import WORD, Span
from ..._pausing import pause_point
from ..segment import Segment
from .searcher import Searcher

_WORDS_AFTER = 4  # that the model reads on
# In log-probability:
_BEFORE_WEIGHT = 0.3  # of the words before, which favour the gender of the word that was replaced
_NEEDLESS_ENDING, _LOST_ENDING = 4.0, 3.0
_SAME_ARTICLE = 3.0  # in German, where the model must guess between masculine and neuter
_UNASKED = 10.0  # for the form that the model wrote by itself in its best translation
_SAME_ENDING = 1.0  # for each of the last two letters
_READS_BADLY = 10.0  # lost in the words that follow

_LAST_WORD = regex.compile(r"(?r)(?<![^\s'’])\p{Ll}{4,} \Z")
_ENDING = 3  # letters in which an adjective's forms differ


@dataclass(frozen=True)
class Slot:
    """Where a translation has another word for a term."""

    segment: Segment
    term: TermMatch
    text: str
    span: Span
    fixed: int = 0  # characters at the start, which must stay

    @property
    def old(self) -> str:
        return self.text[slice(*self.span)]

    @cached_property
    def lead(self) -> tuple[int, list[str], str]:
        """Where the words that agree with the term begin, the article's forms, and what may be an adjective."""
        before = self.text[: self.span[0]]
        start, articles = last_article(before, self.term.language)
        adjective = "" if articles[0] else "".join(_LAST_WORD.findall(before)[:1])
        if adjective:
            start, articles = last_article(before[: -len(adjective)], self.term.language)
        return (start, articles, adjective) if start >= self.fixed else (self.span[0], [""], "")

    @property
    def has_inflected_word(self) -> bool:
        lemmas = lemmas_for(self.term.language)
        return bool(lemmas and any(map(lemmas.is_inflected, self.old.split())))

    @property
    def is_other_class(self) -> bool:
        """One of the two is a noun and the other is not, as where "recalls" is a verb."""
        if self.term.language not in NOUNS_IN_CAPITALS or self.old.casefold() == self.term.text.casefold():
            return False
        if all(map(str.istitle, self.term.targets)):
            return self.old.islower()
        return all(map(str.islower, self.term.targets)) and self.old.istitle() and bool(self.lead[1][0])

    @property
    def is_in_a_name(self) -> bool:
        """The model has left it as it is, beside another word with a capital: Oval Office."""
        term, (start, end) = self.term, self.span
        neighbours = self.text[:start].split()[1:][-1:] + self.text[end:].split()[:1]
        is_copied = self.old == term.text != term.entry and term.text.istitle()
        return is_copied and any(each[0].isupper() and each.strip(".,") in self.segment.text for each in neighbours)

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for slots that one choice fills."""
        start = self.lead[0]
        return self.segment, self.term.span, self.text[start : self.span[1]], start == 0


@dataclass(frozen=True)
class Phrase:
    article: str
    adjective: str
    form: str
    last_part: int = 0  # of a compound. A model knows the gender of that, and is only surprised by the rest.

    def __str__(self) -> str:
        return self.article + self.adjective + self.form


def choose_phrases(searcher: Searcher, slots: Sequence[Slot]) -> list[Phrase | None]:
    """For each slot, what replaces its lead and its word. None if no form reads well."""
    found = _best(searcher, slots, _with_forms)
    again = [at for at, each in enumerate(found) if each and len(_adjectives(slots[at])) > 1]
    first = {slots[at]: found[at] for at in again}
    others = _best(searcher, list(first), lambda slot: _with_adjectives(slot, first[slot]))
    for at, each in zip(again, others, strict=True):
        found[at] = each or found[at]
    return found


def _with_forms(slot: Slot) -> list[Phrase]:
    term, is_first = slot.term, not WORD.search(slot.text[: slot.span[0]].strip(" \"'„“«("))
    is_plural = term.is_inflected or _is_plural(slot)
    return [
        Phrase(article, slot.lead[2], as_it_starts(form, slot.old * is_first), last_part(target, term.language))
        for target in (() if slot.is_other_class and not term.is_kept else term.targets)
        for form in ([target] if term.is_kept else forms_of_term(target, term.language))
        for article in fitting(slot.lead[1], target, form, term.language, is_plural)
    ]


def _is_plural(slot: Slot) -> bool:
    """For a singular in the source, as in German "die Wahlen" for "the election"."""
    lemmas = lemmas_for(slot.term.language)
    return bool(lemmas and slot.lead[1][0].lower().endswith("e ") and lemmas.is_inflected(slot.old))


def _with_adjectives(slot: Slot, chosen: Phrase | None) -> list[Phrase]:
    assert chosen
    articles = dict.fromkeys(each.article for each in _with_forms(slot) if each.form == chosen.form)
    (_, (own, *_), adjective), language = slot.lead, slot.term.language
    return [
        replace(chosen, article=one, adjective=other)
        for one in articles
        for other in _adjectives(slot)
        if (one, other) == (own, adjective) or (agrees(one, other, language) and not slot.term.is_inflected)
    ]


def _adjectives(slot: Slot) -> list[str]:
    """After an article, the word before a noun is one."""
    (_, articles, adjective), lemmas = slot.lead, lemmas_for(slot.term.language)
    word = adjective.strip()
    if not (lemmas and word and articles[0]):
        return [adjective]
    stem = word[: max(len(word) - 2, len(word) // 2)]
    return [f"{each} " for each in lemmas.forms(word) if each.startswith(stem) and len(each) - len(stem) <= _ENDING]


def _best(searcher: Searcher, slots: Sequence[Slot], offered: Callable[[Slot], list[Phrase]]) -> list[Phrase | None]:
    options = list(map(offered, slots))
    # The model's own phrase is read too, as the standard.
    readings = [
        _reading(searcher, slot, each)
        for slot, own in zip(slots, options, strict=True)
        for each in (Phrase(slot.lead[1][0], slot.lead[2], slot.old), *own)
    ]
    owners = [slot.segment for slot, own in zip(slots, options, strict=True) for _ in range(len(own) + 1)]
    scored = iter(zip(searcher.scores(owners, [tokens for tokens, _, _ in readings]), readings, strict=True))
    found: list[Phrase | None] = []
    for slot, own in zip(slots, options, strict=True):
        (*_, usual), *parts = (
            (sum(scores[:start]), sum(scores[start:end]), sum(scores[end:]))
            for scores, (_, start, end) in islice(scored, len(own) + 1)
        )
        fits = [
            _BEFORE_WEIGHT * before
            + term
            + after
            + _prior(slot, each)
            + _SAME_ARTICLE * (each.article == slot.lead[1][0] and slot.term.language == "de")
            for each, (before, term, after) in zip(own, parts, strict=True)
        ]
        best = max(range(len(own)), key=fits.__getitem__, default=None)
        found.append(own[best] if best is not None and parts[best][2] > usual - _READS_BADLY else None)
    return found


def _reading(searcher: Searcher, slot: Slot, phrase: Phrase) -> tuple[list[int], int, int]:
    """The tokens up to a few words after the term, and where the term's own start and end."""
    pause_point()
    before = slot.text[: slot.lead[0]] + phrase.article + phrase.adjective
    following = [each.end() for each in islice(WORD.finditer(slot.text, slot.span[1]), _WORDS_AFTER + 1)]
    is_whole = len(following) <= _WORDS_AFTER
    rest = slot.text[slot.span[1] : None if is_whole else following[-2]]
    form = phrase.form[phrase.last_part :].capitalize() if phrase.last_part else phrase.form
    start, end, tokens = map(searcher.target_ids, (before.rstrip(), before + form, before + form + rest))
    return (
        tokens[: min(len(tokens) - (not is_whole), searcher.model.special_tokens.max_len)],
        len(start) - 1,
        len(end) - 1,
    )


def _prior(slot: Slot, phrase: Phrase) -> float:
    """A model is unsure of the forms of a word that it does not expect, so the source and its own word have a say."""
    if lemmas_for(slot.term.language) is None:
        return 0.0
    if phrase.form == slot.term.unasked:
        return _UNASKED
    if phrase.form.casefold() in map(str.casefold, slot.term.targets):
        return -_LOST_ENDING * (slot.term.is_inflected or _is_plural(slot))
    if slot.has_inflected_word:
        return _SAME_ENDING * min(shared_ending(phrase.form, slot.old), 2)
    # Another gender may need an ending for the same case, but then it needs another article too.
    return 0.0 if slot.term.is_inflected else -_NEEDLESS_ENDING * (3 if phrase.article == slot.lead[1][0] else 1)
