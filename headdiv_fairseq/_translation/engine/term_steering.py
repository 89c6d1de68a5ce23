"""Make a model use a glossary's terms and avoid banned words, under any method.

A quick search shows what the model would write. A term that it would not choose is put into the source in place of
its word, if the model then copies it: the model builds its sentence around the term, and the articles agree.
splicing.py mends the outputs that still lack one.
"""

from dataclasses import dataclass

from ..._language.glossary import TermMatch, lacking, substituted
from ..segment import Segment, Stage
from .searcher import Searcher

COST_OF_A_TERM = 0.3  # in log-probability a token. A model that pays more is garbling a foreign word.


@dataclass(frozen=True)
class TermSteering(Stage):
    searcher: Searcher

    def prepare(self, segments: list[Segment]) -> None:
        bans, drafts = self.searcher.lexicon.bans, self.searcher.drafts
        width = 2 if bans else 1  # any hypothesis may want a banned word
        tried, wanted = [each for each in segments if each.pieces and (each.terms or bans)], []
        for each, own in zip(tried, drafts([each.text for each in tried], width), strict=True):
            each.wants_banned = bool(bans and any(bans.places(text) for text, _ in own))
            # The model should not meet one term in both languages.
            if missing := {term.targets for term in lacking(each.terms, own[0][0])}:
                wanted.append((each, [term for term in each.terms if term.targets in missing], own[0][1]))
        changed = [self._with(each, terms)[0] or each.text for each, terms, _ in wanted]
        for (each, terms, score), own in zip(wanted, drafts(changed, width), strict=True):
            fluent = [text for text, other in own if other > score - COST_OF_A_TERM]
            each.steered, each.terms = self._with(each, [term for term in terms if any(map(term.places, fluent))])

    def _with(self, segment: Segment, chosen: list[TermMatch]) -> tuple[str | None, list[TermMatch]]:
        text, terms = substituted(segment.text, segment.terms, chosen)
        fits = len(self.searcher.encoding.pieces(text)) <= self.searcher.model.max_source_pieces
        return (text, terms) if chosen and fits else (None, segment.terms)
