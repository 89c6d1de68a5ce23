"""Make a model use a glossary's terms and avoid banned words, under any method.

A quick search shows what the model would write. A term that it would not choose is put into the source in place of
its word, if the model then copies it: the model builds its sentence around the term, and the articles agree.
splicing.py mends the outputs that still lack one.
"""

from dataclasses import dataclass, field, replace

from ..._decoding.banning import BanRule
from ..._decoding.decoder import Decoder
from ..._decoding.requests import Request, Run
from ..._decoding.rules import Rules
from ..._decoding.strategies.base import Strategy
from ..._language.glossary import TermMatch, lacking, substituted
from ..._language.pieces import UNKNOWN
from ..._language.sentences import has_letters
from ..._loading.model import Model
from ..lexicon import Lexicon
from .letters import Letters

COST_OF_A_TERM = 0.3  # in log-probability a token. A model that pays more is garbling a foreign word.


@dataclass(frozen=True)
class Steered:
    """A source as the model gets it."""

    text: str
    ids: list[int]
    terms: list[TermMatch] = field(default_factory=list)
    wants_banned: bool = False


class TermSteering:
    def __init__(self, model: Model, decoder: Decoder, lexicon: Lexicon, letters: Letters | None) -> None:
        self.model, self.lexicon, self._decoder, self._letters = model, lexicon, decoder, letters
        self._ban = _ban_rule(model, lexicon)

    def steer(self, sources: list[Steered]) -> list[Steered]:
        """A sentence without terms stays as it is."""
        lexicon = self.lexicon
        sources = [replace(each, terms=lexicon.terms_in(each.text)) for each in sources]
        tried = [index for index, each in enumerate(sources) if each.terms or lexicon.bans]
        wanted, scores = {}, {}
        for index, trials in zip(tried, self._trials([sources[index] for index in tried]), strict=True):
            source, (best, scores[index]) = sources[index], trials[0]
            if lexicon.bans and any(lexicon.bans.places(text) for text, _ in trials):
                sources[index] = replace(source, wants_banned=True)
            # The model should not meet one term in both languages.
            if missing := {each.targets for each in lacking(source.terms, best)}:
                wanted[index] = [each for each in source.terms if each.targets in missing]
        changed = [self._with(sources[index], terms) for index, terms in wanted.items()]
        for (index, terms), trials in zip(wanted.items(), self._trials(changed), strict=True):
            fluent = [text for text, score in trials if score > scores[index] - COST_OF_A_TERM]
            sources[index] = self._with(sources[index], [each for each in terms if any(map(each.places, fluent))])
        return sources

    def rules_for(self, source: Steered) -> Rules:
        rules = self._decoder.rules
        if self._ban is None:
            return rules
        return replace(rules, added=(*rules.added, self._ban.early if source.wants_banned else self._ban))

    def find(self, sources: list[Steered]) -> list[list[Run]]:
        found: list[list[Run]] = [[] for _ in sources]
        for kind in {each.wants_banned for each in sources}:
            own = [index for index, each in enumerate(sources) if each.wants_banned == kind]
            runs = self._decoder.find([sources[index].ids for index in own], None, self.rules_for(sources[own[0]]))
            for index, each in zip(own, runs, strict=True):
                found[index] = each
        return found

    def _with(self, source: Steered, chosen: list[TermMatch]) -> Steered:
        text, terms = substituted(source.text, source.terms, chosen)
        pieces = self.model.source.codec.encode(text)
        if not chosen or len(pieces) > self.model.max_source_pieces:
            return source
        return replace(source, text=text, ids=self.model.source.ids(pieces), terms=terms)

    def _trials(self, sources: list[Steered]) -> list[list[tuple[str, float]]]:
        decoder, width = self._decoder, 2 if self.lexicon.bans else 1  # any hypothesis may want a banned word
        if not sources:
            return []
        rules = replace(decoder.rules, options=replace(decoder.options, min_len=0, lenpen=1))
        found = [
            run
            for ((run,),) in decoder.path.find(
                Request([each.ids for each in sources], [Strategy(width=width, keep=width)], rules)
            ).runs
        ]
        if self._letters is not None:
            self._letters.restore([(each.text, each.ids, run) for each, run in zip(sources, found, strict=True)])
        return [
            [(decoder.speller.text(each.tokens, each.letters), each.score) for each in run] or [("", 0.0)]
            for run in found
        ]


def _ban_rule(model: Model, lexicon: Lexicon) -> BanRule | None:
    if lexicon.bans is None:
        return None
    side, speller = model.target, model.speller()
    # The rule sees tokens, among which a letter that the vocabulary lacks is the unknown one.
    cased = {case for each in lexicon.bans.phrases for case in (each, each.capitalize(), each.title())}
    spelt = ("".join(map(speller.piece, side.bare_ids(side.codec.encode(each)))) for each in cased)
    phrases = [*lexicon.bans.phrases, *{each for each in spelt if has_letters(each.replace(UNKNOWN, ""))}]
    return BanRule(phrases, list(map(speller.piece, range(len(side.vocabulary)))), model.special_tokens.eos)
