"""How else could a translation go on from here?"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import torch

from ..._decoding.alternatives import AlternativesSearch, Question
from ..._decoding.cursors import Cursor, ReplayingCursor, TunedCursor
from ..._decoding.engine import Engine
from ..._decoding.requests import Hypothesis
from ..._decoding.rules import Rules
from ..._decoding.threads import host_threads, run_side_by_side
from ..._decoding.token_sets import TokenSets
from ..._errors import require
from ..._language.characters import clean
from ..._language.pieces import LOST_LETTER
from ..._language.scripts import UNSPACED
from ..._language.sentences import bare_word, has_letters
from ..._loading.model import Model
from ..._options.decoding import Decoding
from ..._options.writing import Suggesting
from ..._selection.translation import Doubt
from ..lexicon import Lexicon
from .encoding import SourceEncoder
from .letters import Letters, typed_letters
from .paths import decoder_for, path_for
from .splicing import Splicer
from .steer import one_sentence
from .term_steering import Steered, TermSteering

logger = logging.getLogger("headdiv_fairseq")

_EXPECTED_HYPOTHESES = 8
_OPEN_TOKENS = 3  # of an unfinished word, which the model may spell anew: "cut" is no token of "cutting"


@dataclass(frozen=True)
class Suggestion:
    """One way to go on."""

    next: str  # the next word, whole; empty if the translation ends here
    text: str  # the whole translation, with the prefix
    score: float  # as a Translation's
    source_word: str | None = None  # what the next word translates, if attention shows it
    doubts: tuple[Doubt, ...] = ()  # of the kind `term` alone


class Suggester:
    def __init__(self, model: Model, lexicon: Lexicon | None = None) -> None:
        self.model, self._path, self._encoder = model, path_for(model), SourceEncoder(model, long_lines="skip")
        self.lexicon, self._text = lexicon or Lexicon(), model.speller().text
        self._letters = Letters(model, self._path) if model.folder.is_hub else None
        decoder = decoder_for(model, Decoding(k=0, m=1), detokenizes=True)
        self._steering, self._splicer = (
            TermSteering(model, decoder, self.lexicon, self._letters),
            Splicer(model, decoder),
        )
        self._steered = lru_cache(1)(self._steer)  # an editor asks about one sentence again and again

    def suggest(self, sentence: str, prefix: str, options: Suggesting) -> list[Suggestion]:
        threads = self.model.weights.resources.threads or host_threads()
        return run_side_by_side(lambda _: self._suggest(clean(sentence), prefix, options), [None], threads, False)[0]

    @torch.inference_mode()
    def _suggest(self, text: str, prefix: str, options: Suggesting) -> list[Suggestion]:
        source, words, word_of = self._steered(text)
        rules = replace(self._steering.rules_for(source), options=options)
        rules.check_room(len(source.ids))
        forced, typed = self._split(prefix, rules.length_limit(len(source.ids)))
        letters, prefix = typed_letters(self.model, self._letters, prefix, forced), clean(prefix)
        with self._cursor(source.ids, rules, forced) as cursor:
            found = AlternativesSearch(
                cursor, self._token_sets, rules, Question(forced, typed, word_of, options.m)
            ).run()
        hypotheses = [Hypothesis([*forced, *each.tokens], score, [], letters=letters) for each, score in found]
        if self._letters is not None:
            self._letters.restore([(source.text, source.ids, hypotheses)])
        starts = [
            self._text(whole.tokens[: len(forced) + each.word.length], whole.letters)
            if each.word and each.word.key
            else ""
            for (each, _), whole in zip(found, hypotheses, strict=True)
        ]
        self._splicer.mend([(source, hypotheses)], len(prefix))
        suggestions: dict[str, Suggestion] = {}
        for (each, _), whole, start in zip(found, hypotheses, starts, strict=True):
            output, number = self._text(whole.tokens, whole.letters), each.word.source if each.word else None
            if source.terms and not output.startswith(start):  # a term has taken the next word's place
                start = prefix + re.split(r"(?<=\S)\s", output[len(prefix) :])[0]
            word, doubts = start and _last_word(start, prefix), tuple(self.lexicon.doubts(source.terms, output))
            suggestion = Suggestion(word, output, whole.score, None if number is None else words[number], doubts)
            suggestions.setdefault(word.casefold() if source.terms else str(len(suggestions)), suggestion)
        ranked = sorted(suggestions.values(), key=lambda each: -each.score)
        if ranked and all(each.doubts for each in ranked):
            logger.warning("after this prefix, every suggestion lacks a glossary's term or has a banned word")
        return [each for each in ranked if not each.doubts] or ranked

    @contextmanager
    def _cursor(self, source: list[int], rules: Rules, forced: list[int]) -> Iterator[Cursor]:
        if isinstance(self._path, Engine):
            with self._path.ensemble([source], rules, _EXPECTED_HYPOTHESES) as model:
                yield TunedCursor(model, forced)
        else:
            yield ReplayingCursor(self._path, source, rules, forced)

    def _steer(self, text: str) -> tuple[Steered, list[str], list[int | None]]:
        """The source for the model, its words, and for each of its ids the word; None for a mark or punctuation."""
        side = self.model.source
        (source,) = self._steering.steer([Steered(text, side.ids(one_sentence(self._encoder, text, "translate")))])
        pieces = side.codec.encode(source.text)
        words, numbers = side.codec.words(pieces)
        word_of = [
            number if has_letters(side.codec.merge([piece])) else None
            for number, piece in zip(numbers, pieces, strict=True)
        ] + [None]
        terms = zip(source.terms, self.lexicon.terms_in(text), strict=True)
        typed = {word: text[slice(*old.span)] for new, old in terms for word in source.text[slice(*new.span)].split()}
        bare = (bare_word(side.codec.detokenize(word)) for word in words)
        return (
            source,
            [typed.get(word, word) for word in bare],
            [word_of[column] for column in side.columns(len(pieces))],
        )

    def _split(self, prefix: str, limit: int) -> tuple[list[int], str]:
        """The tokens that are settled, and the text that the next ones must spell."""
        side, texts = self.model.target, self._token_sets.texts
        too_long = f"--prefix leaves no room under the length limit of {limit} tokens"
        require(len(prefix) < 100 * (limit + 1), too_long)
        pieces = side.codec.encode(clean(prefix))
        ids = side.bare_ids(pieces)
        require(len(ids) < limit, too_long)
        if not ids or prefix[-1].isspace():
            return ids, " " if ids and side.codec.word_starts else ""
        numbers = side.codec.word_numbers(pieces)
        settled = len(ids) - min(numbers.count(numbers[-1]), _OPEN_TOKENS)
        settled = max(
            [settled, *(step + 1 for step, token in enumerate(ids) if token == self.model.special_tokens.unk)]
        )
        typed = "".join(texts[token] for token in ids[settled:]).rstrip()
        return (ids, "") if "\ufffd" in typed else (ids[:settled], typed)

    @cached_property
    def _token_sets(self) -> TokenSets:
        side, special = self.model.target, self.model.special_tokens
        silent = {*side.vocabulary.control, *special.banned}
        texts = [
            "" if token in silent else side.codec.spell(each) for token, each in enumerate(side.vocabulary.symbols)
        ]
        texts[special.unk] = LOST_LETTER if self._letters else ""
        size = self._path.networks[0].output.outputs if isinstance(self._path, Engine) else len(texts)
        device = self._path.device if isinstance(self._path, Engine) else torch.device("cpu")
        return TokenSets(texts[:size], size, special.eos, device)


def _last_word(start: str, prefix: str) -> str:
    """In a script without spaces, what has been added."""
    is_unspaced = re.match(f"[{UNSPACED}]", start[-1]) and start.startswith(prefix)
    return bare_word(start.removeprefix(prefix if is_unspaced else "").split()[-1])
