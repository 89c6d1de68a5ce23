"""Make a model use a glossary's terms and avoid banned words, under any method.

A quick search shows what the model would write. A term that it would not choose is put into the source in place of
its word, if the model then copies it: the model builds its sentence around the term, so that distant words agree too.
splicing.py puts in the others.
"""

from dataclasses import replace

from ..._language.glossary import TermMatch, lacking, substituted
from ..._language.words import Span
from ..segment import Segment, Stage
from .inflecting import Slot, choose_phrases
from .searcher import Searcher
from .splicing import Splicer, due_terms

_COST_OF_A_TERM = 0.3  # in log-probability a token. A model that pays more is garbling a foreign word.
# In these only the words just before a noun agree with it. Splicing chooses them better than a model that copies.
_AGREEING_NEARBY = ("de", "nl", "en")


class TermSteering(Stage):
    def __init__(self, searcher: Searcher) -> None:
        self.searcher, self._splicer = searcher, Splicer(searcher)

    def prepare(self, segments: list[Segment]) -> None:
        bans, drafts, text_of = self.searcher.lexicon.bans, self.searcher.drafts, self.searcher.text_of
        width = 2 if bans else 1  # any hypothesis may want a banned word
        tried, wanted = [each for each in segments if each.pieces and (each.terms or bans)], []
        for each, own in zip(tried, drafts([each.text for each in tried], width), strict=True):
            each.wants_banned = bool(bans and any(bans.places(text_of(draft)) for draft in own))
            each.terms = [_with_form_in(text_of(own[0]), term) for term in each.terms]
            wanted += [(each, own[0])] if lacking(each.terms, text_of(own[0])) else []
        slots = self._splicer.slots(wanted)
        for slot in (slot for own in slots for slot in own if _is_no_term(slot)):
            self.searcher.lexicon.ask_for(slot.segment, [each for each in slot.segment.terms if each != slot.term])
        forms = self._forms([slot for own in slots for slot in own])
        chosen = []
        for (each, draft), places in zip(wanted, slots, strict=True):
            rivals = {slot.term.span: slot.old for slot in places}
            # The model should not meet one term in both languages.
            due = due_terms(each.terms, text_of(draft))
            offered = ((term, forms.get((each, term.span), term.targets[0])) for term in due)
            chosen.append({term.span: form for term, form in offered if _fits(term, form)})
            each.terms = [replace(term, rival=rivals.get(term.span, "")) for term in each.terms]
        tried_again = [(each, draft, put) for (each, draft), put in zip(wanted, chosen, strict=True) if put]
        changed = [self._with(each, put)[0] or each.text for each, _, put in tried_again]
        for (each, draft, put), others in zip(tried_again, drafts(changed, width), strict=True):
            fluent = [text_of(other) for other in others if other.score > draft.score - _COST_OF_A_TERM]
            copied = {term.span for term in each.terms if any(map(term.places, fluent))}
            each.steered, each.terms = self._with(each, {span: put[span] for span in put if span in copied})

    def _forms(self, slots: list[Slot]) -> dict[tuple[Segment, Span], str]:
        """A model copies a term as it finds it, so its form is chosen here. Empty leaves it to splicing."""
        spliced = {(each.segment, each.term.span): "" for each in slots if each.term.language in _AGREEING_NEARBY}
        inflected = [
            each
            for each in slots
            if each.term.language not in _AGREEING_NEARBY and (each.term.is_inflected or each.has_inflected_word)
        ]
        return spliced | {
            (slot.segment, slot.term.span): phrase.form if phrase else ""
            for slot, phrase in zip(inflected, choose_phrases(self.searcher, inflected), strict=True)
        }

    def _with(self, segment: Segment, forms: dict[Span, str]) -> tuple[str | None, list[TermMatch]]:
        text, terms = substituted(segment.text, segment.terms, forms)
        fits = len(self.searcher.encoding.pieces(text)) <= self.searcher.model.max_source_pieces
        return (text, terms) if forms and fits else (None, segment.terms)


def _is_no_term(slot: Slot) -> bool:
    """It matched only by its lemma or in another letter case, and the model reads it as another word."""
    return slot.is_in_a_name or (slot.is_other_class and slot.term.is_inflected)


def _with_form_in(draft: str, term: TermMatch) -> TermMatch:
    places = term.places(draft)
    return replace(term, unasked=draft[slice(*places[0])]) if len(places) == 1 else term


def _fits(term: TermMatch, form: str) -> bool:
    """The model takes a foreign word for a singular, and builds its sentence so, unless the word ends like a plural."""
    return bool(form) and (not term.is_inflected or (term.text.endswith("s") and form.endswith(("s", "x"))))
